#include "fuzz/data/prepare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/base/error.hpp"
#include "fuzz/data/slices.hpp"
#include "fuzz/data/values.hpp"
#include "fuzz/model/ablation.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;
using Role = TensorSpec::Role;

constexpr double most_folded_elements = 0x1p28;
constexpr double most_folded_work = 0x1p36;

std::uint64_t bytes_of(const TensorSpec& spec) {
  return static_cast<std::uint64_t>(elements_of(spec)) * size_of(spec.dtype);
}

/// The two declarations must agree, or the expectation would be tiled wrongly and blame the kernel.
void check_folding(const Plan& plan) {
  const auto same_axes = [](const Shape& full, const Shape& folded) {
    return std::ranges::equal(full, folded, {}, &Extent::folded_size, &Extent::size);
  };
  const auto& folded = plan.folded().specs;
  for (std::size_t i = 0; i < plan.full.specs.size(); ++i) {
    const TensorSpec& spec = plan.full.specs[i];
    const bool is_tiled = spec.role != Role::scratch && spec.draw != TensorSpec::Draw::formula;
    if (i >= folded.size() || spec.name != folded[i].name ||
        (is_tiled && !std::ranges::equal(spec.parts, folded[i].parts, same_axes))) {
      throw input_error(
          "operator {}: the shape of \"{}\" depends on a repeating size, so it must be built from "
          "the Extent that repeating() returns",
          plan.full.op->name, spec.name);
    }
  }
}

Bytes draw_inputs(const Case& c, std::size_t call, const TensorSpec& spec) {
  const int width = size_of(spec.dtype);
  if (spec.role == Role::output || spec.role == Role::scratch)
    return Bytes(bytes_of(spec), poisons[0]);
  Bytes memory(bytes_of(spec));
  if (const auto listed = c.calls[call].values.find(spec.name);
      listed != c.calls[call].values.end()) {
    for (std::size_t i = 0; i < listed->second.size(); ++i) {
      std::memcpy(&memory.at(i * width), &listed->second[i], width);
    }
  } else {
    draw_tensor(spec, c.seed_of(call), c.recipe, memory);
  }
  return memory;
}

/// What the reference writes does not depend on what was there before.
std::vector<Bytes> find_specified(const Tensors& tensors, const std::vector<Bytes>& before,
                                  const std::vector<Bytes>& after) {
  std::vector<Bytes> again(after.size());
  if (std::ranges::none_of(tensors.specs, &TensorSpec::padded)) return again;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Role role = tensors.specs[i].role;
    again[i] = role == Role::inout ? before[i] : after[i];
    if (role == Role::output) std::ranges::fill(again[i], poisons[1]);
  }
  run_reference(tensors, again);
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!tensors.specs[i].padded) again[i].clear();
    std::ranges::transform(again[i], after[i], again[i].begin(), std::equal_to{});
  }
  return again;
}

Contract contract_for(const TensorSpec& spec, bool is_exact) {
  if (spec.role == Role::input) return {.format = {.bytes = size_of(spec.dtype)}};
  if (ablation() == Ablation::oracles)
    return {Contract::bounded, format_of(spec.dtype), 1e-2, 1e-2};
  const bool is_bounded = spec.absolute_error > 0 || spec.relative_error > 0;
  const auto kind = is_bounded ? Contract::bounded : is_exact ? Contract::exact : Contract::ordered;
  return {kind, format_of(spec.dtype), spec.absolute_error, spec.relative_error};
}

/// One telling element is enough, and the first usually is one.
Worth worth_of(const PreparedTensor& tensor) {
  if (!tensor.after || tensor.bytes == 0) return Worth::empty;
  const Image& after = *tensor.after;
  if (after.formula) return Worth::telling;
  const Contract& contract = tensor.contract;
  const Format& format = contract.format;
  const bool is_bounded = contract.kind == Contract::bounded;
  // A sliced output has blocks of its own, which do not line up with what it held before.
  const Bytes* before = tensor.before && after.sliced_bytes == 0 ? &tensor.before->folded : nullptr;
  Worth worth = Worth::unspecified;
  bool zeros_pass = true, old_values_pass = before != nullptr;
  for (std::size_t at = 0; at < after.folded.size(); at += format.bytes) {
    if (!after.specified.empty() && after.specified[at] == 0) continue;
    const std::uint64_t bits = load_bits(&after.folded[at], format.bytes);
    const bool is_infinite =
        format.kind != Format::integer && format.magnitude(bits) > format.largest();
    worth = std::max(worth, Worth::not_finite);
    if (format.is_nan(bits) || (is_bounded && is_infinite)) continue;
    worth = Worth::loose;
    zeros_pass = zeros_pass && contract.accepts(bits, 0);
    old_values_pass =
        old_values_pass && contract.accepts(bits, load_bits(&(*before)[at], format.bytes));
    if (!is_bounded || (!zeros_pass && !old_values_pass)) return Worth::telling;
  }
  return worth;
}

PreparedCall prepare_call(const Case& c, std::size_t call, Plan planned, double device_bytes) {
  PreparedCall prepared{std::move(planned), {}};
  const Plan& plan = prepared.plan;
  if (const std::optional<TooLarge> why = why_too_large(plan, device_bytes)) throw TooLarge(*why);
  check_folding(plan);

  std::vector<Bytes> before, after;
  for (const TensorSpec& spec : plan.folded().specs) {
    after.push_back(draw_inputs(c, call, spec));
    before.push_back(spec.role == Role::inout ? after.back() : Bytes{});
  }
  std::vector<Bytes> specified(after.size());
  if (!plan.is_sliced()) {
    run_reference(plan.folded(), after);
    specified = find_specified(plan.folded(), before, after);
  }

  for (std::size_t i = 0; i < plan.full.specs.size(); ++i) {
    const TensorSpec& spec = plan.full.specs[i];
    PreparedTensor tensor{
        spec, bytes_of(spec), {}, {}, contract_for(spec, plan.full.is_exact || spec.is_exact)};
    const auto image = [&](Bytes& folded) {
      return Image{tensor.bytes, size_of(spec.dtype), blocks_of(spec), std::move(folded)};
    };
    if (spec.role == Role::inout) tensor.before = image(before[i]);
    if (spec.role != Role::scratch) {
      Image& last =
          (spec.role == Role::input ? tensor.before : tensor.after).emplace(image(after[i]));
      if (spec.formula && plan.folded_tensors) {
        last.formula = spec.formula;
      } else {
        last.specified = std::move(specified[i]);
      }
    }
    prepared.tensors.push_back(std::move(tensor));
  }
  if (std::ranges::none_of(prepared.tensors, [](const auto& t) { return t.after.has_value(); })) {
    throw input_error("operator {} declares no output, so nothing would be checked", c.op().name);
  }
  if (plan.is_sliced()) {
    expect_slices(prepared, [](const Tensors& slice, std::vector<Bytes>& memory) {
      const std::vector<Bytes> drawn = memory;
      run_reference(slice, memory);
      return find_specified(slice, drawn, memory);
    });
  }
  for (PreparedTensor& tensor : prepared.tensors) tensor.worth = worth_of(tensor);
  return prepared;
}

}  // namespace

std::optional<TooLarge> why_too_large(const Plan& plan, double device_bytes) {
  if (plan.bytes > device_bytes) {
    return TooLarge(Limit::memory,
                    fmt::format("its tensors need {:.3g} GiB, and the memory limit is {:.3g} GiB",
                                plan.bytes / 0x1p30, device_bytes / 0x1p30));
  }
  if (plan.folded_elements > most_folded_elements || plan.folded_work > most_folded_work) {
    return TooLarge(Limit::reference,
                    fmt::format("its reference needs {:.3g} operations on {:.3g} elements",
                                plan.folded_work, plan.folded_elements));
  }
  return std::nullopt;
}

void run_reference(const Tensors& tensors, std::vector<Bytes>& memory) {
  static unsigned char nothing = 0;  // An empty tensor is present, so its address is not null.
  Arguments arguments(tensors);
  arguments.slicing = tensors.slicing;
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const TensorSpec& spec = tensors.specs[i];
    arguments.tensors.push_back(
        {spec.name, memory[i].empty() ? &nothing : memory[i].data(), sizes_of(spec.shape)});
  }
  std::vector<Bytes> inputs(memory.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (tensors.specs[i].role == Role::input) inputs[i] = memory[i];
  }
  tensors.op->reference(arguments);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (tensors.specs[i].role != Role::input || inputs[i] == memory[i]) continue;
    throw input_error(
        "operator {}: the reference changes its input {}; copy it first, or declare it with inout",
        tensors.op->name, tensors.specs[i].name);
  }
}

bool PreparedCall::changes_something() const {
  return std::ranges::any_of(tensors, [](const PreparedTensor& t) {
    return t.worth > Worth::unspecified && (!t.before || t.before->folded != t.after->folded);
  });
}

std::vector<PreparedCall> prepare(const Case& c, double device_bytes) {
  std::vector<PreparedCall> calls;
  calls.reserve(c.calls.size());
  for (std::size_t i = 0; i < c.calls.size(); ++i)
    calls.push_back(prepare_call(c, i, Plan(c.calls[i].params, c.seed_of(i)), device_bytes));
  return calls;
}

std::optional<PreparedCall> prepare_as_if_huge(const Case& c) {
  Plan plan(c.calls.front().params, c.seed_of(0), true);
  if (!plan.folded_tensors) return std::nullopt;
  try {
    return prepare_call(c, 0, std::move(plan), INFINITY);
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace wavefuzz
