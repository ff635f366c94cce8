#include "fuzz/worker/libfuzzer_hooks.hpp"

#include <algorithm>

#include "fuzz/base/error.hpp"
#include "fuzz/base/process.hpp"
#include "fuzz/model/ablation.hpp"
#include "fuzz/worker/features.hpp"
#include "fuzz/worker/variations.hpp"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*test)(const std::uint8_t* data, std::size_t size));

namespace wavefuzz {
namespace {

Fuzzer* running = nullptr;

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// No exception may unwind through libFuzzer.
template <class Action>
auto guarded(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    leave_with(error);
  }
}

}  // namespace

Fuzzer::Fuzzer(Job& job, int spare_cores, bool is_timed)
    : pending(job.evaluator(), job.journal()),
      job_(&job),
      op_(&job.op()),
      is_timed_(is_timed),
      paced_until_(seconds_now()),
      pace_(job.pace()),
      frontier_(job.evaluator().edge_counters()),
      compilations_(job.op(), is_timed),
      maker_(job.op(), job.target(), known, compilations_),
      postponed_(is_timed ? spare_cores : 0) {
  job.evaluator().makes_third_runs = true;
  job.launcher().is_fuzzing = true;
  // A user's tuner may share state with its launcher, so the two must not run at once.
  const bool has_users_tuner = job.subject().is_users && job.target().tune != nullptr;
  if (spare_cores > 0 && op_->is_thread_safe && !has_users_tuner) ahead_.emplace(spare_cores);
}

void Fuzzer::run(std::vector<std::string> arguments) {
  running = this;
  if (std::ranges::count(known, FailureKind(FailureKind::imprecise), &Cause::kind) > 0)
    job_->evaluator().allow_imprecision();
  // Later flags win. Huge cases map much more than they touch, and the runtime keeps what it pins.
  arguments.insert(arguments.begin() + 1, {fmt::format("-max_len={}", max_generated_bytes),
                                           "-rss_limit_mb=0", "-detect_leaks=0", "-print_funcs=0"});
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  char** values = pointers.data();
  leave(LLVMFuzzerRunDriver(&count, &values, [](const std::uint8_t* data, std::size_t size) {
    return guarded([&] { return running->test(text_of(data, size)) ? 0 : -1; });
  }));
}

/// Minimizing a huge failure takes long, the more so if its steps compile. So such a target first
/// gets a chance to show its small bugs.
Pace Fuzzer::present_pace() const {
  constexpr int enough = 32;
  const bool is_early = small_cases_ < enough && job_->launcher().compiles_as_it_goes();
  return is_early ? pace_.for_small_cases() : pace_;
}

Lessons Fuzzer::lessons(const Pace& pace) const {
  Lessons now{pace, inputs_, refusals.conditions(), {}, postponed_.has_idle_core()};
  for (std::size_t i = 0; i < ill_posed_.size(); ++i) now.ill_posed[i] = ill_posed_[i] >= 2;
  return now;
}

std::optional<FuzzInput> Fuzzer::from_agenda(Rng& rng) {
  if (ablation() != Ablation::none || !present_pace().has_credit() ||
      (!agenda_.is_urgent() && !rng.one_in(8)))
    return std::nullopt;
  std::optional<Case> c = agenda_.take(pace_, rng);
  if (!c || std::ranges::any_of(
                known, [&](const Cause& k) { return k.is_avoidable() && k.may_trigger(*c); }))
    return std::nullopt;
  if (job_->target().needs_integers) c->recipe = Recipe::integers;
  return FuzzInput{.text = dump(to_json(*c)), .c = std::move(c), .may_be_large = true};
}

bool Fuzzer::gains_from_repeats() const {
  return (op_->has_bounds || op_->check) && !job_->target().needs_integers;
}

void Fuzzer::plan_around(const Case& example) {
  if (gains_from_repeats())
    std::ranges::move(around_example(example), std::back_inserter(first_repeats_));
}

void Fuzzer::plan_repeats(std::vector<Case> cases) {
  constexpr std::size_t most_planned = 512;
  if (!gains_from_repeats()) return;
  std::ranges::move(cases, std::inserter(repeats_, repeats_.begin()));
  if (repeats_.size() > most_planned)
    repeats_.erase(repeats_.begin() + most_planned, repeats_.end());
}

std::optional<FuzzInput> Fuzzer::from_repeats(Rng& rng) {
  std::deque<Case>& planned = first_repeats_.empty() ? repeats_ : first_repeats_;
  if (planned.empty() || rng.one_in(2)) return std::nullopt;
  Case c = std::move(planned.front());
  planned.pop_front();
  if (std::ranges::any_of(known, [&](const Cause& k) { return k.may_trigger(c); }))
    return std::nullopt;
  return FuzzInput{.text = dump(to_json(c)), .c = std::move(c), .is_repeat = true};
}

/// A kernel that is compiled for its sizes has a threshold at every step. The bundled ones choose
/// by options alone.
bool Fuzzer::seeks_thresholds() const {
  return job_->subject().is_users && job_->evaluator().stopwatch().compiling_seconds() == 0;
}

std::optional<FuzzInput> Fuzzer::from_thresholds(Rng& rng) {
  if (!seeks_thresholds() || !rng.one_in(3)) return std::nullopt;
  std::optional<Case> c = thresholds_.take();
  if (!c) return std::nullopt;
  if (std::ranges::any_of(known, [&](const Cause& k) { return k.may_trigger(*c); })) {
    thresholds_.record({});
    return std::nullopt;
  }
  if (job_->target().needs_integers) c->recipe = Recipe::integers;
  return FuzzInput{.text = dump(to_json(*c)), .c = std::move(c), .is_probe = true};
}

/// Cases are made, and their references run, on other cores while the GPU checks earlier ones.
void Fuzzer::generate_ahead(std::string_view parent, std::string_view other, Rng rng) {
  constexpr std::size_t depth = 128;
  while (ahead_->size() < depth) {
    // The pace learns what a large case costs only once it has run, so few are queued at a time.
    const Pace pace = present_pace();
    const bool may_be_large = pace.large_case_is_due() && large_inputs_.size() < pace.most_queued();
    if (may_be_large) large_inputs_.push_back(inputs_ + ahead_->size());
    ahead_->submit(std::packaged_task<FuzzInput()>(
        [this, may_be_large, parent = std::string(parent), other = std::string(other),
         seed = rng.next(), lessons = lessons(may_be_large ? pace_ : pace_.for_small_cases())] {
          FuzzInput input{"\n"};
          try {
            input = may_be_large ? maker_.make_large(parent, other, lessons, Rng(seed))
                                 : maker_.make(parent, other, lessons, Rng(seed));
            const Evaluator& evaluator = job_->evaluator();
            if (input.c)
              input.calls = prepare(*input.c, evaluator.device_bytes(), evaluator.leniency());
          } catch (const TooLarge&) {
            input.calls.clear();  // The evaluator will meet it again, and skip the case.
          } catch (const Error&) {
            if (!input.c) throw;  // Otherwise the evaluator meets it too, and names the case.
          }
          input.may_be_large = may_be_large;
          return input;
        }));
  }
}

/// A case that was made a while ago may need a kernel for which there is now no time, or no core.
FuzzInput Fuzzer::within_compiling_limits(FuzzInput input) {
  constexpr int most_dropped = 32;
  const bool has_core = postponed_.has_idle_core();
  const bool fits = !is_timed_ || !input.c || (has_core && !ahead_) ||
                    (has_core ? compilations_.affords(*input.c) : compilations_.is_ready(*input.c));
  if (!fits && ++dropped_ < most_dropped) return {"\n"};
  dropped_ = 0;
  waits_ = !fits && !has_core;
  return waits_ ? postponed_.take_oldest() : std::move(input);
}

FuzzInput Fuzzer::next_input(std::string_view parent, std::string_view other, bool may_be_large,
                             Rng& rng) {
  if (!seeds.empty()) {
    FuzzInput seed{.text = std::move(seeds.front()), .is_seed = true};
    seeds.pop_front();
    return seed;
  }
  std::optional<FuzzInput> owed = postponed_.take_ready();
  if (!owed) owed = from_agenda(rng);
  if (!owed) owed = from_thresholds(rng);
  if (!owed) owed = from_repeats(rng);
  if (owed) {
    for (std::int64_t& number : large_inputs_) ++number;
    return std::move(*owed);
  }
  FuzzInput input;
  if (ahead_) {
    generate_ahead(parent, other, rng);
    input = ahead_->take();
    if (input.may_be_large) large_inputs_.pop_front();
  } else {
    const bool grows = may_be_large && rng.one_in(2);
    input = maker_.make(parent, other, lessons(present_pace()), rng,
                        grows ? frontier_.take() : std::nullopt);
    input.may_be_large = may_be_large;
  }
  return within_compiling_limits(std::move(input));
}

std::size_t Fuzzer::mutate(std::string_view parent, std::string_view other, std::span<char> to,
                           Rng rng) {
  const bool may_be_large = ahead_ ? !large_inputs_.empty() && large_inputs_.front() == inputs_
                                   : present_pace().large_case_is_due();
  // Finish the small cases first: a large case's reference takes long, and would delay their
  // verdicts.
  if (may_be_large) pending.judge_all();
  Stopwatch& stopwatch = job_->evaluator().stopwatch();
  stopwatch.turn_to(Activity::generating);
  last_ = next_input(parent, other, may_be_large, rng);
  ++inputs_;
  stopwatch.turn_to(Activity::feedback);
  if (last_.text.size() > to.size()) last_ = {"\n"};
  return last_.text.copy(to.data(), to.size());
}

/// Tells all that steers the generator how a case went.
void Fuzzer::account_for(const PendingCase& started, const FuzzInput& input, double compiling) {
  const auto& [c, verdict, trace, is_seed, is_postponed] = started;
  const bool large = trace.is_large();
  double estimate = trace.emulated_seconds;
  for (const PreparedCall& call : trace.calls) {
    // A budget runs the reference several times, and that is most of what a large case costs.
    const int runs = large && call.plan.is_approximate() ? 1 + Leniency::few_runs : 1;
    estimate += runs * pace_.seconds(call.plan);
  }
  small_cases_ += !large;
  // Such a case may take long to compile, so a short run does without.
  constexpr std::int64_t before_longest = 256;
  if (!large && small_cases_ == before_longest) {
    for (auto& [slot, longest] : with_longest_sizes(c)) {
      plan_repeats(with_hostile_data(longest));
      plan_repeats({std::move(longest)});
    }
  }
  bool has_new_kernel = false;
  Thresholds::Kernels launched;
  for (const Launch& launch : trace.launches) {
    if (std::ranges::count(launched, launch.kernel) == 0) launched.push_back(launch.kernel);
    estimate += pace_.launch_seconds(1.0 * launch.grid.x * launch.grid.y * launch.grid.z);
    if (!large && verdict.passed()) has_new_kernel |= kernels_.insert(launch.kernel).second;
  }
  const double now = seconds_now(), measured = now - std::exchange(paced_until_, now);
  compilations_.record(c, measured, compiling);
  pace_.spent(is_timed_ ? measured - (large ? 0 : compiling) : estimate, large);
  if (large) pace_.learn(trace.calls.back().plan, verdict.status == Status::skipped);
  if (!large && verdict.status == Status::passed) frontier_.consider(c, trace.calls.back().plan);
  if (op_->has_bounds && verdict.passed()) {
    const auto is_spoilt = [](const PreparedTensor& tensor) {
      return 2 * tensor.ill_posed > tensor.bounded;
    };
    ill_posed_[static_cast<std::size_t>(c.recipe)] +=
        std::ranges::any_of(trace.calls.back().tensors, is_spoilt) ? 1 : -1;
  }
  if (input.is_probe) thresholds_.record(launched);
  if (has_new_kernel && !input.is_probe && seeks_thresholds()) thresholds_.add(c);
  if (has_new_kernel) agenda_.add(c, trace.calls.back().plan);
  if ((has_new_kernel || trace.took_new_edge) && !is_seed && !input.is_repeat && !input.is_probe)
    plan_repeats(with_hostile_data(c));
  if (input.is_grown && verdict.status != Status::skipped) frontier_.charge(estimate);
  if (job_->target().may_refuse && c.calls.size() == 1 && verdict.status != Status::skipped)
    refusals.record(
        c.calls.front().params,
        verdict.checked() ? "" : omission_key({verdict.status, verdict.limit, 1, verdict.reason}));
}

bool Fuzzer::test(std::string_view text) {
  FuzzInput input = text == last_.text ? std::exchange(last_, {}) : FuzzInput{};
  std::optional<Case> c = input.c ? std::move(input.c) : maker_.parse(text, on_invalid);
  if (!c) {
    note_empty_input();
    return is_blank(text);
  }
  if (record.is_open()) record << dump(to_json(*c)) + '\n' << std::flush;
  const double compiled_before = job_->evaluator().stopwatch().compiling_seconds();
  // Seeds, large cases and those near a known bug are the likeliest to fail. Their verdicts are
  // waited for, since libFuzzer must not keep a failing case in its corpus.
  // Bounds and checks are waited for as well, since their verdicts may take further runs.
  const bool alone = input.is_seed || input.may_be_large || op_->has_bounds || op_->check ||
                     std::ranges::any_of(known, [&](const Cause& k) { return k.may_trigger(*c); });
  Launcher& launcher = job_->launcher();
  launcher.may_postpone =
      !std::exchange(waits_, false) && !input.is_seed && postponed_.would_take(input);
  PendingCase& started =
      pending.launch(text, {std::move(*c), {}, {}, input.is_seed}, std::move(input.calls),
                     given_left > 0 ? Effort::shrinking : effort, alone);
  const Verdict& verdict = started.verdict;
  const Trace& trace = started.trace;

  const double compiling = job_->evaluator().stopwatch().compiling_seconds() - compiled_before;

  const std::optional<pid_t> builder = std::exchange(launcher.builder, std::nullopt);
  if (builder && !verdict.failed()) {
    const double now = seconds_now();
    compilations_.spend(now - std::exchange(paced_until_, now), compiling);
    input.text = text;
    input.c = started.c;
    input.calls.clear();
    postponed_.add(std::move(input), *builder);
    started.is_postponed = true;
    pending.judge_all();
    note_empty_input();
    return false;
  }
  const bool large = trace.is_large();
  account_for(started, input, compiling);
  note_features(started.c, trace, verdict.status);

  // Large cases are grown from small ones when their time comes; kept, they would be rerun often.
  const bool may_be_kept = !large && verdict.is_right();
  large ? pending.judge_all() : pending.judge_if_due();
  return may_be_kept;
}

}  // namespace wavefuzz

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* a, std::size_t a_size,
                                                 const std::uint8_t* b, std::size_t b_size,
                                                 std::uint8_t* to, std::size_t room,
                                                 unsigned seed) {
  using namespace wavefuzz;
  return guarded([&] {
    return running->mutate(text_of(a, a_size), text_of(b, b_size),
                           {reinterpret_cast<char*>(to), room}, Rng(seed));
  });
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return LLVMFuzzerCustomCrossOver(data, size, nullptr, 0, data, room, seed);
}
