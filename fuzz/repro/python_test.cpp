#include "fuzz/repro/python_test.hpp"

#include <algorithm>
#include <sstream>

#include "fuzz/base/scratch.hpp"
#include "fuzz/targets/python_server.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

constexpr double most_bytes_on_the_cpu = 256 << 20;

std::string as_python_comment(const std::string& text) {
  std::istringstream lines(printable(text));
  std::string comment;
  for (std::string line; std::getline(lines, line);) {
    comment += (line.empty() ? "#" : "# ") + line + '\n';
  }
  return comment;
}

/// The line of its output that shows the finding's own failure, and not merely some failure.
std::optional<std::string> line_showing(const Failure& failure, const Finished& ran) {
  std::string sign = "AssertionError: BUG: ";
  if (failure.kind == "exception") {
    const std::string first = failure.message.substr(0, failure.message.find('\n'));
    sign = first.substr(first.rfind(' ') + 1);
  } else if (failure.kind == "allocation" && failure.tensor.empty()) {
    sign = "to allocate";
  } else if (const Difference& d = failure.difference; d.count > 0 && failure.kind == "mismatch") {
    std::int64_t element = 0;
    for (std::size_t i = 0; i < d.shape.size(); ++i)
      element = element * d.shape[i] + d.coordinate[i];
    sign += fmt::format("element {} of {} ", element, failure.tensor);
  }
  const bool faults = is_fatal(failure.kind) || failure.kind == "out-of-bounds";
  std::istringstream lines(ran.output);
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](std::string_view words) { return line.find(words) != line.npos; };
    if (line.starts_with(' ')) continue;          // Source, in a traceback.
    if (has("not compiled with CUDA")) continue;  // The test lacks the GPU that its target wants.
    if (has(sign) || (faults && (has("illegal memory access") || has("device-side assert")))) {
      return line;
    }
  }
  if (faults && !ran.exit_code) return "it died of a signal";
  return std::nullopt;
}

Reproducer try_python_test(const Runner& runner, const BuiltTarget& target,
                           const WriteCase::Result& written, const Verdict& verdict) {
  const bool emulated = runner.platform == Platform::emulator;
  if (!verdict.failed()) return without_failure(verdict);
  if (verdict.failure.kind == "hang") return {false, "it would hang"};
  if (emulated && written.bytes > most_bytes_on_the_cpu) {
    return {false, "a case of this size needs a GPU"};
  }
  const Scratch scratch(runner.scratch);
  write_file(scratch.path() / "test_repro.py", written.text, false);
  Command run = worker_command(runner);
  run.words = {python_interpreter(), "-B", scratch.path() / "test_repro.py"};
  const char* path = std::getenv("PYTHONPATH");
  run.environment["PYTHONPATH"] =
      target.user_file.parent_path().string() + (path != nullptr ? std::string(":") + path : "");
  for (const std::string& name : target.code->cache_variables())
    make_directories(*(run.environment[name] = scratch.path() / name));
  if (emulated)
    run.environment["CUDA_VISIBLE_DEVICES"] = run.environment["HIP_VISIBLE_DEVICES"] = "-1";

  // Triton's interpreter compiles nothing, but runs only hundreds of programs a second.
  const double most_seconds =
      emulated ? 60 + runner.hang_seconds : 10 * runner.hang_seconds + runner.compile_seconds;
  const Finished ran = run_command(run, most_seconds);
  if (ran.timed_out) return {false, emulated ? "it is too slow without a GPU" : "it did not end"};
  if (ran.exit_code == 0) return {false, "it passes without wavefuzz's checks"};
  if (const auto line = line_showing(verdict.failure, ran)) return {true, *line};
  const std::string said = ran.output.substr(0, ran.output.find_last_not_of('\n') + 1);
  return {false, "it fails in another way: " + said.substr(said.rfind('\n') + 1, 600)};
}

}  // namespace

Reproducer write_python_test(const Runner& runner, const std::string& device,
                             const BuiltTarget& target, const Json& c, const Verdict& verdict,
                             const fs::path& folder) {
  const WriteCase::Result written = ask(runner, target, WriteCase{c, verdict.failure});
  Reproducer reproducer = try_python_test(runner, target, written, verdict);
  // Python takes the word "coding" in a file's first two lines as an order, so they are ours.
  const std::string header = fmt::format(
      "Run with: pytest test_repro.py\n\n{}: {}\n{}\n{}", target.symbol,
      verdict.failed() ? verdict.failure.kind : json_name(verdict.status),
      describe(verdict.failure, c),
      !reproducer.verified                    ? "UNVERIFIED: " + reproducer.note
      : runner.platform == Platform::emulator ? "Seen to fail on the CPU."
                                              : fmt::format("Seen to fail on {}.", device));
  write_file(folder / "test_repro.py", as_python_comment(header) + written.text);
  return reproducer;
}

}  // namespace wavefuzz
