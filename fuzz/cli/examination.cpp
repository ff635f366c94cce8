#include "fuzz/cli/examination.hpp"

#include <algorithm>
#include <sstream>

#include "fuzz/campaign/evaluate.hpp"
#include "fuzz/campaign/python_target.hpp"
#include "fuzz/campaign/scratch.hpp"
#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

constexpr double most_probe_seconds = 60;

/// Each is a process of its own, since one of them faults on purpose.
Finished run_probe(const Seat& seat, const char* probe) {
  Command command = worker_command(seat);
  command.words = {library_folder(seat.platform) / "doctor", probe};
  command.environment["HIPEMU_CHECKS"] = "bounds";  // A probe reads an inactive lane on purpose.
  return run_command(command, most_probe_seconds);
}

/// As fuzz_<operator> does, without the minutes that triage could take.
Finished fuzz_briefly(const Seat& seat, const BuiltTarget& target, int cases) {
  const Scratch scratch;
  Command command = worker_command(seat);
  command.words.insert(command.words.end(),
                       {"-seed=1", "-verbosity=0", fmt::format("-runs={}", cases),
                        fmt::format("-artifact_prefix={}/", scratch.path().string())});
  command.environment["WAVEFUZZ_PLAIN_JOB"] = dump(target.subject());
  return run_command(command, 5 * most_probe_seconds);
}

std::string ending_of(const Finished& finished) {
  constexpr std::size_t most = 1500;
  const std::string& said = finished.output;
  return finished.timed_out ? "it did not end"
                            : said.substr(said.size() - std::min(said.size(), most));
}

}  // namespace

Examination::Examination(const Options& options, Platform platform) : options_(&options) {
  const auto defect = std::ranges::find(bundled_targets(), true, &Bundled::is_for_doctor);
  if (defect == bundled_targets().end())
    throw machine_error("no bundled defect is marked for doctor");
  build(platform, {"doctor"});
  const std::vector<BuiltTarget> both =
      build_targets({defect->operator_name, defect->name}, platform);
  correct_ = both.at(0);
  defect_ = both.at(1);
}

std::string Examination::name_of(const Seat& seat) {
  return seat.gpu < 0 ? "emulator" : fmt::format("gpu:{}", seat.gpu);
}

void Examination::record(const std::string& where, const std::string& status,
                         const std::string& text) {
  say(*options_, fmt::format("{:<9}{:<9}{}\n", where, status, printable(text)));
  checks_.push_back({{"where", where}, {"status", status}, {"check", text}});
}

std::size_t Examination::count(std::string_view status, std::string_view where) const {
  return std::ranges::count_if(checks_, [&](const Json& check) {
    return check.value("status", "") == status &&
           (where.empty() || check.value("where", "") == where);
  });
}

void Examination::run_checks(const Seat& seat, const char* probe, const char* otherwise) {
  const Finished finished = run_probe(seat, probe);
  std::istringstream lines(finished.output);
  for (std::string line; std::getline(lines, line);) {
    const std::string status = line.substr(0, line.find(' '));
    const bool is_result =
        status.size() < line.size() && (status == "ok" || status == "note" || status == "skipped" ||
                                        status == "DIFFERS" || status == "FAILED");
    record(name_of(seat), is_result ? status : "note",
           is_result ? line.substr(status.size() + 1) : line);
  }
  if (finished.exit_code != 0) {
    record(name_of(seat), otherwise,
           fmt::format("the {} probe {}", probe, finished.timed_out ? "did not end" : "failed"));
  }
}

void Examination::probe(const Seat& seat) {
  const std::string where = name_of(seat);
  run_checks(seat, "memory", "FAILED");
  run_checks(seat, "arithmetic", "FAILED");
  if (!is_fit(seat)) return;  // A deliberate fault would do a broken GPU no good.
  run_checks(seat, "assumptions", "DIFFERS");

  const Finished guard = run_probe(seat, "guard");
  if (guard.output.find("armed") == std::string::npos) {
    record(where, "skipped", "a read past a guarded buffer: none could be mapped and read");
  } else if (guard.timed_out) {
    record(where, "FAILED", "a read past a guarded buffer hangs");
  } else if (guard.exit_code == 0) {
    record(where, "note",
           "guard pages do not fault here; canaries will catch stray writes, but not stray reads");
  } else {
    record(where, "ok", "a read past a guarded buffer faults");
  }
  if (run_probe(seat, "memory").exit_code != 0)
    record(where, "FAILED", "the device no longer answers a new process");
}

void Examination::start_python(const Seat& seat) {
  const std::string python = python_interpreter();
  const char* const has_torch =
      "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is None)";
  if (run_command({{python, "-c", has_torch}}, most_probe_seconds).exit_code != 0) {
    return record("python", "skipped",
                  fmt::format("{} has no PyTorch; WAVEFUZZ_PYTHON names another", python));
  }
  try {
    const std::vector<BuiltTarget> targets =
        python_targets(source_folder() / "fuzz/doctor/python_check.py", seat.platform);
    record("python", "ok", "a worker starts: " + targets.front().python.value("toolchain", ""));
    const Json c = Json::parse(R"({"format": 1, "operator": "negate", "calls": [{"n": 33}]})");
    for (const BuiltTarget& target : targets) {
      // On the emulator, PyTorch's own operators run on the host.
      if (seat.platform == Platform::emulator && target.symbol == "pytorch_kernel") continue;
      const Verdict verdict = replay_one(seat, target, c, Effort::replaying);
      const bool passed = verdict.status == Status::passed;
      record("python", passed ? "ok" : "WARNING",
             fmt::format("{} {} on {}{}", target.symbol, passed ? "passes a case" : "does not pass",
                         name_of(seat),
                         passed ? "" : ": " + verdict.reason + verdict.failure.message));
    }
  } catch (const Error& error) {
    record("python", "WARNING", error.what());
  }
}

void Examination::find_defect(const Seat& seat) {
  constexpr int cases_for_correct = 100, cases_for_defect = 5000;
  const std::string where = name_of(seat);
  if (const Finished ran = fuzz_briefly(seat, correct_, cases_for_correct); ran.exit_code != 0) {
    // The bundled kernels make the emulator's assumptions too.
    return record(where, count("DIFFERS", where) > 0 ? "DIFFERS" : "FAILED",
                  fmt::format("the correct {} does not pass: {}", correct_.name, ending_of(ran)));
  }
  record(where, "ok", fmt::format("fuzzing finds nothing in the correct {}", correct_.name));
  const Finished ran = fuzz_briefly(seat, defect_, cases_for_defect);
  if (ran.output.find(defect_.name + ": mismatch") != std::string::npos) {
    return record(where, "ok", fmt::format("fuzzing finds the defect {}", defect_.name));
  }
  record(where, count("DIFFERS", where) > 0 ? "DIFFERS" : "FAILED",
         fmt::format("fuzzing misses the defect {}: {}", defect_.name, ending_of(ran)));
}

}  // namespace wavefuzz
