// The operators and targets that loaded modules have defined.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavefuzz/operator.hpp"

namespace wavefuzz {

using detail::OperatorSpec;

struct Target {
  std::string name;
  std::string operator_name;
  void (*launch)(Call&) = nullptr;
  void (*tune)(Tuner&) = nullptr;
  void (*rules)(Rules&) = nullptr;
  /// It adds in an order of its own, so only data of small whole numbers can judge it.
  bool needs_integers = false;
  /// Nobody has stated its preconditions, so the run learns them from what it declines.
  bool may_refuse = false;
};

/// Null if there is none. An operator is defined on first use, so that its errors can be reported.
const OperatorSpec* find_operator(std::string_view name);

/// `op`, with `rules` applied after its own.
OperatorSpec narrowed(OperatorSpec op, std::function<void(Rules&)> rules);

/// In the order of loading.
std::vector<Target> registered_targets();

/// `params` under each configuration that the target's tuner offers for them.
using Offers = decltype(Tuner::offers);
Offers offers_for(const Target& target, const Params& params);
bool is_offered(const Offers& offers, const Params& params);

}  // namespace wavefuzz
