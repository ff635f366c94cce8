#include "fuzz/protocol/tested.hpp"

#include <algorithm>

#include "fuzz/model/case.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

void raise(double& most, double value) { most = std::max(most, value); }

}  // namespace

Tested& Tested::operator+=(const Tested& other) {
  for (const auto& [parameter, counts] : other.options) {
    for (const auto& [option, count] : counts) options[parameter][option] += count;
  }
  for (const auto& [measure, value] : other.largest) raise(largest[measure], value);
  edges += other.edges;
  for (const auto& [cases, spent] : other.timing) timing[cases] += spent;
  return *this;
}

TestedRecorder::TestedRecorder(const detail::OperatorSpec& op)
    : op_(&op), options_(op.parameters.size()) {}

void TestedRecorder::record(const Tensors& tensors) {
  for (std::size_t p = 0; p < options_.size(); ++p) {
    if (is_size(op_->parameters[p])) continue;
    for (const std::int64_t option : tensors.values[p]) ++options_[p][option];
  }
  for (const detail::TensorSpec& spec : tensors.specs) {
    raise(elements_[spec.name], elements_of(spec));
    raise(bytes_[spec.name], elements_of(spec) * size_of(spec.dtype));
  }
  for (const auto& [name, value] : tensors.measures)
    raise(declared_[name], static_cast<double>(value));
}

Tested TestedRecorder::take() {
  Tested tested{.options = {}, .largest = declared_};
  for (std::size_t p = 0; p < options_.size(); ++p) {
    const detail::ParameterSpec& spec = op_->parameters[p];
    for (const std::int64_t option : spec.options) {
      const Json name = value_to_json(spec, option);
      tested.options[spec.name][name.is_string() ? name.get<std::string>() : dump(name)] =
          std::exchange(options_[p][option], 0);
    }
  }
  for (const auto& [name, n] : elements_)
    tested.largest[Measure{Measure::elements, name}.name()] = n;
  for (const auto& [name, n] : bytes_) tested.largest[Measure{Measure::bytes, name}.name()] = n;
  return tested;
}

}  // namespace wavefuzz
