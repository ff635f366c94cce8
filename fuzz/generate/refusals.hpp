// What a target whose preconditions nobody has stated turns out to refuse.
#pragma once

#include <map>

#include "fuzz/generate/condition.hpp"

namespace wavefuzz {

class Refusals {
 public:
  /// `reason` tells one refusal from another, and is empty for a call that was taken.
  void record(const Params& params, const std::string& reason);

  /// Of the refusals that have been seen often enough to avoid.
  std::vector<Condition> conditions() const;

  /// Such as "cols is over 65,536". Empty until enough calls show it.
  std::string condition_of(const std::string& reason) const;

 private:
  struct Refusal {
    std::vector<Params> calls{};
    std::size_t count = 0;
    Condition condition{};
  };
  void learn(Refusal& refusal) const;

  std::map<std::string, Refusal> refusals_;
  std::vector<Params> taken_;
  std::size_t count_ = 0;
};

}  // namespace wavefuzz
