// The two ways to fuzz: a slice of a campaign, and plain libFuzzer.
#include <algorithm>
#include <cstdlib>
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

Counts counts_of(const Verdict& verdict, const Trace& trace) {
  Counts counts{.huge = verdict.checked() && trace.is_huge()};
  counts.add(verdict.status);
  return counts;
}

/// Past the end if none explains it.
std::size_t find_cause(const std::vector<Cause>& known, const Case& c, const Failure& failure) {
  const auto explains = [&](const Cause& cause) { return cause.explains(c, failure); };
  return std::ranges::find_if(known, explains) - known.begin();
}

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
  // The user's own cases go first, and are all run whatever the time.
  std::size_t given = request["given"].size();
  for (Json c : request["given"]) {
    c = parse_json(c.get<std::string>());
    if (job.target().needs_integers) c["data"] = "integers";
    fuzzer.seeds.push_front(dump(c));
  }

  const bool cpu_time = request.value("cpu_time", false);
  const double start = clock_seconds(cpu_time);
  const double seconds = request["seconds"];
  double next_report = 1;
  std::uint64_t cases_left = request["cases"];
  bool loading = !seeds.empty();
  TestedRecorder tested(job.op());
  // A Python target compiles its kernels as it goes, so there is no total to cover.
  EdgeRecorder edges(job.target().is_python ? std::vector<EdgeCounter>{}
                                            : job.evaluator().edge_counters());
  std::map<std::string, Timing> timing;

  fuzzer.on_verdict = [&](const Case& c, const Verdict& verdict, bool is_seed) {
    const Trace& trace = job.evaluator().trace();
    const double elapsed = clock_seconds(cpu_time) - start;
    const bool is_given = given > 0;
    given -= is_given;
    if (!is_seed || is_given || verdict.failed()) {
      job.journal().count(counts_of(verdict, trace));
      cases_left -= cases_left > 0 && verdict.status != Status::skipped;
    }
    if (verdict.status == Status::passed || verdict.status == Status::partial) {
      for (const PreparedCall& call : trace.calls) tested.record(call.plan.full);
    }
    if (verdict.status != Status::skipped) edges.record();
    if (is_given && verdict.status == Status::skipped)
      emit("skipped", {{"case", to_json(c)}, {"reason", verdict.reason}});
    Timing& spent = timing[is_seed && !is_given ? "corpus" : trace.is_large() ? "large" : "small"];
    spent.checked += verdict.checked();
    job.evaluator().stopwatch().lap(spent);

    // A corpus too slow to load in half a slice is only sampled, and then not pruned.
    if (is_seed && given == 0 && elapsed > seconds / 2) {
      fuzzer.seeds.clear();
      loading = false;
    }
    if (!is_seed && std::exchange(loading, false)) emit("loaded", {});

    // However slow the machine, a turn tries to check something before its time is up.
    const Counts n = job.journal().counts();
    const bool has_tried = n.cases() > n.declined || n.declined + n.skipped >= 32;
    bool ends = given == 0 && ((elapsed >= seconds && has_tried) || cases_left == 0) &&
                (!is_seed || is_given);
    if (verdict.failed()) {
      const std::size_t cause = find_cause(fuzzer.known, c, verdict.failure);
      const bool is_known = cause < fuzzer.known.size();
      emit(is_known ? "hit" : "failure", is_known ? Json{{"known", cause}} : Json(verdict));
      ends = ends || !is_known || verdict.failure.kind == "fault";
    }
    if (ends || elapsed >= next_report) {
      Tested news = tested.take();
      news.edges = edges.edges();
      news.timing = std::exchange(timing, {});
      emit("tested", news);
      next_report = elapsed + 1;
    }
    if (ends) {
      emit("result", {{"seconds", elapsed}});
      leave();
    }
  };
  // The supervisor watches for signals and stalls itself.
  fuzzer.run({"wavefuzz-worker", fmt::format("-seed={}", request["seed"].get<unsigned>()),
              "-reload=0", "-timeout=0", "-report_slow_units=1000000", "-handle_segv=0",
              "-handle_bus=0", "-handle_abrt=0", "-handle_ill=0", "-handle_fpe=0", "-handle_int=0",
              "-handle_term=0", "-handle_xfsz=0", "-handle_usr1=0", "-handle_usr2=0",
              "-exact_artifact_path=/dev/null", request["new_corpus"]});
}

void fuzz_plainly(Job& job, int argc, char** argv) {
  std::vector<std::string> arguments(argv, argv + argc);
  const bool replays =
      std::any_of(arguments.begin() + 1, arguments.end(), [&](const fs::path& path) {
        if (!fs::is_regular_file(path)) return false;
        const Json json = read_json(path);
        about(path, [&] { return case_from_json(json, job.op()); });
        return true;
      });
  Fuzzer fuzzer(job);
  if (replays) fuzzer.effort = Effort::replaying;
  fuzzer.on_invalid = [](const Error& error) {
    fmt::print(stderr, "wavefuzz: ignoring an input: {}\n", printable(error.what()));
  };
  fuzzer.on_verdict = [&](const Case& c, const Verdict& verdict, bool) {
    if (replays && verdict.status == Status::skipped)
      throw machine_error("skipped: {}", verdict.reason);
    if (!verdict.failed()) return;
    const std::string name = job.request()["name"];
    fmt::print(stderr, "\n{}: {}\n{}  next      wavefuzz minimize ARTIFACT --target {}\n\n", name,
               verdict.failure.kind, describe(verdict.failure, to_json(c)), name);
    std::abort();  // libFuzzer saves the input.
  };
  fuzzer.run(std::move(arguments));
}

}  // namespace wavefuzz
