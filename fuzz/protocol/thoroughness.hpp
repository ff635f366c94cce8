// What a run's passes rest on, and what it left unchecked. The outcome of a run is judged by this.
#pragma once

#include <map>
#include <set>
#include <string>

#include "fuzz/data/prepare.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

/// The values that one size had in some calls.
struct SizeValues {
  static constexpr std::size_t most_kept = 16;

  std::int64_t least = 0;
  std::set<std::int64_t> largest{};  ///< The largest few. Empty if there was no such call.

  void add(std::int64_t value);
  bool empty() const { return largest.empty(); }
  std::int64_t most() const { return *largest.rbegin(); }
  SizeValues& operator+=(const SizeValues& other);
};
WAVEFUZZ_JSON_FIELDS(SizeValues, least, largest)

struct SizeRecord {
  SizeValues checked{};    ///< The device computed a telling output, and it was right.
  SizeValues unchecked{};  ///< Declined, computed on the host, or with no telling output.
  SizeValues loose{};      ///< Those of the unchecked in which only a bound was too wide.
};
WAVEFUZZ_JSON_FIELDS(SizeRecord, checked, unchecked, loose)

/// The passing calls in which an output had elements, by what its comparison was worth.
struct OutputRecord {
  std::uint64_t unspecified = 0, not_finite = 0, loose = 0, telling = 0;

  std::uint64_t calls() const { return unspecified + not_finite + loose + telling; }
};
WAVEFUZZ_JSON_FIELDS(OutputRecord, unspecified, not_finite, loose, telling)

/// The passing calls that had one value of an option, by what they showed.
struct OptionRecord {
  std::uint64_t checked = 0, on_host = 0, not_finite = 0, loose = 0;
};
WAVEFUZZ_JSON_FIELDS(OptionRecord, checked, on_host, not_finite, loose)

/// The cases that were skipped, or declined, for one reason.
struct Omission {
  Status status = Status::skipped;
  Limit limit = Limit::none;
  std::uint64_t count = 0;
  std::string reason{};  ///< In the words given for the smallest.
  Json smallest{};
  double weight = 0;        ///< Of the smallest.
  std::string condition{};  ///< Under which the target refuses, if the run has learnt that.
};
WAVEFUZZ_JSON_FIELDS(Omission, status, limit, count, reason, smallest, weight, condition)

/// A target's reasons often quote sizes, and there must not be one entry for each.
std::string omission_key(const Omission& omission);

/// A power of two that a tensor's elements may pass, and a limit that keeps them below it.
struct OutOfReach {
  std::string tensor{};
  int power = 0;
  std::string reason{};
};
WAVEFUZZ_JSON_FIELDS(OutOfReach, tensor, power, reason)

struct Thoroughness {
  std::uint64_t on_device = 0, on_host = 0;  ///< Passing calls that had an output.
  std::uint64_t idle = 0;  ///< Those on the host that had nothing to change, and so to launch.
  std::map<std::string, SizeRecord> sizes{};
  std::map<std::string, OutputRecord> outputs{};
  std::map<std::string, OptionRecord> options{};  ///< By name and value, as in `dtype=bf16`.
  std::map<std::string, Omission> omissions{};    ///< By reason, without its numbers.
  std::map<std::string, OutOfReach> out_of_reach{};
  std::map<std::string, double> most_elements{};  ///< Of each tensor, in a checked call.

  void add_pass(const PreparedCall& call, bool used_device);
  /// For a call that the target declined, or could not find its own memory for.
  void add_unchecked(const Params& params);
  void add_omission(const Case& c, const Verdict& verdict);
  void add_omission(Omission omission);
  void add_out_of_reach(OutOfReach boundary);
  Thoroughness& operator+=(const Thoroughness& other);
};
WAVEFUZZ_JSON_FIELDS(Thoroughness, on_device, on_host, idle, sizes, outputs, options, omissions,
                     out_of_reach, most_elements)

/// The boundaries whose being out of reach is worth a line.
inline constexpr std::array<int, 2> famous_powers{31, 32};

}  // namespace wavefuzz
