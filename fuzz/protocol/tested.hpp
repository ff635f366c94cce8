// What a campaign has checked of one target, and so what it has not.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fuzz/oracles/counts.hpp"
#include "fuzz/oracles/evidence.hpp"
#include "fuzz/protocol/edges.hpp"
#include "fuzz/protocol/timing.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

struct Tested {
  /// Checked calls by parameter and option. An option that was never reached has 0.
  std::map<std::string, std::map<std::string, std::uint64_t>> options;
  /// The most that each tensor's elements and bytes, and each declared measure, came to.
  std::map<std::string, double> largest;
  Edges edges{};
  /// For "small" and "large" cases, and for rerunning the "corpus" at the start of each turn.
  std::map<std::string, Timing> timing{};
  /// For approximate outputs, by type and by the log2 of their elements: the worst error that
  /// passed, in budgets.
  std::map<std::string, std::map<std::string, double>> worst_error{};
  /// Of the elements that have bounds, as the reference saw them.
  std::uint64_t compared = 0, ill_posed = 0;

  Tested& operator+=(const Tested& other);
};
WAVEFUZZ_JSON_FIELDS(Tested, options, largest, edges, timing, worst_error, compared, ill_posed)

/// Gathers a Tested at little cost for each call.
class TestedRecorder {
 public:
  explicit TestedRecorder(const detail::OperatorSpec& op);
  void record(const Tensors& tensors);
  void record_errors(const Evidence& evidence);
  /// All since the last time.
  Tested take();

 private:
  const detail::OperatorSpec* op_;
  std::vector<std::map<std::int64_t, std::uint64_t>> options_;
  std::map<std::string, double> elements_, bytes_, declared_;
  Tested errors_;
};

}  // namespace wavefuzz
