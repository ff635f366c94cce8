#include "fuzz/data/reference.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

/// An input of fp8 is a code that the kernel decodes exactly, so it is neither widened nor nudged.
bool is_widened(const TensorSpec& spec) {
  return is_float(spec.dtype) && spec.role != TensorSpec::Role::scratch &&
         (size_of(spec.dtype) > 1 || spec.is_approximate);
}

Arguments bind(const Tensors& tensors, std::vector<Bytes>& memory) {
  static unsigned char nothing = 0;  // An empty tensor is present, so its address is not null.
  Arguments arguments(tensors);
  arguments.declared = &tensors;
  arguments.slicing = tensors.slicing;
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const TensorSpec& spec = tensors.specs[i];
    arguments.tensors.push_back(
        {spec.name, memory[i].empty() ? &nothing : memory[i].data(), sizes_of(spec.shape)});
  }
  return arguments;
}

void call_guarding_inputs(const Arguments& arguments, const std::vector<Bytes>& memory) {
  const Tensors& tensors = *arguments.declared;
  const auto must_stay = [&](std::size_t i) {
    return tensors.specs[i].role == TensorSpec::Role::input;
  };
  std::vector<Bytes> inputs(memory.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (must_stay(i)) inputs[i] = memory[i];
  }
  tensors.op->reference(arguments);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (!must_stay(i) || inputs[i] == memory[i]) continue;
    throw input_error(
        "operator {}: the reference changes its input {}; copy it first, or declare it with inout",
        tensors.op->name, tensors.specs[i].name);
  }
}

Numbers nudged(Numbers numbers, const TensorSpec& spec, double nudge, std::uint64_t seed) {
  // A kernel multiplies by a power of two, or adds a constant, without rounding it first.
  if (nudge == 0 || spec.draw == TensorSpec::Draw::powers_of_two ||
      spec.draw == TensorSpec::Draw::constant)
    return numbers;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double share = static_cast<std::int32_t>(mix(seed, i)) * 0x1p-31;
    numbers[i] = std::clamp(numbers[i] * (1 + nudge * share), spec.least, spec.most);
  }
  return numbers;
}

}  // namespace

std::vector<Numbers> run_reference(const Tensors& tensors, std::vector<Bytes>& memory) {
  if (std::ranges::none_of(tensors.specs, &TensorSpec::is_approximate)) {
    call_guarding_inputs(bind(tensors, memory), memory);
    return {};
  }
  const bool keeps_types = tensors.op->reference_types == detail::OperatorSpec::Types::own;
  return WideReference(tensors, memory)
      .run({keeps_types ? std::nullopt : std::optional(DType::fp64)}, &memory);
}

WideReference::WideReference(const Tensors& tensors, const std::vector<Bytes>& drawn)
    : tensors_(&tensors), drawn_(&drawn), inputs_(drawn.size()) {
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (is_widened(tensors.specs[i])) inputs_[i] = read_numbers(tensors.specs[i].dtype, drawn[i]);
  }
}

std::vector<Numbers> WideReference::run(const Way& way, std::vector<Bytes>* results) const {
  const auto& specs = tensors_->specs;
  const auto type_of = [&](std::size_t i) {
    return is_widened(specs[i]) ? way.real_type.value_or(specs[i].dtype) : specs[i].dtype;
  };
  std::vector<Bytes> memory(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const double nudge = is_read(specs[i]) ? way.nudge : 0;
    memory[i] =
        is_widened(specs[i])
            ? write_numbers(type_of(i), nudged(inputs_[i], specs[i], nudge, mix(way.seed, i)))
            : (*drawn_)[i];
  }
  Arguments arguments = bind(*tensors_, memory);
  arguments.real_type = way.real_type;
  arguments.noise = way.noise;
  arguments.noise_seed = way.seed;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (is_widened(specs[i])) arguments.tensors[i].widened = way.real_type;
  }
  results != nullptr ? call_guarding_inputs(arguments, memory) : tensors_->op->reference(arguments);

  std::vector<Numbers> outputs(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!is_written(specs[i])) continue;
    outputs[i] = read_numbers(type_of(i), memory[i]);
    if (results != nullptr)
      (*results)[i] = is_widened(specs[i]) ? write_numbers(specs[i].dtype, outputs[i]) : memory[i];
  }
  return outputs;
}

std::optional<std::string> run_check(const Tensors& tensors, std::vector<Bytes>& memory) {
  try {
    tensors.op->check(bind(tensors, memory));
  } catch (const BrokenProperty& broken) {
    return broken.what();
  }
  return std::nullopt;
}

}  // namespace wavefuzz
