#include "fuzz/protocol/tested.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
  for (const auto& [dtype, errors] : other.worst_error) {
    for (const auto& [size, error] : errors) raise(worst_error[dtype][size], error);
  }
  compared += other.compared;
  ill_posed += other.ill_posed;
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

void TestedRecorder::record_errors(const Evidence& e) {
  for (std::size_t i = 0; i < e.checked.size(); ++i) {
    const PreparedTensor& tensor = *e.checked[i];
    errors_.compared += tensor.bounded - tensor.ill_posed;
    errors_.ill_posed += tensor.ill_posed;
    if (!tensor.spec.is_approximate || tensor.bounded == 0) continue;
    raise(errors_.worst_error[std::string(name_of(tensor.spec.dtype))]
                             [fmt::to_string(std::ilogb(elements_of(tensor.spec)))],
          1.0 * e.checks[i].mismatches.worst / Mismatches::whole_bound);
  }
}

Tested TestedRecorder::take() {
  Tested tested = std::exchange(errors_, {});
  tested.largest = declared_;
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
