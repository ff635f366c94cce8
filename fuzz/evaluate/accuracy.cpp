// The part of the evaluator that decides what an element outside its bounds means: nothing, an
// imprecise kernel, or a wrong one.
#include <algorithm>

#include "fuzz/base/error.hpp"
#include "fuzz/evaluate/evaluator.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

const PreparedTensor* tensor_at_fault(const std::vector<PreparedCall>& calls,
                                      const Verdict& verdict) {
  const Failure& failure = verdict.failure;
  if (!verdict.failed() || failure.difference.low.empty() || failure.call >= calls.size())
    return nullptr;
  const std::vector<PreparedTensor>& tensors = calls[failure.call].tensors;
  return &*std::ranges::find(tensors, failure.tensor,
                             [](const PreparedTensor& t) { return t.spec.name; });
}

bool excuses(const PreparedTensor& tensor, const Difference& d) {
  const int width = size_of(tensor.spec.dtype);
  const Image& image = *tensor.after;
  std::uint64_t expected = 0, low = 0, high = 0, specified = 1;
  image.read(d.place * width, width, &expected);
  image.read_bounds(d.place * width, width, &low, &high);
  if (!image.specified.empty()) image.read_specified(d.place * width, width, &specified);
  return specified == 0 ||
         tensor.contract.accepts(expected, std::stoull(d.actual_bits, nullptr, 16), low, high);
}

/// Those that are finer than bf16 and coarser than the call's own types, finest first.
std::vector<Precision> precisions_between(const PreparedCall& call,
                                          const detail::TensorSpec& output) {
  double own = roundoff_of(output.precision);
  for (const PreparedTensor& tensor : call.tensors) {
    if (is_float(tensor.spec.dtype) && size_of(tensor.spec.dtype) > 1)
      own = std::max(own, roundoff_of(tensor.spec.dtype));
  }
  if (own < 0x1p-24 && own > 0) return {Precision::fp32, Precision::tf32};
  if (own < 0x1p-11) return {Precision::tf32};
  if (own < 0x1p-8 && output.precision == Precision::own) return {Precision::fp16};
  return {};
}

}  // namespace

/// The case runs again, since the device has kept only the first wrong element. If wider bounds do
/// not excuse that one, the failure stands even where a second try happens to pass.
Verdict Evaluator::judge_again(const Case& c, const Verdict& failed, const Leniency& leniency) {
  journal_->enter(Journal::Stage::reference);
  stopwatch_.turn_to(Activity::reference);
  std::vector<PreparedCall> calls = prepare(c, device_bytes(), leniency);
  const bool is_excused = excuses(*tensor_at_fault(calls, failed), failed.failure.difference);
  Verdict verdict = run_twice(c, std::move(calls));
  return verdict.failed() || is_excused ? verdict : failed;
}

Verdict Evaluator::examine_error(const Case& c, Verdict verdict) {
  const PreparedTensor* tensor = tensor_at_fault(trace_.calls, verdict);
  if (tensor == nullptr) return verdict;
  const Verdict first = verdict;
  const bool is_approximate = trace_.calls[verdict.failure.call].plan.is_approximate();
  std::vector<Precision> coarser =
      precisions_between(trace_.calls[verdict.failure.call], tensor->spec);

  const auto judge_as = [&](Precision precision, const Verdict& failed) {
    Verdict cheap = judge_again(c, failed, {leniency_.runs, precision});
    return cheap.passed() ? cheap : judge_again(c, failed, {Leniency::all_runs, precision});
  };
  const bool is_widest = !is_approximate || leniency_.precision == Precision::bf16;
  verdict = is_widest ? judge_again(c, first, {Leniency::all_runs, Precision::bf16})
                      : judge_as(Precision::bf16, first);
  if (is_approximate && tensor_at_fault(trace_.calls, verdict) != nullptr &&
      verdict.failure.difference.actual != "nan")
    verdict.failure.notes.emplace_back(
        "the allowed range is what even bf16 intermediates could explain");
  if (!verdict.passed() || !is_approximate) return verdict;
  if (leniency_.precision == Precision::own)
    verdict = judge_again(c, first, {Leniency::all_runs, Precision::own});
  if (tensor_at_fault(trace_.calls, verdict) == nullptr) {
    // The cheap bounds are too narrow for this target, so later cases start with more runs.
    leniency_.runs = std::min(leniency_.runs + 1, Leniency::all_runs / 2);
    return verdict;
  }

  const auto accepts = [&](Precision p) { return judge_as(p, verdict).passed(); };
  const auto enough = std::ranges::find_if(coarser, accepts);
  const std::string_view name = name_of(enough != coarser.end() ? *enough : Precision::bf16);
  Failure& failure = verdict.failure;
  failure.kind = FailureKind::imprecise;
  failure.message =
      fmt::format("{} is only as accurate as {} intermediates would make it", failure.tensor, name);
  failure.notes = {
      fmt::format("if that is meant, declare precision=\"{0}\" on it, or in C++ "
                  ".approximate(wf::Precision::{0})",
                  name)};
  return verdict;
}

}  // namespace wavefuzz
