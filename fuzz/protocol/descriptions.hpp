// What workers say of devices, operators and targets, which the supervisor never loads itself.
#pragma once

#include <map>

#include "fuzz/base/json.hpp"

namespace wavefuzz {

struct GpuFacts {
  std::string name{}, architecture{};
  int wave = 0;
  std::uint64_t memory = 0;
};
WAVEFUZZ_JSON_FIELDS(GpuFacts, name, architecture, wave, memory)

struct DeviceFacts {
  std::vector<GpuFacts> devices{};
  int runtime = 0, driver = 0;
  std::string library{};  ///< The file that the runtime was loaded from.
};
WAVEFUZZ_JSON_FIELDS(DeviceFacts, devices, runtime, driver, library)

struct ParameterFacts {
  std::string name{};
  std::int64_t min = 0, max = 0;  ///< Of a size.
  std::vector<Json> options{};    ///< Empty for a size.
  Json default_value{};
  std::vector<std::int64_t> length{};  ///< The fewest and most items, if it is a list.
  bool is_configuration = false;
};
WAVEFUZZ_JSON_FIELDS(ParameterFacts, name, min, max, options, default_value, length,
                     is_configuration)

struct OperatorFacts {
  std::string summary{};
  std::vector<ParameterFacts> parameters{};
};
WAVEFUZZ_JSON_FIELDS(OperatorFacts, summary, parameters)

struct TargetFacts {
  std::string name{}, operator_name{};

  // Only a Python target has the rest.
  std::map<std::string, std::string> variant{};  ///< Environment variables.
  std::vector<std::string> caches{};             ///< Variables that name its cache directories.
  std::string toolchain{};
  std::string sources{};  ///< A hash of the files that were imported along with its own.
  bool on_host = false;
  std::string draft{};               ///< The source that wf.compare has inferred for it, if any.
  std::vector<std::string> notes{};  ///< What the user should know about that.
};
WAVEFUZZ_JSON_FIELDS(TargetFacts, name, operator_name, variant, caches, toolchain, sources, on_host,
                     draft, notes)

}  // namespace wavefuzz
