// Rules that are written in Python.
#include <algorithm>
#include <map>

#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using detail::ParameterSpec;

void keep_to(Rules& rules, const std::string& name, const Json& allowed, const std::string& why) {
  const ParameterSpec& spec = rules.op->parameters[rules.op->index_of(name)];
  const auto is_allowed = [&](std::int64_t v) {
    return std::ranges::count(allowed, value_to_json(spec, v)) != 0;
  };
  const auto first = std::ranges::find_if(spec.options, is_allowed);
  if (first == spec.options.end()) throw input_error("a rule leaves \"{}\" no option", name);
  for (std::int64_t& value : rules.values[rules.op->index_of(name)]) {
    if (is_allowed(value)) continue;
    if (rules.broken_field.empty()) {
      rules.broken_field = name;
      rules.complaint = fmt::format("{} must be one of {}{}", dump(value_to_json(spec, value)),
                                    one_line(allowed), why.empty() ? "" : " (" + why + ")");
    }
    value = *first;
  }
}

/// The generator repairs many candidates for each case, and most rules read a few options at most.
/// So Python's answer is kept for all calls that agree on the parameters that it read.
class Demands {
 public:
  const Json& of(const Params& params) {
    if (std::exchange(op_, params.op) != params.op) known_.clear();
    for (const auto& [read, answers] : known_) {
      const auto found = answers.find(values_at(params, read));
      if (found != answers.end()) return found->second;
    }
    Json reply = ask("rules", {{"params", params_json(params)}});
    Places read;
    for (const Json& name : reply["read"])
      read.push_back(params.op->index_of(name.get<std::string>()));
    if (++asked_ % most_kept == 0) known_.clear();
    return known_[read][values_at(params, read)] = std::move(reply["demands"]);
  }

 private:
  using Places = std::vector<std::size_t>;
  using Values = decltype(Params::values);
  static constexpr std::size_t most_kept = 1024;

  static Values values_at(const Params& params, const Places& places) {
    Values values;
    values.reserve(places.size());
    for (const std::size_t place : places) values.push_back(params.values[place]);
    return values;
  }

  std::map<Places, std::map<Values, Json>> known_;
  std::size_t asked_ = 0;
  const OperatorSpec* op_ = nullptr;
};

}  // namespace

void apply_python_rules(Rules& rules) {
  thread_local Demands demands;  // A process serves one target.
  for (const Json& demand : demands.of(rules)) {
    const auto text = [&](int i) -> const std::string& {
      return demand[i].get_ref<const std::string&>();
    };
    const std::string &rule = text(0), &name = text(1), &why = text(3);
    const std::size_t item = demand.size() > 4 ? demand[4].get<std::size_t>() : Rules::every_item;
    if (rule == "multiple_of") rules.multiple_of(name, demand[2], why, item);
    if (rule == "at_least") rules.at_least(name, demand[2], why, item);
    if (rule == "at_most") rules.at_most(name, demand[2], why, item);
    if (rule == "length") rules.length(name, demand[2], why);
    if (rule == "length_at_most") rules.length_at_most(name, demand[2], why);
    if (rule == "one_of") keep_to(rules, name, demand[2], why);
    if (rule == "require") rules.require(demand[2], name, why);
  }
}

}  // namespace wavefuzz::python
