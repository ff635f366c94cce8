// The worker's side of one turn of a campaign.
#include <algorithm>
#include <ctime>

#include "fuzz/core/files.hpp"
#include "fuzz/core/tested.hpp"
#include "fuzz/worker/fuzzer.hpp"

namespace wavefuzz {
namespace {

/// A job that measures the fuzzer counts its own CPU time, which other work does not stretch.
double clock_seconds(bool cpu_time) {
  timespec now{};
  clock_gettime(cpu_time ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// Shortest first, so that libFuzzer keeps the shortest case with each feature.
std::vector<std::string> read_seeds(Job& job) {
  std::vector<std::string> seeds;
  std::string listing;
  for (const fs::path& path : list_directory(job.request()["corpus"])) {
    try {
      std::string text = read_file(path, max_generated_bytes);
      about(path, [&] { return case_from_json(parse_json(text), job.op()); });
      seeds.push_back(std::move(text));
      listing += path.filename().string() + '\n';
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      if (fs::exists(path)) emit("damaged", {{"path", path.string()}, {"message", error.what()}});
    }
  }
  write_file(job.request()["listing"], listing, false);
  std::ranges::sort(seeds, {},
                    [](const std::string& s) { return std::pair(s.size(), std::string_view(s)); });
  return seeds;
}

/// Past the end if none explains it.
std::size_t find_cause(const std::vector<Cause>& known, const Case& c, const Failure& failure) {
  const auto explains = [&](const Cause& cause) { return cause.explains(c, failure); };
  return std::ranges::find_if(known, explains) - known.begin();
}

/// Reports each verdict, and ends the process when the turn is over. The user's own cases come
/// first, and are all run whatever the time; then the corpus; then new cases.
class Reporter {
 public:
  Reporter(Job& job, Fuzzer& fuzzer, bool has_corpus)
      : job_(&job),
        fuzzer_(&fuzzer),
        cpu_time_(job.request().value("cpu_time", false)),
        start_(clock_seconds(cpu_time_)),
        seconds_(job.request()["seconds"]),
        given_left_(job.request()["given"].size()),
        cases_left_(job.request()["cases"]),
        loading_(has_corpus),
        tested_(job.op()),
        // A Python target compiles its kernels as it goes, so there is no total to cover.
        edges_(job.target().is_python ? std::vector<EdgeCounter>{}
                                      : job.evaluator().edge_counters()) {
    fuzzer.flights.limit =
        std::min(job.request().value("in_flight", std::uint64_t{1}), cases_left_);
  }

  void report(const Flight& flight) {
    const auto& [c, verdict, trace, is_seed] = flight;
    const double elapsed = clock_seconds(cpu_time_) - start_;
    const bool is_given = given_left_ > 0, is_from_corpus = is_seed && !is_given;
    given_left_ -= is_given;
    record(verdict, trace, is_from_corpus);
    fuzzer_->flights.limit = std::min(fuzzer_->flights.limit, cases_left_);
    if (is_given && verdict.checked_share < 1)
      emit("unchecked", {{"case", to_json(c)}, {"verdict", verdict}});

    // A corpus too slow to load in half a turn is only sampled, and then not pruned.
    if (is_seed && given_left_ == 0 && elapsed > seconds_ / 2) {
      fuzzer_->seeds.clear();
      loading_ = false;
    }
    if (!is_seed && std::exchange(loading_, false)) emit("loaded", {});

    const bool is_stopped = verdict.failed() && !survives(c, verdict);
    const bool ends = is_stopped || (!is_from_corpus && is_spent(elapsed));
    if (ends || elapsed >= next_news_) {
      emit("tested", take_news());
      next_news_ = elapsed + 1;
    }
    if (!ends) return;
    emit("result", {{"seconds", elapsed}, {"ordered", ordered_}});
    leave();
  }

  /// There is no result, so the supervisor asks which case it was, and whether that is known.
  [[noreturn]] void report_lost(const Failure& fault) {
    job_->journal().count({.failed = 1});
    emit("tested", take_news());
    emit("failure", failing(fault));
    leave();
  }

 private:
  void record(const Verdict& verdict, const Trace& trace, bool is_from_corpus) {
    if (!is_from_corpus || verdict.failed()) {
      Counts counts{.huge = verdict.checked() && trace.is_huge()};
      counts.add(verdict.status);
      job_->journal().count(counts);
      cases_left_ -= std::min(cases_left_, counts.cases());
    }
    if (verdict.checked() && !verdict.failed()) {
      for (const PreparedCall& call : trace.calls) {
        tested_.record(call.plan.full);
        ordered_ = ordered_ || std::ranges::any_of(call.tensors, [](const PreparedTensor& t) {
                     return t.after && t.contract.kind == Contract::ordered &&
                            t.contract.format.kind != Format::integer;
                   });
      }
    }
    if (verdict.status != Status::skipped) edges_.record();
    Timing& spent = timing_[is_from_corpus ? "corpus" : trace.is_large() ? "large" : "small"];
    spent.checked += verdict.checked();
    job_->evaluator().stopwatch().lap(spent);
  }

  /// Reports a failure. The turn goes on only after a known one that has left the device usable.
  bool survives(const Case& c, const Verdict& verdict) const {
    const std::size_t cause = find_cause(fuzzer_->known, c, verdict.failure);
    const bool is_known = cause < fuzzer_->known.size();
    emit(is_known ? "hit" : "failure", is_known ? Json{{"known", cause}} : Json(verdict));
    return is_known && verdict.failure.kind != "fault";
  }

  /// However slow the machine, a turn tries to check something before its time is up.
  bool is_spent(double elapsed) const {
    const Counts n = job_->journal().counts();
    const bool has_tried = n.cases() > n.declined || n.declined + n.skipped >= 32;
    return given_left_ == 0 && ((elapsed >= seconds_ && has_tried) || cases_left_ == 0);
  }

  Tested take_news() {
    Tested news = tested_.take();
    news.edges = edges_.edges();
    news.timing = std::exchange(timing_, {});
    return news;
  }

  Job* job_;
  Fuzzer* fuzzer_;
  bool cpu_time_;
  double start_, seconds_, next_news_ = 1;
  std::uint64_t given_left_, cases_left_;
  bool loading_;
  bool ordered_ = false;  ///< Some floats have been compared under the ordered contract.
  TestedRecorder tested_;
  EdgeRecorder edges_;
  std::map<std::string, Timing> timing_;
};

}  // namespace

void explain_failure(Job& job) {
  const Json& request = job.request();
  const Case c = case_from_json(request["case"], job.op());
  emit("result", {{"known", find_cause(request["known"], c, request["verdict"]["failure"])}});
}

void fuzz(Job& job) {
  const Json& request = job.request();
  const auto seeds = read_seeds(job);
  Fuzzer fuzzer(job);
  fuzzer.known = request["known"].get<std::vector<Cause>>();
  fuzzer.seeds.assign(seeds.begin(), seeds.end());
  for (Json c : request["given"]) {
    c = parse_json(c.get<std::string>());
    if (job.target().needs_integers) c["data"] = "integers";
    fuzzer.seeds.push_front(dump(c));
  }
  Reporter reporter(job, fuzzer, !seeds.empty());
  fuzzer.flights.on_verdict = std::bind_front(&Reporter::report, &reporter);
  fuzzer.flights.on_lost = std::bind_front(&Reporter::report_lost, &reporter);
  // The supervisor watches for signals and stalls itself.
  fuzzer.run({"wavefuzz-worker", fmt::format("-seed={}", request["seed"].get<unsigned>()),
              "-reload=0", "-timeout=0", "-report_slow_units=1000000", "-handle_segv=0",
              "-handle_bus=0", "-handle_abrt=0", "-handle_ill=0", "-handle_fpe=0", "-handle_int=0",
              "-handle_term=0", "-handle_xfsz=0", "-handle_usr1=0", "-handle_usr2=0",
              "-exact_artifact_path=/dev/null", request["new_corpus"]});
}

}  // namespace wavefuzz
