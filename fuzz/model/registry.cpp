#include "fuzz/model/registry.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "fuzz/base/error.hpp"
#include "fuzz/model/layout.hpp"

namespace wavefuzz {
namespace {

struct Registry {
  struct Entry {
    void (*define)(Operator&) = nullptr;
    std::optional<OperatorSpec> spec;
  };
  std::map<std::string, Entry, std::less<>> operators;
  std::vector<Target> targets;
  std::map<std::string, void (*)(Tuner&)> tuners;
  std::map<std::string, void (*)(Rules&)> rules;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

bool detail::register_operator(const char* name, void (*define)(Operator&)) {
  return registry().operators.try_emplace(name, define, std::nullopt).second;
}

bool detail::register_target(const char* operator_name, const char* name, void (*launch)(Call&)) {
  registry().targets.push_back({name, operator_name, launch});
  return true;
}

bool detail::register_tuner(const char* target_name, void (*tune)(Tuner&)) {
  return registry().tuners.try_emplace(target_name, tune).second;
}

bool detail::register_rules(const char* target_name, void (*apply)(Rules&)) {
  return registry().rules.try_emplace(target_name, apply).second;
}

const OperatorSpec* find_operator(std::string_view name) {
  const auto found = registry().operators.find(name);
  if (found == registry().operators.end()) return nullptr;
  auto& [define, spec] = found->second;
  if (!spec) {
    OperatorSpec defined{.name = std::string(name)};
    Operator op(defined);
    define(op);
    if (!defined.tensors || (!defined.reference && !defined.check)) {
      throw input_error("operator {} needs both op.tensors(...) and op.reference(...)", name);
    }
    if (!defined.reference) defined.reference = [](const Arguments&) {};
    complete_definition(defined);
    spec = std::move(defined);
  }
  return &*spec;
}

OperatorSpec narrowed(OperatorSpec op, std::function<void(Rules&)> rules) {
  op.rules = [first = std::move(op.rules), then = std::move(rules)](Rules& r) {
    if (first) first(r);
    then(r);
  };
  return op;
}

std::vector<Target> registered_targets() {
  std::vector<Target> targets = registry().targets;
  // A misspelt name would leave a target without its tuner or rules, and say nothing.
  const auto attach = [&](const auto& blocks, auto member, std::string_view macro) {
    for (const auto& [name, block] : blocks) {
      const auto target = std::ranges::find(targets, name, &Target::name);
      if (target == targets.end()) throw input_error("{}({}, ...) names no target", macro, name);
      (*target).*member = block;
    }
  };
  attach(registry().tuners, &Target::tune, "WAVEFUZZ_TUNER");
  attach(registry().rules, &Target::rules, "WAVEFUZZ_RULES");
  return targets;
}

Offers offers_for(const Target& target, const Params& params) {
  if (target.tune == nullptr) return {};
  Tuner tuner(params);
  target.tune(tuner);
  return std::move(tuner.offers);
}

bool is_offered(const Offers& offers, const Params& params) {
  return std::ranges::any_of(offers, [&](const auto& offer) {
    return std::ranges::all_of(offer, [&](const auto& setting) {
      return params.values[setting.first].front() == setting.second;
    });
  });
}

}  // namespace wavefuzz
