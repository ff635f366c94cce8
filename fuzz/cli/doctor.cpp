// Checks a node, and says which of its GPUs are fit to fuzz on.
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/base/screen.hpp"
#include "fuzz/cli/examination.hpp"

namespace wavefuzz {
namespace {

void record_stack(Examination& examination, const Device& device) {
  examination.record("host", "note", "wavefuzz " WAVEFUZZ_VERSION);
  for (const char* record : {"toolchain", "stack"}) {
    for (const std::string& line : build_record(device.platform, record))
      examination.record("host", "note", line);
  }
  if (device.platform == Platform::emulator) return;
  examination.record("host", "ok",
                     fmt::format("runtime {} loads from {}, with driver {}", device.facts.runtime,
                                 device.facts.library, device.facts.driver));
}

/// As --device takes it. Empty if there are none.
std::string device_option(const std::vector<Runner>& runners) {
  if (runners.empty()) return "";
  if (runners.front().platform == Platform::emulator) return "emulator";
  std::vector<int> gpus(runners.size());
  std::ranges::transform(runners, gpus.begin(), &Runner::gpu);
  return fmt::format("gpu:{}", fmt::join(gpus, ","));
}

std::string conclusion(const Examination& examination, const std::string& usable) {
  if (usable.empty()) return "This node is not fit to fuzz on";
  if (examination.count("FAILED") > 0) return "A GPU is broken; use --device " + usable;
  if (examination.count("DIFFERS") > 0)
    return "This node works, but the emulator assumes something else; please report it";
  if (examination.count("WARNING") > 0) return "This node works, but not for Python targets";
  const std::size_t skipped = examination.count("skipped");
  return skipped == 0 ? "All checks passed" : fmt::format("All checks passed, {} skipped", skipped);
}

}  // namespace

int doctor_verb(const Options& options) {
  const Device device = announce_device(options);
  Examination examination(options, device.platform);
  const double start = seconds_now();
  say(options, "Paste from here down into a bug report.\n```\n");
  record_stack(examination, device);

  std::vector<Runner> runners = device.runners({}, 1);
  const auto is_unfit = [&](const Runner& runner) { return !examination.is_fit(runner); };
  for (const Runner& runner : runners) {
    if (runner.gpu >= 0) {
      examination.record(Examination::name_of(runner), "note",
                         describe_call(device.facts.devices[runner.gpu]));
    }
    examination.probe(runner);
  }
  std::erase_if(runners, is_unfit);
  if (!runners.empty()) examination.start_python(runners.front());
  for (const Runner& runner : runners) examination.find_defect(runner);
  std::erase_if(runners, is_unfit);

  const std::string usable = device_option(runners);
  say(options, fmt::format("```\n{} ({})\n", conclusion(examination, usable),
                           duration_text(seconds_now() - start)));
  if (!options.out.empty()) write_file(options.out, usable);
  Json json = result_json(device, {}, seconds_now() - start);
  json["checks"] = examination.checks();
  json["usable"] = usable;
  print_json(options, json);
  return examination.count("FAILED") > 0 ? machine_cannot : nothing_found;
}

}  // namespace wavefuzz
