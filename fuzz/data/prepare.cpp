#include "fuzz/data/prepare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/base/error.hpp"
#include "fuzz/data/slices.hpp"
#include "fuzz/data/strided.hpp"
#include "fuzz/data/values.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/model/layout.hpp"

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
    if (plan.full.specs.size() != folded.size() || spec.name != folded[i].name ||
        (is_tiled && !std::ranges::equal(spec.parts, folded[i].parts, same_axes))) {
      throw input_error(
          "operator {}: the shape of \"{}\" depends on a repeating size, so it must be built from "
          "the Extent that repeating() returns",
          plan.full.op->name, spec.name);
    }
  }
}

/// `whole` is the same tensor, unfolded.
Bytes draw_inputs(const Case& c, std::size_t call, const TensorSpec& spec,
                  const TensorSpec& whole) {
  if (!is_read(spec)) return Bytes(bytes_of(spec), poisons[0]);
  Bytes memory(bytes_of(spec));
  draw_tensor(spec, c.seed_of(call), c.recipe, memory);
  const auto listed = c.calls[call].values.find(spec.name);
  if (listed != c.calls[call].values.end()) apply_listing(listed->second, spec.dtype, memory);
  broadcast(whole, memory);
  return memory;
}

Contract contract_for(const PreparedTensor& tensor, bool is_exact) {
  const TensorSpec& spec = tensor.spec;
  if (!tensor.after) return {.format = {.bytes = size_of(spec.dtype)}};
  if (!tensor.after->bounds[0].empty()) return {Contract::bounded, format_of(spec.dtype)};
  return {is_exact || spec.is_exact ? Contract::exact : Contract::ordered, format_of(spec.dtype)};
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
  Worth worth = tensor.ill_posed > 0 ? Worth::not_finite : Worth::unspecified;
  bool zeros_pass = true, old_values_pass = before != nullptr;
  for (std::size_t at = 0; at < after.folded.size(); at += format.bytes) {
    if (!after.specified.empty() && after.specified[at] == 0) continue;
    const auto bits_of = [&](const Bytes& plane) { return load_bits(&plane[at], format.bytes); };
    const std::uint64_t bits = bits_of(after.folded);
    worth = std::max(worth, Worth::not_finite);
    if (format.is_nan(bits)) continue;
    if (!is_bounded) return Worth::telling;
    const auto accepts = [&](std::uint64_t other) {
      return contract.accepts(bits, other, bits_of(after.bounds[0]), bits_of(after.bounds[1]));
    };
    worth = Worth::loose;
    zeros_pass = zeros_pass && accepts(0);
    old_values_pass = old_values_pass && accepts(bits_of(*before));
    if (!zeros_pass && !old_values_pass) return Worth::telling;
  }
  return worth;
}

/// A check is worth something only if it rejects outputs that were never written.
void weigh_check(PreparedCall& call) {
  if (call.plan.is_sliced()) throw TooLarge(Limit::reference, "a check cannot judge slices");
  std::vector<Bytes> unwritten = call.drawn;
  const Worth worth = run_check(call.plan.folded(), unwritten) ? Worth::telling : Worth::loose;
  for (PreparedTensor& tensor : call.tensors) {
    if (tensor.spec.has_property && tensor.bytes > 0) tensor.worth = std::max(tensor.worth, worth);
  }
}

PreparedTensor tensor_of(const Plan& plan, const TensorSpec& spec, Bytes before, Bytes after,
                         Expectation expected) {
  PreparedTensor tensor{spec, bytes_of(spec), {}, {}, {}};
  const auto image = [&](Bytes& folded) {
    return Image{tensor.bytes, size_of(spec.dtype), blocks_of(spec, spec.parts), std::move(folded)};
  };
  if (spec.role == Role::inout) tensor.before = image(before);
  if (spec.role == Role::scratch) return tensor;
  Image& last = (spec.role == Role::input ? tensor.before : tensor.after).emplace(image(after));
  if (spec.formula && plan.folded_tensors) {
    last.formula = spec.formula;
    return tensor;
  }
  tensor.ill_posed = expected.ill_posed;
  tensor.bounded = expected.bounds[0].size() / size_of(spec.dtype);
  last.specified = std::move(expected.specified);
  last.bounds = std::move(expected.bounds);
  return tensor;
}

PreparedCall prepare_call(const Case& c, std::size_t call, Plan planned, double device_bytes,
                          const Leniency& leniency) {
  PreparedCall prepared{std::move(planned), {}};
  const Plan& plan = prepared.plan;
  if (const std::optional<TooLarge> why = why_too_large(plan, device_bytes)) throw TooLarge(*why);
  check_folding(plan);
  const auto& specs = plan.full.specs;
  if (std::ranges::none_of(specs, is_written))
    throw input_error("operator {} declares no output, so nothing would be checked", c.op().name);

  std::vector<Bytes> before, after;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    after.push_back(draw_inputs(c, call, plan.folded().specs[i], specs[i]));
    before.push_back(specs[i].role == Role::inout ? after.back() : Bytes{});
  }
  if (c.op().check && std::ranges::any_of(specs, &TensorSpec::has_property)) prepared.drawn = after;
  const auto expect_of = [&](const Tensors& seen, std::vector<Bytes>& memory) {
    return expect(plan, seen, c.recipe, leniency, memory);
  };
  std::vector<Expectation> expected(specs.size());
  if (!plan.is_sliced()) expected = expect_of(plan.folded(), after);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    prepared.tensors.push_back(tensor_of(plan, specs[i], std::move(before[i]), std::move(after[i]),
                                         std::move(expected[i])));
  }
  if (plan.is_sliced()) expect_slices(prepared, expect_of);
  for (PreparedTensor& tensor : prepared.tensors) {
    tensor.contract = contract_for(tensor, plan.full.is_exact);
    tensor.worth = worth_of(tensor);
    lay_out(tensor);
  }
  if (!prepared.drawn.empty()) weigh_check(prepared);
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

Worth PreparedCall::worth() const {
  return std::ranges::max_element(tensors, {}, &PreparedTensor::worth)->worth;
}

bool PreparedCall::changes_something() const {
  return std::ranges::any_of(tensors, [](const PreparedTensor& t) {
    return t.worth > Worth::unspecified && (!t.before || t.before->folded != t.after->folded);
  });
}

std::vector<PreparedCall> prepare(const Case& c, double device_bytes, const Leniency& leniency) {
  std::vector<PreparedCall> calls;
  calls.reserve(c.calls.size());
  for (std::size_t i = 0; i < c.calls.size(); ++i)
    calls.push_back(
        prepare_call(c, i, Plan(c.calls[i].params, c.seed_of(i)), device_bytes, leniency));
  return calls;
}

std::optional<PreparedCall> prepare_as_if_huge(const Case& c) {
  Params params = c.calls.front().params;
  make_contiguous(params);
  Plan plan(params, c.seed_of(0), true);
  if (!plan.folded_tensors) return std::nullopt;
  try {
    return prepare_call(c, 0, std::move(plan), INFINITY, {});
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace wavefuzz
