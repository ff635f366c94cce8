// The worker's side of one turn of a campaign.
#include <algorithm>
#include <ctime>

#include "fuzz/base/files.hpp"
#include "fuzz/worker/libfuzzer_hooks.hpp"
#include "fuzz/worker/reach.hpp"

namespace wavefuzz {
namespace {

double clock_seconds(bool cpu_time) {
  timespec now{};
  clock_gettime(cpu_time ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// Shortest first, so that libFuzzer keeps the shortest case with each feature.
std::vector<std::string> read_corpus(const Fuzz& request, const OperatorSpec& op) {
  std::vector<std::string> seeds;
  std::string listing;
  for (const fs::path& path : list_directory(request.corpus)) {
    try {
      std::string text = read_text(path, max_generated_bytes);
      about(path, [&] { return case_from_json(parse_json(text), op); });
      seeds.push_back(std::move(text));
      listing += path.filename().string() + '\n';
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      if (fs::exists(path)) emit(event::Damaged{path, error.what()});
    }
  }
  write_file(request.listing, listing, false);
  std::ranges::sort(seeds, {},
                    [](const std::string& s) { return std::pair(s.size(), std::string_view(s)); });
  return seeds;
}

bool compares_rounding(const PreparedCall& call) {
  return std::ranges::any_of(call.tensors, [](const PreparedTensor& t) {
    return t.after && t.contract.kind == Contract::ordered &&
           t.contract.format.kind != Format::integer;
  });
}

/// Reports each verdict, and ends the process when the turn is over. The user's own cases come
/// first, and are all run whatever the time; then the corpus; then new cases.
class Reporter {
 public:
  Reporter(Job& job, const Fuzz& request, Fuzzer& fuzzer, bool has_corpus)
      : job_(&job),
        request_(&request),
        fuzzer_(&fuzzer),
        cases_left_(request.cases),
        loading_(has_corpus),
        tested_(job.op()),
        edges_(job.launcher().compiles_as_it_goes() ? std::vector<EdgeCounter>{}
                                                    : job.evaluator().edge_counters()) {
    fuzzer.pending.limit = std::min(request.in_flight, cases_left_);
    if (request.is_first) {
      for (OutOfReach& boundary : boundaries_out_of_reach(job.op(), job.pace()))
        thoroughness_.add_out_of_reach(std::move(boundary));
    }
    start_ = clock_seconds(request.counts_cpu_time);
  }

  void report(const PendingCase& started) {
    const Verdict& verdict = started.verdict;
    const double elapsed = clock_seconds(request_->counts_cpu_time) - start_;
    std::size_t& given_left = fuzzer_->given_left;
    const bool is_given = given_left > 0, is_from_corpus = started.is_seed && !is_given;
    record(started, is_from_corpus);
    fuzzer_->pending.limit = std::min(fuzzer_->pending.limit, cases_left_);
    if (is_given && !verdict.failed()) report_given(request_->given.size() - given_left, started);
    given_left -= is_given;
    // A corpus too slow to load in a tenth of a long turn is only sampled, and then not pruned.
    const double patience = std::max(request_->seconds / 10, std::min(request_->seconds / 2, 2.0));
    if (started.is_seed && given_left == 0 && elapsed > patience) {
      fuzzer_->seeds.clear();
      loading_ = false;
    }
    if (!started.is_seed && std::exchange(loading_, false)) emit(event::Loaded{});

    const bool is_stopped = verdict.failed() && !survives(started.c, verdict);
    const bool ends = is_stopped || (!is_from_corpus && given_left == 0 && is_spent(elapsed));
    // News comes often at first, since all that is untold is lost if the target kills the worker.
    if (ends || elapsed >= next_news_ || std::has_single_bit(++reported_)) {
      tell_news();
      next_news_ = elapsed + 1;
    }
    if (!ends) return;
    emit_result(Fuzz::Result{elapsed, compared_rounding_, is_hopeless()});
    leave();
  }

  /// There is no result, so the supervisor asks which case it was, and whether that is known.
  [[noreturn]] void report_lost(const Failure& fault) {
    job_->journal().count({.failed = 1});
    tell_news();
    emit(event::Failed{failing(fault)});
    leave();
  }

 private:
  void record(const PendingCase& started, bool is_from_corpus) {
    const auto& [c, verdict, trace, is_seed, is_postponed] = started;
    if (!is_from_corpus || verdict.failed()) {
      Counts counts{.huge = verdict.checked() && trace.is_huge()};
      counts.add(verdict.status);
      job_->journal().count(counts);
      cases_left_ -= std::min(cases_left_, counts.cases());
      if (!verdict.checked()) record_omission(started);
    }
    if (verdict.passed()) record_pass(trace);
    if (verdict.status != Status::skipped) edges_.record();
    Timing& spent = timing_[is_from_corpus ? "corpus" : trace.is_large() ? "large" : "small"];
    spent.checked += verdict.checked();
    job_->evaluator().stopwatch().lap(spent);
  }

  static void report_given(std::size_t index, const PendingCase& started) {
    Verdict verdict = started.verdict;
    for (const Evidence& e : started.trace.evidence) {
      const Worth best = e.call->worth();
      if (!verdict.passed() || e.declined || best == Worth::empty) continue;
      if (best == Worth::loose) verdict.reason = "zeros would have met the bound";
      if (!e.used_device && e.call->changes_something())
        verdict.reason = "it launched no device code";
    }
    if (verdict.status != Status::passed || !verdict.reason.empty())
      emit(event::GivenUnchecked{index, verdict});
  }

  void record_pass(const Trace& trace) {
    for (const Evidence& e : trace.evidence) {
      if (e.run != 0 || e.declined) continue;
      tested_.record(e.call->plan.full);
      tested_.record_errors(e);
      thoroughness_.add_pass(*e.call, e.used_device);
      compared_rounding_ = compared_rounding_ || compares_rounding(*e.call);
      has_used_device_ = has_used_device_ || e.used_device;
    }
  }

  void record_omission(const PendingCase& started) {
    const Verdict& verdict = started.verdict;
    thoroughness_.add_omission(started.c, verdict);
    if (verdict.limit == Limit::target_memory && !started.trace.evidence.empty())
      thoroughness_.add_unchecked(started.trace.evidence.back().call->plan.full);
    for (const Evidence& e : started.trace.evidence) {
      if (e.declined && !e.call->plan.full.refusal_is_right && !job_->target().may_refuse)
        thoroughness_.add_unchecked(e.call->plan.full);
    }
  }

  /// Reports a failure. The turn goes on only after a known one that has left the device usable.
  bool survives(const Case& c, const Verdict& verdict) const {
    const std::size_t cause = find_cause(fuzzer_->known, c, verdict.failure);
    const bool is_known = cause < fuzzer_->known.size();
    is_known ? emit(event::Hit{cause}) : emit(event::Failed{verdict});
    return is_known && verdict.failure.kind != FailureKind::fault;
  }

  /// Every case is being skipped, or is passing without the device.
  bool is_hopeless() const {
    constexpr std::uint64_t enough = 500;
    const Counts n = job_->journal().counts();
    return (n.skipped >= enough && n.cases() == 0) || (n.passes() >= enough && !has_used_device_);
  }

  /// However slow the machine, a turn tries to check something before its time is up.
  bool is_spent(double elapsed) const {
    constexpr double most_overtime = 3;
    const Counts n = job_->journal().counts();
    const bool has_tried = n.cases() > n.declined || n.declined + n.skipped >= 32;
    const double overtime = n.passes() < request_->least_passes ? most_overtime : 0;
    return (elapsed >= request_->seconds + overtime && has_tried) || cases_left_ == 0 ||
           is_hopeless();
  }

  void tell_news() {
    event::News news{tested_.take(), std::exchange(thoroughness_, {})};
    for (auto& [key, omission] : news.thoroughness.omissions)
      omission.condition = fuzzer_->refusals.condition_of(key);
    news.tested.edges = edges_.edges();
    news.tested.timing = std::exchange(timing_, {});
    emit(std::move(news));
  }

  Job* job_;
  const Fuzz* request_;
  Fuzzer* fuzzer_;
  double start_ = 0, next_news_ = 1;
  std::uint64_t cases_left_, reported_ = 0;
  bool loading_;
  bool compared_rounding_ = false, has_used_device_ = false;
  TestedRecorder tested_;
  Thoroughness thoroughness_;
  EdgeRecorder edges_;
  std::map<std::string, Timing> timing_;
};

}  // namespace

Fuzz::Result answer(Job& job, const Fuzz& request) {
  const std::vector<std::string> corpus = read_corpus(request, job.op());
  Fuzzer fuzzer(job, request.spare_cores, request.is_timed());
  fuzzer.known = request.known;
  if (!request.record.empty()) {
    fuzzer.record.open(request.record, std::ios::app);
    if (!fuzzer.record) throw machine_error("cannot write {}", request.record);
    fuzzer.record.exceptions(std::ios::badbit);
  }
  fuzzer.given_left = request.given.size();
  for (const std::string& text : request.given) {
    Json c = parse_json(text);
    if (job.target().needs_integers) c["data"] = "integers";
    fuzzer.seeds.push_back(dump(c));
  }
  if (const auto examples = examples_of(job.op()); request.is_first && !examples.empty()) {
    for (const Case& example : examples) fuzzer.seeds.push_back(dump(to_json(example)));
    fuzzer.plan_around(examples.front());
  }
  fuzzer.seeds.insert(fuzzer.seeds.end(), corpus.begin(), corpus.end());
  Reporter reporter(job, request, fuzzer, !corpus.empty());
  fuzzer.pending.on_verdict = std::bind_front(&Reporter::report, &reporter);
  fuzzer.pending.on_lost = std::bind_front(&Reporter::report_lost, &reporter);

  // The supervisor watches for signals and stalls itself.
  fuzzer.run({"wavefuzz-worker", fmt::format("-seed={}", request.seed), "-reload=0", "-timeout=0",
              "-report_slow_units=1000000", "-handle_segv=0", "-handle_bus=0", "-handle_abrt=0",
              "-handle_ill=0", "-handle_fpe=0", "-handle_int=0", "-handle_term=0", "-handle_xfsz=0",
              "-handle_usr1=0", "-handle_usr2=0", "-exact_artifact_path=/dev/null",
              request.new_corpus});
}

}  // namespace wavefuzz
