#include "fuzz/evaluate/evaluator.hpp"

#include <algorithm>

#include "fuzz/device/hip.hpp"
#include "fuzz/generate/pace.hpp"
#include "fuzz/oracles/input_notes.hpp"
#include "fuzz/oracles/oracles.hpp"

namespace wavefuzz {
namespace {

/// Leaves room for the runtime, and for the worker's own staging.
std::uint64_t usable_memory(std::uint64_t limit) {
  std::size_t free = 0, total = 0;
  require(hipMemGetInfo(&free, &total), "opening the device");
  return std::min<std::uint64_t>(limit == 0 ? free : limit, free / 10 * 9);
}

/// A GPU passes over the whole of an output, whatever is specified.
void count_only_slices(Check& check) {
  const Image* image = check.expected.image;
  if (image == nullptr || image->sliced_bytes == 0) return;
  check.compared = std::min(check.compared, image->sliced_bytes / image->element_bytes);
}

/// In ascending order, a workgroup covers up what the one before it wrote astray. A case that was
/// sampled keeps that order, since no other can be sampled.
Order order_of(int run, const Trace& trace) {
  const auto was_sampled = [](const Evidence& e) { return e.ending.sampled; };
  return run == 0 || std::ranges::any_of(trace.evidence, was_sampled) ? Order::ascending
                                                                      : Order::reversed;
}

/// Which of two verdicts speaks for a sequence of calls. A call that was declined leaves the
/// sequence unchecked, unless declining it was the right answer.
bool outranks(const Verdict& verdict, const Verdict& other) {
  const auto rank = [](const Verdict& v) {
    const int kind = v.refusal_is_right ? 0 : v.passed() ? 1 : v.status == Status::declined ? 2 : 3;
    return std::pair(kind, -v.checked_share);
  };
  return rank(verdict) > rank(other);
}

void summarize_calls(const Trace& trace, Verdict& verdict) {
  Worth best = Worth::empty;
  for (const Evidence& e : trace.evidence) {
    verdict.ran_on_device = verdict.ran_on_device || e.used_device;
    if (e.run == trace.evidence.back().run) verdict.seconds = std::max(verdict.seconds, e.seconds);
    best = std::max(best, e.call->worth());
  }
  verdict.specifies_nothing = best == Worth::unspecified;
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

Evaluator::Evaluator(Target target, Launcher& launcher, Journal& journal, const Checking& checking)
    : target_(std::move(target)),
      launcher_(&launcher),
      journal_(&journal),
      backend_(make_backend(checking)),
      // The emulator charges the limit itself, with only the memory that a call touches.
      pool_(usable_memory(backend_->is_emulator() ? 0 : checking.memory_limit),
            checking.guard_pages),
      memory_(pool_, *backend_) {
  could_add_checkers_ = backend_->is_emulator() && !checking.all_checkers &&
                        std::ranges::any_of(costly_checkers, [&](std::string_view kind) {
                          return std::ranges::count(checking.ignored, kind) == 0;
                        });
  backend_->on_progress = [&journal] { journal.enter(journal.stage); };
}

Verdict Evaluator::evaluate(const Case& c, Effort effort, std::vector<PreparedCall> calls) {
  effort_ = effort;
  defers_ = false;
  return run_case(c, std::move(calls));
}

Verdict Evaluator::start(const Case& c, std::vector<PreparedCall> calls) {
  effort_ = Effort::fuzzing;
  defers_ = true;
  return run_case(c, std::move(calls));
}

std::optional<Failure> Evaluator::settle() {
  journal_->enter(Journal::Stage::target);
  stopwatch_.turn_to(Activity::comparing);
  std::optional<Failure> fault = backend_->settle();
  journal_->enter(Journal::Stage::engine);
  stopwatch_.turn_to(Activity::feedback);
  return fault;
}

Verdict Evaluator::run_case(const Case& c, std::vector<PreparedCall> calls) {
  attempt_ = Attempt::first;
  Verdict verdict = run_twice(c, std::move(calls));
  emulated_seconds_ += trace_.emulated_seconds;
  if (!verdict.failed() && !trace_.evidence.empty() && !trace_.evidence.back().ending.cost.ends)
    verdict = examine_overrun(c, std::move(verdict));
  verdict = examine_error(c, std::move(verdict));
  if (verdict.failed() && verdict.failure.call < trace_.calls.size())
    describe_inputs(c.calls[verdict.failure.call], trace_.calls[verdict.failure.call],
                    verdict.failure);
  summarize_calls(trace_, verdict);
  return verdict;
}

Verdict Evaluator::run_twice(const Case& c, std::vector<PreparedCall> calls) {
  trace_ = {};
  const auto lists_values = [](const CaseCall& call) {
    return std::ranges::any_of(call.values, [](const auto& entry) {
      const auto has_bits = [](const Listing::Run& run) { return run.bits.has_value(); };
      return entry.second.rest == Listing::Rest::arange ||
             std::ranges::any_of(entry.second.runs, has_bits);
    });
  };
  if (target_.needs_integers &&
      (c.recipe != Recipe::integers || std::ranges::any_of(c.calls, lists_values))) {
    return skipped(Limit::data,
                   "the target adds in its own order, so it needs \"data\": \"integers\"");
  }
  backend_->begin_case();
  Verdict verdict;
  try {
    journal_->enter(Journal::Stage::reference);
    stopwatch_.turn_to(Activity::reference);
    trace_.calls = calls.empty() ? prepare(c, device_bytes(), leniency_) : std::move(calls);
    trace_.evidence.reserve(3 * trace_.calls.size());
    verdict = run_sequence(0);
    if (verdict.passed()) verdict = run_sequence(1);
    if (verdict.status == Status::passed && is_third_run_due())
      verdict = run_with_all_checkers(std::move(verdict));
  } catch (const TooLarge& error) {
    memory_.end_call();
    verdict = skipped(error.limit, error.what());
  }
  journal_->enter(Journal::Stage::engine);
  stopwatch_.turn_to(Activity::feedback);
  return verdict;
}

Verdict Evaluator::run_sequence(int run) {
  memory_.start_run(run);
  std::shared_ptr<void> state;
  std::optional<Verdict> total;
  for (std::size_t i = 0; i < trace_.calls.size(); ++i) {
    Verdict verdict = judge(trace_.evidence.emplace_back(observe_call(i, run, state)));
    const bool ends_case = verdict.failed() || verdict.status == Status::skipped;
    if (!total || outranks(verdict, *total)) total = std::move(verdict);
    if (ends_case) break;
  }
  {
    const Watching watching(this);
    state.reset();
  }
  memory_.end_call();
  return std::move(*total);
}

/// Whatever goes wrong may come from a fault, so the device is asked about that first.
Evidence Evaluator::observe_call(std::size_t index, int run, std::shared_ptr<void>& state) {
  journal_->call = index;
  journal_->run = run;
  journal_->enter(Journal::Stage::target);
  journal_->kernels.begin_call();
  Evidence evidence{&trace_.calls[index], index, run};
  const std::size_t earlier_launches = trace_.launches.size();
  try {
    run_call(evidence, state);
  } catch (const TooLarge& error) {
    evidence.no_room = error;
    if (backend_->is_emulator()) evidence.ending.failure = backend_->end_call({}).failure;
  } catch (const Error&) {
    evidence.failure = backend_->settle();
    if (!evidence.failure) throw;
  }
  const std::vector launches(trace_.launches.begin() + earlier_launches, trace_.launches.end());
  evidence.describe_launches = [launches] { return launch_notes(launches); };
  if (!defers_ || evidence.failure || evidence.no_room) {
    if (auto fault = backend_->settle()) evidence.ending.failure = std::move(fault);
  }
  memory_.end_call();
  return evidence;
}

void Evaluator::run_call(Evidence& e, std::shared_ptr<void>& state) {
  const PreparedCall& prepared = *e.call;
  stopwatch_.turn_to(Activity::filling);
  backend_->begin_call(prepared.plan, present_budget(prepared.plan), order_of(e.run, trace_));
  Call call(prepared.plan.full, state);
  call.declared = &prepared.plan.full;
  e.checks.reserve(3 * prepared.tensors.size());
  const auto expect = [&](const PreparedTensor& tensor, const Contents& initial) {
    if (!tensor.after && (!tensor.before || tensor.spec.may_change)) return;
    e.checks.push_back(check_for(tensor, initial));
    e.checked.push_back(&tensor);
  };
  for (const PreparedTensor& tensor : prepared.tensors) {
    if (tensor.spec.returned) continue;
    const Image* image = tensor.before ? &*tensor.before : nullptr;
    const Contents& initial =
        memory_.allocate(tensor.spec.name, tensor.bytes, tensor.spec.alignment, image).initial;
    Call::Bound& bound =
        call.tensors.emplace_back(tensor.spec.name, initial.data, sizes_of(tensor.spec.shape));
    if (const auto& storage = tensor.spec.storage) {
      bound.data = initial.data + storage->offset * size_of(tensor.spec.dtype);
      bound.strides = storage->strides;
    }
    expect(tensor, initial);
  }
  backend_->flush();
  if (!defers_ || !keeps_to_default_stream()) backend_->wait();

  stopwatch_.turn_to(Activity::target);
  const std::size_t earlier_work = trace_.device_work();
  const auto began = std::chrono::steady_clock::now();
  e.failure = launch(call);
  stopwatch_.turn_to(Activity::comparing);
  if (!defers_ || !keeps_to_default_stream()) backend_->wait();
  e.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  e.used_device = trace_.device_work() > earlier_work || call.is_on_host() || !sees_every_launch();
  e.refusal = std::move(refusal_);
  if (e.refusal) e.refusal->went_on = trace_.device_work() > work_at_refusal_;
  if (!e.failure) e.failure = judge_offer(target_, prepared.plan.full, call.declined);
  for (const PreparedTensor& tensor : prepared.tensors) {
    if (!tensor.spec.returned || call.declined) continue;
    const auto found = std::ranges::find(call.given, tensor.spec.name, &Call::Given::name);
    const Call::Given* given = found == call.given.end() ? nullptr : &*found;
    Memory::Allocation* allocation =
        given != nullptr ? memory_.find_targets(given->data, launcher_->uses_framework()) : nullptr;
    if (!e.failure)
      e.failure =
          judge_returned(tensor, given, allocation != nullptr ? allocation->buffer.bytes : 0);
    if (allocation == nullptr) continue;
    if (!launcher_->uses_framework()) allocation->retired = true;
    expect(tensor, allocation->initial);
  }
  if (e.failure || call.declined) {
    e.checks.clear();
    e.checked.clear();
  }
  e.declined = std::move(call.declined);
  e.returned = std::move(call.given);
  e.notes = std::move(call.notes);
  memory_.record_in(e);
  e.ending = backend_->end_call(e.checks);
  trace_.emulated_seconds += e.ending.emulated_seconds;
  std::ranges::for_each(e.checks, count_only_slices);
  if (!prepared.drawn.empty()) apply_check(e);

  // What the host made of unfinished work is not the target's fault.
  if ((e.ending.abandoned || e.ending.sampled) && e.failure &&
      e.failure->kind == FailureKind::exception) {
    e.failure.reset();
    e.ending.abandoned = true;
  }
}

}  // namespace wavefuzz
