#include "fuzz/evaluate/other_arithmetic.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

Case on_operator(Case c, const OperatorSpec& op) {
  for (CaseCall& call : c.calls) call.params.op = &op;
  return c;
}

/// Whether the reference gives what the target did, at the first wrong element. Most candidates end
/// here, without a call of the target.
bool expects_actual(const PreparedCall& call, const Failure& failure) {
  const Difference& d = failure.difference;
  std::uint64_t expected = 0;
  return std::ranges::any_of(call.tensors, [&](const PreparedTensor& tensor) {
    if (tensor.spec.name != failure.tensor || !tensor.after) return false;
    const int width = size_of(tensor.spec.dtype);
    tensor.after->read(d.place * width, width, &expected);
    return tensor.contract.accepts(expected, std::stoull(d.actual_bits, nullptr, 16));
  });
}

/// As a Python target would declare it.
std::string declaration(const Arithmetic& arithmetic) {
  std::vector<std::string> words;
  if (!arithmetic.accumulator.empty())
    words.push_back(fmt::format("accumulator=\"{}\"", arithmetic.accumulator));
  if (!arithmetic.rounding.empty())
    words.push_back(fmt::format("rounding=\"{}\"", arithmetic.rounding));
  return words.empty() ? "the operator's own accumulator and rounding"
                       : fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

void note_other_arithmetic(Evaluator& evaluator, const Case& c, std::span<const Case> others,
                           Effort effort, Failure& failure) {
  constexpr double most_work = 0x1p28;
  const auto is_dear = [](const CaseCall& call) {
    return Plan(call.params, 0).folded_work > most_work;
  };
  if (failure.kind != FailureKind::mismatch || !failure.difference.low.empty() ||
      std::ranges::any_of(c.calls, is_dear))
    return;
  static OperatorSpec op;  // The evaluator's trace will point to it.
  op = c.op();
  const auto passes = [&](const Case& tried) {
    return evaluator.evaluate(on_operator(tried, op), effort).passed();
  };
  for (const char* rounding : {"", "nearest_even", "toward_zero", "nearest_away"}) {
    for (const char* accumulator : {"", "fp32", "fp16", "bf16"}) {
      op.arithmetic = {accumulator, rounding};
      const auto calls = prepare(on_operator(c, op), evaluator.device_bytes());
      if (expects_actual(calls[failure.call], failure) && passes(c) &&
          std::ranges::all_of(others, passes)) {
        failure.notes.push_back("every element would match with " + declaration(op.arithmetic));
        return;
      }
    }
  }
}

}  // namespace wavefuzz
