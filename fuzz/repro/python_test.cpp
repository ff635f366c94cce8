#include "fuzz/repro/python_test.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <sstream>

#include "fuzz/base/scratch.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/python_server.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

constexpr std::string_view conftest_start =
    "# With no GPU, pytest runs test_repro.py on wavefuzz's emulator.\n";

std::string as_python_comment(const std::string& text) {
  std::istringstream lines(printable(text));
  std::string comment;
  for (std::string line; std::getline(lines, line);) {
    // Python takes the word "coding" in a file's first two lines as an order.
    for (std::size_t at = 0; (at = line.find("coding", at)) != std::string::npos;) {
      if (at += 6; line[at] == ':' || line[at] == '=') line.insert(at, " ");
    }
    comment += (line.empty() ? "#" : "# ") + line + '\n';
  }
  return comment;
}

/// How far a script came, as wavefuzz/_worker/repro/trial.py tells it.
struct Trial {
  std::string step{};  ///< "import", "test_control" or "test_bug".
  std::string way{};   ///< "passed", "check", "device", "cannot", "died", or an exception's type.
  std::string words{};
  double peak_bytes = 0;
};

bool needs_checkers(const Reproduction& r) {
  return r.runner->checking.all_checkers || r.verdict.failure.kind == FailureKind::nondeterministic;
}

Trial try_script(const Reproduction& r, const std::string& text) {
  const Runner& runner = *r.runner;
  const Scratch scratch(runner.scratch);
  write_file(scratch.path() / "test_repro.py", text, false);
  Command command = worker_command(runner);
  command.environment["WAVEFUZZ_SCRIPT"] = scratch.path() / "test_repro.py";
  if (needs_checkers(r)) command.environment["WAVEFUZZ_ALL_CHECKERS"] = "1";
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  const Pipe pipe;
  const int out = pipe.write_end.get();
  const auto child =
      r.target->code->start(command, {nothing.get(), out, out, nothing.get(), nothing.get()});

  const double deadline = seconds_now() + 10 * runner.hang_seconds + runner.compile_seconds;
  std::string output;
  while (!child->status()) {
    if (seconds_now() > deadline) return {"", "cannot", "it did not end"};
    wait_for_input({&pipe});
    pipe.drain(output);
    output.erase(0, output.size() - std::min<std::size_t>(output.size(), 1 << 20));
  }
  pipe.drain(output);

  Trial trial;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string mark, step;
    if (words >> mark >> step && mark == "wavefuzz" && step == "peak") {
      words >> trial.peak_bytes;
    } else if (mark == "wavefuzz" && (step == "import" || step.starts_with("test_"))) {
      trial = {step};
      std::getline(words >> trial.way >> std::ws, trial.words);
    } else if (!line.empty() && (trial.way.empty() || trial.way == "began")) {
      trial.words = line.substr(0, 600);
    }
  }
  if (trial.way == "began" && WIFSIGNALED(child->status().value_or(0))) trial.way = "died";
  for (std::size_t at = 0; (at = trial.words.find(scratch.path().native())) != std::string::npos;)
    trial.words.erase(at, scratch.path().native().size() + 1);
  return trial;
}

/// Whether it failed as the finding did, and not merely in some way.
bool shows(const Reproduction& r, const Trial& trial) {
  const Failure& failure = r.verdict.failure;
  if (trial.step != "test_bug") return false;
  if (failure.kind == FailureKind::exception) {
    const std::string first = failure.message.substr(0, failure.message.find('\n'));
    const std::string type = first.substr(first.rfind(' ') + 1);
    return trial.way == type || trial.way == "device" ||
           (trial.way == "check" && type == "AssertionError");
  }
  if (failure.kind == FailureKind::allocation && failure.tensor.empty())
    return trial.words.find("to allocate") != std::string::npos ||
           trial.words.find("no room") != std::string::npos;
  // AMD's runtime ends the process on a fault. Any other death may be of a corrupted heap.
  if (trial.way == "died")
    return failure.kind == FailureKind::crash ||
           trial.words.find("emory access fault") != std::string::npos;
  return trial.way == "check" || trial.way == "device";
}

/// Without guard pages a stray access may go through, and the library then objects to what it has
/// computed. The control runs the same lines, so that error is not the script's own.
bool raises_for_fault(const Reproduction& r, const Trial& trial, const std::string& text) {
  return r.verdict.failure.kind == FailureKind::fault && trial.step == "test_bug" &&
         trial.way == "RuntimeError" && text.find("def test_control") != std::string::npos;
}

std::string why_not_shown(const Trial& trial) {
  if (trial.way == "cannot") return "it cannot be run here: " + trial.words;
  if (trial.way == "passed") return "it passes without wavefuzz's checks";
  return fmt::format("{}: {} {}",
                     trial.step == "test_control" ? "its control fails" : "it fails in another way",
                     trial.way, trial.words);
}

struct Chosen {
  std::string text{};
  Reproducer reproducer{};
  double peak_bytes = 0;
};

Chosen climb(const Reproduction& r, const std::vector<Script>& scripts) {
  if (!r.verdict.failed()) return {scripts.front().text, without_failure(r.verdict)};
  if (r.verdict.failure.kind == FailureKind::hang)
    return {scripts.front().text, {false, "it would hang"}};
  // If none shows it, the first that could not be tried is the best hope, and else the first.
  std::optional<Chosen> untried, first;
  for (const Script& script : scripts) {
    // The lines that will come before it keep the numbers in its messages right.
    const std::string room = "#\n#\n";
    const std::string* text = &script.text;
    Trial trial = try_script(r, room + *text);
    if (trial.step == "test_control" && !script.alone.empty())
      trial = try_script(r, room + *(text = &script.alone));
    if (shows(r, trial) || raises_for_fault(r, trial, *text))
      return {*text,
              {true, trial.words.empty() ? "it died of a signal" : trial.words},
              trial.peak_bytes};
    std::optional<Chosen>& kept = trial.way == "cannot" ? untried : first;
    if (!kept) kept = {script.text, {false, why_not_shown(trial)}};
    if (trial.step.empty() && trial.way == "cannot")
      break;  // Each of the others would take as long.
  }
  return untried ? *untried : first.value_or(Chosen{});
}

/// A file of the user's own is left as it is.
void write_conftest(const Reproduction& r, const fs::path& file) {
  if (fs::exists(file) && !read_file(file).starts_with(conftest_start)) return;
  write_file(file, fmt::format("{}import os\nimport sys\n\nimport torch\n\n"
                               "if not torch.cuda.is_available():\n"
                               "    os.environ.setdefault(\"HIPEMU_CHIP\", \"{}\")\n"
                               "    sys.path.append({})\n    import wavefuzz\n\n"
                               "    wavefuzz.emulate({})\n",
                               conftest_start, emulated_chip(), dump(python_package().string()),
                               needs_checkers(r) ? "all_checkers=True" : ""));
}

}  // namespace

Reproducer write_python_test(const Reproduction& r, const fs::path& folder) {
  const WriteCase::Result written = ask(*r.runner, *r.target, request_for(r));
  const Chosen chosen = climb(r, written.scripts);
  const double bytes = std::max(written.bytes, chosen.peak_bytes);
  write_file(folder / "test_repro.py",
             as_python_comment(opening_words(r, chosen.reproducer, bytes)) + chosen.text);
  if (chosen.text.find("cuda") != std::string::npos) write_conftest(r, folder / "conftest.py");
  return chosen.reproducer;
}

}  // namespace wavefuzz
