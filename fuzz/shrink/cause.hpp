// Telling one bug from another.
#pragma once

#include <map>
#include <string>

#include "fuzz/generate/condition.hpp"
#include "fuzz/shrink/shrink.hpp"

namespace wavefuzz {

/// What a minimized failure could not do without. A later failure that has all of it counts as the
/// same finding; one that lacks some of it is minimized in its turn.
struct Cause {
  FailureKind kind{};
  std::string tensor{}, location{};
  Json options = Json::object();  ///< Those that are not their parameter's simplest.
  std::size_t calls = 1;
  std::string measure{};  ///< If not empty, this must be at least `floor`.
  double floor = 0;
  Json smallest{};  ///< The failing call, minimized. One that is smaller in each size is not like
                    ///< it.
  /// For a size, a larger value at which the call passes again, and the bug does not come back.
  std::map<std::string, std::int64_t> ceilings{};
  Condition condition{};          ///< Of the last call.
  bool needs_non_finite = false;  ///< Some input must hold an infinity or NaN.

  /// Equal for two minimizations of one bug, whatever sizes they ended at.
  std::string key() const;

  /// Whether this bug was seen to end at a size below the one where `other` begins.
  bool ends_before(const Cause& other) const;
  bool is_avoidable() const {
    return !options.empty() || calls > 1 || !measure.empty() || needs_non_finite;
  }
  /// Whether a case has what this bug needs.
  bool may_trigger(const Case& c) const;
  bool explains(const Case& c, const Failure& failure) const;
};
WAVEFUZZ_JSON_FIELDS(Cause, kind, tensor, location, options, calls, measure, floor, smallest,
                     ceilings, condition, needs_non_finite)

/// The place of the one that explains a failure, or the end if none does.
std::size_t find_cause(const std::vector<Cause>& known, const Case& c, const Failure& failure);

Cause cause_of(const Shrunk& shrunk);

}  // namespace wavefuzz
