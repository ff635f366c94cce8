#include "fuzz/protocol/thoroughness.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/generate/pace.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

void add_sizes(std::map<std::string, SizeRecord>& sizes, const Params& params,
               SizeValues SizeRecord::* kind) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (is_size(spec) && !params.values[p].empty())
      (sizes[spec.name].*kind).add(std::ranges::max(params.values[p]));
  }
}

void add_options(std::map<std::string, OptionRecord>& options, const Params& params,
                 std::uint64_t OptionRecord::* kind) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    if (is_size(spec) || params.values[p].size() != 1) continue;
    const Json value = value_to_json(spec, params.values[p].front());
    ++(options[spec.name + "=" + (value.is_string() ? value.get<std::string>() : dump(value))].*
       kind);
  }
}

}  // namespace

std::string omission_key(const Omission& omission) {
  constexpr std::size_t longest = 80;
  if (omission.status == Status::skipped) return json_name(omission.limit);
  std::string key = "declined: " + omission.reason;
  std::erase_if(key, [](unsigned char c) { return std::isdigit(c) != 0 || c > '~'; });
  return key.substr(0, longest);
}

void SizeValues::add(std::int64_t value) {
  least = empty() ? value : std::min(least, value);
  if (largest.size() == most_kept && value <= *largest.begin()) return;
  largest.insert(value);
  if (largest.size() > most_kept) largest.erase(largest.begin());
}

SizeValues& SizeValues::operator+=(const SizeValues& other) {
  for (const std::int64_t value : other.largest) add(value);
  if (!other.empty()) add(other.least);
  return *this;
}

void Thoroughness::add_pass(const PreparedCall& call, bool used_device) {
  const Worth best = call.worth();
  for (const PreparedTensor& tensor : call.tensors) {
    double& most = most_elements[tensor.spec.name];
    most = std::max(most, elements_of(tensor.spec));
    if (tensor.worth == Worth::empty) continue;
    OutputRecord& output = outputs[tensor.spec.name];
    output.unspecified += tensor.worth == Worth::unspecified;
    output.not_finite += tensor.worth == Worth::not_finite;
    output.loose += tensor.worth == Worth::loose;
    output.telling += tensor.worth == Worth::telling;
  }
  if (best == Worth::empty) return;
  ++(used_device ? on_device : on_host);
  if (!used_device && !call.changes_something()) {
    ++idle;
    return;
  }
  const bool is_checked = used_device && best == Worth::telling;
  add_sizes(sizes, call.plan.full, is_checked ? &SizeRecord::checked : &SizeRecord::unchecked);
  if (best == Worth::loose) add_sizes(sizes, call.plan.full, &SizeRecord::loose);
  // An option may well leave an output unspecified on purpose.
  if (best == Worth::unspecified) return;
  add_options(options, call.plan.full,
              is_checked             ? &OptionRecord::checked
              : !used_device         ? &OptionRecord::on_host
              : best == Worth::loose ? &OptionRecord::loose
                                     : &OptionRecord::not_finite);
}

void Thoroughness::add_unchecked(const Params& params) {
  add_sizes(sizes, params, &SizeRecord::unchecked);
}

void Thoroughness::add_omission(const Case& c, const Verdict& verdict) {
  Omission omission{verdict.status, verdict.limit, 1, verdict.reason};
  for (std::size_t i = 0; i < c.calls.size(); ++i) {
    const Tensors tensors = declare(c.calls[i].params, c.seed_of(i));
    omission.weight += weight_of(tensors);
    if (verdict.status != Status::skipped || verdict.limit == Limit::data) continue;
    for (const detail::TensorSpec& spec : tensors.specs) {
      for (const int power : famous_powers) {
        if (elements_of(spec) > std::ldexp(1, power))
          add_out_of_reach({spec.name, power, verdict.reason});
      }
    }
  }
  const auto known = omissions.find(omission_key(omission));
  if (known == omissions.end() || omission.weight < known->second.weight)
    omission.smallest = to_json(c);
  add_omission(std::move(omission));
}

void Thoroughness::add_omission(Omission omission) {
  constexpr std::size_t most_reasons = 32;
  std::string key = omission_key(omission);
  const bool is_one_too_many = omissions.size() >= most_reasons && !omissions.contains(key);
  if (is_one_too_many && omission.status == Status::declined) key = "declined";
  Omission& total = omissions[key];
  omission.count += total.count;
  if (!omission.condition.empty()) total.condition = omission.condition;
  omission.condition = total.condition;
  if (total.count == 0 || (omission.weight < total.weight && !omission.smallest.is_null())) {
    total = std::move(omission);
  } else {
    total.count = omission.count;
  }
}

void Thoroughness::add_out_of_reach(OutOfReach boundary) {
  const std::string key = fmt::format("{} {}", boundary.power, boundary.tensor);
  out_of_reach.try_emplace(key, std::move(boundary));
}

Thoroughness& Thoroughness::operator+=(const Thoroughness& other) {
  on_device += other.on_device;
  on_host += other.on_host;
  idle += other.idle;
  for (const auto& [name, record] : other.sizes) {
    for (const auto kind : {&SizeRecord::checked, &SizeRecord::unchecked, &SizeRecord::loose})
      sizes[name].*kind += record.*kind;
  }
  for (const auto& [name, record] : other.outputs) {
    for (const auto kind : {&OutputRecord::unspecified, &OutputRecord::not_finite,
                            &OutputRecord::loose, &OutputRecord::telling})
      outputs[name].*kind += record.*kind;
  }
  for (const auto& [name, record] : other.options) {
    for (const auto kind : {&OptionRecord::checked, &OptionRecord::on_host,
                            &OptionRecord::not_finite, &OptionRecord::loose})
      options[name].*kind += record.*kind;
  }
  for (const auto& entry : other.omissions) add_omission(entry.second);
  for (const auto& entry : other.out_of_reach) add_out_of_reach(entry.second);
  for (const auto& [name, n] : other.most_elements)
    most_elements[name] = std::max(most_elements[name], n);
  return *this;
}

}  // namespace wavefuzz
