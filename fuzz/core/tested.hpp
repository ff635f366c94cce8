// What a campaign has checked of one target, and so what it has not.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fuzz/core/edges.hpp"
#include "fuzz/core/verdict.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

struct Counts {
  std::uint64_t passed = 0, partial = 0, declined = 0, skipped = 0, failed = 0;
  std::uint64_t huge = 0;  ///< Checked cases with a tensor of over 2^31 elements.

  /// A skipped case is not one.
  std::uint64_t cases() const { return passed + partial + declined + failed; }
  void add(Status status);
  Counts& operator+=(const Counts& other);
};
WAVEFUZZ_JSON_FIELDS(Counts, passed, partial, declined, skipped, failed, huge)

struct Tested {
  /// Checked calls by parameter and option. An option that was never reached has 0.
  std::map<std::string, std::map<std::string, std::uint64_t>> options;
  /// The most that each tensor's elements and bytes, and each declared measure, came to.
  std::map<std::string, double> largest;
  Edges edges{};

  Tested& operator+=(const Tested& other);
};
WAVEFUZZ_JSON_FIELDS(Tested, options, largest, edges)

/// Gathers a Tested at little cost for each call.
class TestedRecorder {
 public:
  explicit TestedRecorder(const detail::OperatorSpec& op);
  void record(const Tensors& tensors);
  /// All since the last time.
  Tested take();

 private:
  const detail::OperatorSpec* op_;
  std::vector<std::map<std::int64_t, std::uint64_t>> options_;
  std::map<std::string, double> elements_, bytes_, declared_;
};

}  // namespace wavefuzz
