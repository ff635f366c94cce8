#include "fuzz/worker/evaluator.hpp"

#include <algorithm>

#include "fuzz/core/pace.hpp"
#include "fuzz/worker/hip.hpp"
#include "fuzz/worker/oracles.hpp"

namespace wavefuzz {
namespace {

/// Leaves room for the runtime, and for the worker's own staging.
std::uint64_t usable_memory(std::uint64_t limit) {
  std::size_t free = 0, total = 0;
  require(hipMemGetInfo(&free, &total), "opening the device");
  return std::min<std::uint64_t>(limit == 0 ? free : limit, free / 10 * 9);
}

Verdict skipped(std::string reason) {
  return {.status = Status::skipped, .reason = std::move(reason), .checked_share = 0};
}

/// A GPU passes over the whole of an output, whatever is specified.
void count_only_slices(Check& check) {
  const Image* image = check.expected.image;
  if (image == nullptr || image->sliced_bytes == 0) return;
  check.compared = std::min(check.compared, image->sliced_bytes / image->element_bytes);
}

double share_compared(std::span<const Check> checks) {
  double compared = 0, elements = 0;
  for (const Check& check : checks) {
    if (!check.initial) continue;
    compared += static_cast<double>(check.compared);
    elements += static_cast<double>(check.expected.bytes) / check.contract.format.bytes;
  }
  return elements == 0 ? 1 : compared / elements;
}

}  // namespace

bool Trace::is_large() const {
  return std::ranges::any_of(calls, [](const PreparedCall& call) {
    return weight_of(call.plan.full) > Pace::small_weight;
  });
}

bool Trace::is_huge() const {
  return std::ranges::any_of(calls, [](const PreparedCall& call) {
    return std::ranges::any_of(call.plan.full.specs,
                               [](const auto& spec) { return elements_of(spec) > 0x1p31; });
  });
}

Evaluator::Evaluator(Target target, Journal& journal, const Checking& checking)
    : target_(std::move(target)),
      journal_(&journal),
      backend_(make_backend(checking)),
      pool_(usable_memory(checking.memory_limit), checking.guard_pages),
      memory_(pool_, *backend_) {}

Verdict Evaluator::evaluate(const Case& c, Effort effort, std::vector<PreparedCall> calls) {
  trace_ = {};
  const auto lists_values = [](const CaseCall& call) { return !call.values.empty(); };
  if (target_.needs_integers &&
      (c.recipe != Recipe::integers || std::ranges::any_of(c.calls, lists_values))) {
    return skipped("the target is held to the exact contract, which needs \"data\": \"integers\"");
  }
  backend_->begin_case();
  Verdict verdict;
  try {
    journal_->enter(Journal::Stage::reference);
    stopwatch_.turn_to(Activity::reference);
    trace_.calls = calls.empty() ? prepare(c, device_bytes()) : std::move(calls);
    verdict = run_sequence(0, effort);
    if (verdict.status == Status::passed || verdict.status == Status::partial) {
      verdict = run_sequence(1, effort);
    }
  } catch (const TooLarge& error) {
    memory_.end_call();
    verdict = skipped(error.what());
  }
  journal_->enter(Journal::Stage::engine);
  stopwatch_.turn_to(Activity::feedback);
  return verdict;
}

Verdict Evaluator::run_sequence(int run, Effort effort) {
  memory_.start_run(run);
  std::shared_ptr<void> state;
  Verdict total{.status = Status::declined};
  for (std::size_t i = 0; i < trace_.calls.size(); ++i) {
    Verdict verdict;
    try {
      journal_->call = i;
      journal_->enter(Journal::Stage::target);
      verdict = run_call(trace_.calls[i], state, run, effort);
    } catch (const TooLarge& error) {
      // The lack of room may itself come from a fault.
      std::optional<Failure> failure = backend_->end_call({}).failure;
      verdict = failure ? failing(std::move(*failure)) : skipped(error.what());
    }
    memory_.end_call();
    verdict.failure.call = i;
    const bool ends_case = verdict.failed() || verdict.status == Status::skipped;
    // The sequence is declined only if every call is, and partial if any call is.
    if (ends_case || total.status == Status::declined ||
        verdict.checked_share < total.checked_share) {
      total = std::move(verdict);
    }
    if (ends_case) break;
  }
  {
    const Watching watching(this);
    state.reset();
  }
  memory_.end_call();
  return total;
}

Verdict Evaluator::run_call(const PreparedCall& prepared, std::shared_ptr<void>& state, int run,
                            Effort effort) {
  stopwatch_.turn_to(Activity::filling);
  backend_->begin_call(prepared.plan, effort);
  Call call(prepared.plan.full, state);
  call.specs = &prepared.plan.full.specs;
  std::vector<Check> checks;
  std::vector<const PreparedTensor*> checked;
  const auto expect = [&](const PreparedTensor& tensor, const Contents& initial) {
    if (!tensor.before && !tensor.after) return;
    checks.push_back(check_for(tensor, initial));
    checked.push_back(&tensor);
  };
  for (const PreparedTensor& tensor : prepared.tensors) {
    if (tensor.spec.returned) continue;
    const Image* image = tensor.before ? &*tensor.before : nullptr;
    const Contents& initial =
        memory_.allocate(tensor.spec.name, tensor.bytes, tensor.spec.alignment, image).initial;
    call.tensors.push_back({tensor.spec.name, initial.data, sizes_of(tensor.spec.shape)});
    expect(tensor, initial);
  }
  backend_->flush();

  stopwatch_.turn_to(Activity::target);
  std::optional<Failure> failure = launch(call);
  stopwatch_.turn_to(Activity::comparing);
  if (!failure) failure = judge_offer(target_, prepared.plan.full, call.declined);
  for (const PreparedTensor& tensor : prepared.tensors) {
    if (!tensor.spec.returned || call.declined) continue;
    const auto found = std::ranges::find(call.given, tensor.spec.name, &Call::Given::name);
    const Call::Given* given = found == call.given.end() ? nullptr : &*found;
    Memory::Allocation* allocation =
        given != nullptr ? memory_.find_targets(given->data, target_.is_python) : nullptr;
    if (!failure) failure = judge_returned(tensor, given, allocation);
    if (allocation == nullptr) continue;
    if (!target_.is_python) allocation->retired = true;
    expect(tensor, allocation->initial);
  }
  if (failure || call.declined) {
    checks.clear();
    checked.clear();
  }
  const std::vector<const Memory::Allocation*> owners = memory_.add_canary_checks(checks);
  Ending ending = backend_->end_call(checks);
  trace_.emulated_seconds += ending.emulated_seconds;
  std::ranges::for_each(checks, count_only_slices);

  // What the host made of unfinished work is not the target's fault.
  if ((ending.abandoned || ending.sampled) && failure && failure->kind == "exception") {
    failure.reset();
    ending.abandoned = true;
  }
  // A bad access comes first: it may be what caused the rest.
  if (ending.failure) failure = std::move(ending.failure);
  for (std::size_t i = 0; i < owners.size() && !failure; ++i) {
    failure = judge_canary(checks[checked.size() + i], *owners[i]);
  }
  for (std::size_t i = 0; i < checked.size() && !failure; ++i) {
    failure = judge_contents(*checked[i], checks[i], run);
  }
  if (failure) {
    memory_.identify_buffer(*failure, call.given);
    failure->notes.insert(failure->notes.end(), ending.notes.begin(), ending.notes.end());
    failure->notes.insert(failure->notes.end(), call.notes.begin(), call.notes.end());
    return failing(std::move(*failure));
  }
  if (call.declined) return {.status = Status::declined, .reason = *call.declined};
  if (ending.abandoned) return skipped("it outlasted the emulator's budget, and cannot be sampled");
  const double share = share_compared(checks);
  if (!ending.sampled && (!prepared.plan.is_sliced() || share == 1)) return {};
  if (share == 0) return skipped("the workgroups that were sampled wrote nothing");
  return {.status = Status::partial, .checked_share = std::min(share, 0.999999)};
}

}  // namespace wavefuzz
