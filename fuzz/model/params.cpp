// Declaring parameters and reading their values.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "fuzz/base/error.hpp"
#include "fuzz/model/rules.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

using detail::ParameterSpec;
using Kind = ParameterSpec::Kind;

namespace {

Parameter add(detail::OperatorSpec& op, ParameterSpec spec) {
  if (spec.name == "values" ||
      std::ranges::count(op.parameters, spec.name, &ParameterSpec::name) != 0) {
    throw input_error("operator {}: the parameter name \"{}\" is taken", op.name, spec.name);
  }
  if (spec.kind == Kind::size ? spec.min > spec.max : spec.options.empty()) {
    throw input_error("operator {}: \"{}\" has no possible value", op.name, spec.name);
  }
  spec.default_value = {spec.kind == Kind::size ? simplest_size(spec) : spec.options.front()};
  return Parameter(op.parameters.emplace_back(std::move(spec)));
}

}  // namespace

Parameter Operator::size(std::string name, std::int64_t min, std::int64_t max) {
  return add(*spec_, {.name = std::move(name), .kind = Kind::size, .min = min, .max = max});
}

Parameter Operator::one_of(std::string name, std::initializer_list<const char*> words) {
  ParameterSpec spec{.name = std::move(name), .kind = Kind::word};
  spec.words.assign(words.begin(), words.end());
  spec.options.resize(words.size());
  std::iota(spec.options.begin(), spec.options.end(), 0);
  return add(*spec_, std::move(spec));
}

Parameter Operator::one_of(std::string name, std::initializer_list<int> numbers) {
  ParameterSpec spec{.name = std::move(name), .kind = Kind::number};
  spec.options.assign(numbers.begin(), numbers.end());
  return add(*spec_, std::move(spec));
}

Parameter Operator::one_of(std::string name, std::initializer_list<double> numbers) {
  ParameterSpec spec{.name = std::move(name), .kind = Kind::real};
  for (const double number : numbers) spec.options.push_back(std::bit_cast<std::int64_t>(number));
  return add(*spec_, std::move(spec));
}

Parameter Operator::real(std::string name, double low, double high) {
  if (!(low <= high) || !std::isfinite(high - low))
    throw input_error("operator {}: \"{}\" needs two finite ends, in order", spec_->name, name);
  ParameterSpec spec{.name = std::move(name), .kind = Kind::real, .low = low, .high = high};
  const auto offer = [&](double value) {
    const auto bits = std::bit_cast<std::int64_t>(value);
    if (value >= low && value <= high && std::ranges::count(spec.options, bits) == 0)
      spec.options.push_back(bits);
  };
  for (const double value : {1.0, 0.0, low, high, -1.0, 0.5}) offer(value);
  // Three digits are easy to read, and most such numbers are inexact in binary.
  for (const double share : {0.13, 0.37, 0.61, 0.87}) {
    offer(std::stod(fmt::format("{:.3g}", low + share * (high - low))));
    if (low > 0) offer(std::stod(fmt::format("{:.3g}", low * std::pow(high / low, share))));
  }
  return add(*spec_, std::move(spec));
}

void Operator::reference_on_device(std::function<void(const Arguments&)> compute) {
  spec_->reference = std::move(compute);
  spec_->reference_is_on_device = true;
  spec_->reference_types = detail::OperatorSpec::Types::own;
}

Parameter Operator::flag(std::string name) {
  return add(*spec_, {.name = std::move(name), .kind = Kind::flag, .options = {0, 1}});
}

Parameter Parameter::list(std::int64_t min_length, std::int64_t max_length) {
  spec_->is_list = true;
  spec_->min_length = min_length;
  spec_->max_length = max_length;
  const auto length = std::clamp(std::ssize(spec_->default_value), min_length, max_length);
  spec_->default_value.resize(length, std::int64_t{spec_->default_value.front()});
  return *this;
}

Parameter Parameter::defaults_to(std::int64_t value) { return defaults_to({value}); }

Parameter Parameter::defaults_to(std::initializer_list<std::int64_t> values) {
  spec_->default_value = values;
  return *this;
}

Parameter Parameter::defaults_to_real(double value) {
  return defaults_to(std::bit_cast<std::int64_t>(value));
}

Parameter Parameter::defaults_to_word(std::string_view word) {
  const auto found = std::ranges::find(spec_->words, word);
  if (found == spec_->words.end()) {
    throw input_error("the default \"{}\" is not an option of \"{}\"", word, spec_->name);
  }
  return defaults_to(found - spec_->words.begin());
}

Parameter Parameter::configuration() {
  spec_->is_configuration = true;
  return *this;
}

Parameter Parameter::compile_time() {
  spec_->is_compile_time = true;
  return *this;
}

std::size_t detail::OperatorSpec::index_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &ParameterSpec::name);
  if (found == parameters.end()) {
    // Rules may name a layout while the operator is still being searched for them.
    if (parameter.ends_with("_layout") && !parameters.empty() &&
        parameters.back().name == "_layout")
      return parameters.size() - 1;
    throw input_error("operator {} has no parameter \"{}\"", name, parameter);
  }
  return found - parameters.begin();
}

Params::Params(const detail::OperatorSpec& op) : op(&op) {
  for (const ParameterSpec& spec : op.parameters) values.push_back(spec.default_value);
}

std::int64_t Params::operator[](std::string_view name) const {
  const std::size_t index = op->index_of(name);
  if (op->parameters[index].is_list) {
    throw input_error("operator {}: \"{}\" is a list; read it with list()", op->name, name);
  }
  if (op->parameters[index].kind == Kind::real)
    throw input_error("operator {}: \"{}\" is real; read it with real()", op->name, name);
  return values[index].front();
}

double Params::real(std::string_view name) const {
  const std::size_t index = op->index_of(name);
  if (op->parameters[index].kind != Kind::real) return static_cast<double>((*this)[name]);
  return std::bit_cast<double>(values[index].at(0));
}

std::span<const std::int64_t> Params::list(std::string_view name) const {
  return values[op->index_of(name)];
}

std::string_view Params::word(std::string_view name, std::size_t item) const {
  const std::size_t index = op->index_of(name);
  if (op->parameters[index].kind != Kind::word || item >= values[index].size()) {
    throw input_error("operator {}: \"{}\" has no word at place {}", op->name, name, item);
  }
  return op->parameters[index].words[values[index][item]];
}

DType Params::dtype(std::string_view name, std::size_t item) const {
  return dtype_named(word(name, item));
}

}  // namespace wavefuzz
