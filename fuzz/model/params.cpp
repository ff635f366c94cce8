// Declaring parameters and reading their values.
#include <algorithm>
#include <numeric>

#include "fuzz/base/error.hpp"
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
  if (spec.kind == Kind::size ? spec.min < 0 || spec.min > spec.max : spec.options.empty()) {
    throw input_error("operator {}: \"{}\" has no possible value", op.name, spec.name);
  }
  spec.default_value = {spec.kind == Kind::size ? spec.min : spec.options.front()};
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
  return values[index].front();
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
