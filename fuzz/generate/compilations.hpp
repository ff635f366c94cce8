// Learns what makes a target compile a kernel, and rations that, so that compiling cannot swamp a
// run.
#pragma once

#include <mutex>
#include <set>

#include "fuzz/base/random.hpp"
#include "fuzz/model/case.hpp"

namespace wavefuzz {

class Compilations {
 public:
  /// Without `is_timed` it counts cases and reads no clock, so that a seed gives the same cases.
  Compilations(const OperatorSpec& op, bool is_timed);

  /// Whether the case needs no new kernel, as far as is known.
  bool is_ready(const Case& c) const;
  /// Whether it is ready, or one more kernel is due.
  bool affords(const Case& c) const { return is_due() || is_ready(c); }
  /// One of the calls that have run, if any has compiled a kernel.
  std::optional<Params> ready_call(Rng& rng) const;

  /// `compiling` is the part of `seconds` that went into compilers.
  void record(const Case& c, double seconds, double compiling);
  /// The same, for a case that was cut short.
  void spend(double seconds, double compiling);

 private:
  /// What a compiler may specialize on: for each parameter its value, and for a size also its next
  /// power of two, and whether it is 1 or a multiple of 16.
  using Traits = std::vector<std::uint64_t>;
  static constexpr std::size_t traits_each = 3;

  bool is_due() const;
  static Traits traits_of(const Params& params);
  std::uint64_t key(const Traits& traits) const;
  void learn(const Traits& traits, bool compiled);

  bool is_timed_, is_declared_;
  mutable std::mutex mutex_;
  std::vector<int> suspicion_;  ///< For each trait. It counts while this is positive.
  std::vector<std::pair<Traits, Params>> ready_;  ///< One call of each kind that has run.
  std::set<std::uint64_t> keys_;
  std::size_t cases_ = 0, compiled_ = 0;
  double seconds_ = 0, compiling_ = 0;
};

}  // namespace wavefuzz
