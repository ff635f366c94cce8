#include "fuzz/generate/compilations.hpp"

#include <algorithm>

#include "fuzz/base/random.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

constexpr int certain = 1 << 20, likely = 3;

}  // namespace

Compilations::Compilations(const OperatorSpec& op, bool is_timed)
    : is_timed_(is_timed),
      is_declared_(std::ranges::any_of(op.parameters, &detail::ParameterSpec::is_compile_time)) {
  for (const detail::ParameterSpec& spec : op.parameters) {
    const int of_size = is_size(spec) && !is_declared_ ? likely : 0;
    const int of_value = spec.is_compile_time            ? certain
                         : is_size(spec) || is_declared_ ? 0
                                                         : likely;
    const std::array<int, traits_each> its{of_value, of_size, of_size};
    suspicion_.insert(suspicion_.end(), its.begin(), its.end());
  }
}

Compilations::Traits Compilations::traits_of(const Params& params) {
  Traits traits;
  for (const std::vector<std::int64_t>& values : params.values) {
    std::uint64_t hash = 0;
    for (const std::int64_t value : values) hash = mix(hash, value);
    const auto size = static_cast<std::uint64_t>(values.empty() ? 0 : std::ranges::max(values));
    traits.insert(traits.end(), {hash, static_cast<std::uint64_t>(std::bit_width(size - 1)),
                                 size == 1 ? 2U : size % 16 == 0});
  }
  return traits;
}

std::uint64_t Compilations::key(const Traits& traits) const {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if (suspicion_[i] > 0) hash = mix(hash + i, traits[i]);
  }
  return hash;
}

bool Compilations::is_due() const {
  const std::scoped_lock lock(mutex_);
  // Each new kernel is new code to test, so most of the time may go into them. But a short run
  // must first check enough cases to count as a pass.
  constexpr std::size_t enough_cases = 24;
  return is_declared_ ? keys_.size() < 3 + cases_ / 64
         : is_timed_  ? compiling_ <= 0.75 * seconds_ && (compiled_ == 0 || cases_ >= enough_cases)
                      : compiled_ < 8 + cases_ / 8;
}

bool Compilations::is_ready(const Case& c) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(
      c.calls, [&](const CaseCall& call) { return keys_.contains(key(traits_of(call.params))); });
}

std::optional<Params> Compilations::ready_call(Rng& rng) const {
  const std::scoped_lock lock(mutex_);
  return ready_.empty() ? std::nullopt : std::optional(rng.pick(ready_).second);
}

void Compilations::spend(double seconds, double compiling) {
  const std::scoped_lock lock(mutex_);
  seconds_ += seconds;
  compiling_ += compiling;
}

/// The traits in which a call differs from the most similar earlier one get the blame, or lose it.
void Compilations::learn(const Traits& traits, bool compiled) {
  const auto distance = [&](const auto& ready) {
    const Traits& other = ready.first;
    std::size_t sum = 0;
    for (std::size_t i = 0; i < traits.size(); ++i)
      sum += traits[i] == other[i] ? 0 : suspicion_[i] > 0 ? traits.size() : 1;
    return sum;
  };
  const Traits& nearest = std::ranges::min_element(ready_, {}, distance)->first;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if (traits[i] != nearest[i])
      suspicion_[i] =
          compiled ? std::max(suspicion_[i] + 1, likely) : suspicion_[i] - (suspicion_[i] > 0);
  }
  keys_.clear();
  for (const auto& ready : ready_) keys_.insert(key(ready.first));
}

void Compilations::record(const Case& c, double seconds, double compiling) {
  constexpr std::size_t most_kept = 512;
  spend(seconds, compiling);
  const std::scoped_lock lock(mutex_);
  ++cases_;
  compiled_ += compiling > 0;
  if (compiled_ == 0 && !is_declared_) return;
  for (const CaseCall& call : c.calls) {
    const Traits traits = traits_of(call.params);
    const bool is_new = !keys_.contains(key(traits)), is_surprise = is_new != (compiling > 0);
    if (is_surprise && !is_declared_ && c.calls.size() == 1 && !ready_.empty())
      learn(traits, compiling > 0);
    if (keys_.insert(key(traits)).second && ready_.size() < most_kept)
      ready_.emplace_back(traits, call.params);
  }
}

}  // namespace wavefuzz
