#include "fuzz/campaign/repro.hpp"

#include <algorithm>

#include "fuzz/campaign/compiler.hpp"
#include "fuzz/campaign/python_target.hpp"
#include "fuzz/campaign/repro_source.hpp"
#include "fuzz/campaign/scratch.hpp"
#include "fuzz/campaign/source_text.hpp"
#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

Command compiler_line(std::vector<std::string> start, const std::vector<std::string>& arguments) {
  start.insert(start.end(), arguments.begin(), arguments.end());
  return {std::move(start)};
}

std::string first_lines(const std::string& text) {
  const std::string start = text.substr(0, 600);
  return start.substr(0, start.find_last_not_of('\n') + 1);
}

Reproducer verify(const Seat& seat, const BuiltTarget& target, const std::string& source,
                  const Verdict& verdict) {
  if (!verdict.failed()) return without_failure(verdict);
  if (verdict.failure.kind == "hang" && seat.platform != Platform::emulator) {
    return {false, "it would hang the GPU"};
  }
  const Scratch scratch(seat.scratch);
  write_file(scratch.path() / "repro.hip", source, false);
  std::vector<std::string> arguments = build_arguments(target);
  for (std::string& word : arguments) {
    if (word == "repro.hip" || word == "repro") word = scratch.path() / word;
  }
  Command compiler = compile_command(seat.platform, arguments);
  compiler.environment["TMPDIR"] = scratch.path();
  const Finished built = run_command(compiler, std::max(seat.compile_seconds, 600.0));
  if (built.exit_code != 0) return {false, "it does not build: " + first_lines(built.output)};

  Command run = worker_command(seat);
  run.words = {scratch.path() / "repro"};
  const Finished ran = run_command(run, 10 * seat.hang_seconds);
  std::string said = first_lines(ran.output);
  for (std::size_t at = 0; (at = said.find(scratch.path().native())) != std::string::npos;) {
    said.erase(at, scratch.path().native().size() + 1);
  }
  if (ran.timed_out) return {verdict.failure.kind == "hang", "it did not end"};
  if (ran.exit_code == 0) return {false, "it passes on its own"};
  // Any other end must be one that the finding had too.
  const bool died_alike =
      ran.exit_code != 2 && (is_fatal(verdict.failure.kind) || verdict.failure.kind == "exception");
  return {(ran.exit_code == 1 && said.find("BUG: ") != std::string::npos) || died_alike, said};
}

}  // namespace

Reproducer without_failure(const Verdict& verdict) {
  if (verdict.checked()) return {false, "the case does not fail on this target"};
  const char* const what =
      verdict.status == Status::declined ? "this target declines the case" : "the case was skipped";
  return {false, fmt::format("{}: {}", what, verdict.reason)};
}

fs::path reproducer_file(const fs::path& folder) {
  return folder / (fs::exists(folder / "test_repro.py") ? "test_repro.py" : "repro.hip");
}

std::string reproducer_command(const fs::path& file, const Reproducer& reproducer) {
  if (file.extension() == ".py") return Command{{"pytest", file}}.text();
  Command command{reproducer.build};
  if (command.words.empty()) command.words = {"hipcc", "-O2", "repro.hip", "-o", "repro"};
  std::ranges::replace(command.words, std::string("repro.hip"), file.string());
  return command.text() + " && ./repro";
}

Reproducer write_reproducer(const Seat& seat, const std::string& device, const BuiltTarget& target,
                            const Json& c, const Verdict& verdict, const fs::path& folder) {
  make_directories(folder);
  if (target.is_python()) return write_python_test(seat, device, target, c, verdict, folder);
  const std::string source = repro_source(seat, target, {c, verdict.failure});
  Reproducer reproducer = verify(seat, target, source, verdict);
  const Command hipcc = compiler_line({"hipcc"}, build_arguments(target));
  const char* where = seat.platform == Platform::emulator ? "emulator" : "gpu";
  const Command ours =
      compiler_line({"wavefuzz", "cc", "--device", where}, build_arguments(target));
  reproducer.build = (seat.platform == Platform::amd ? hipcc : ours).words;
  const std::string name = target.user_file.empty() ? target.name : target.symbol;
  const std::string header = fmt::format(
      "{}{}\n{}\n\n  {} && ./repro\n{}\n"
      "Exit status: 0 if every check passes, 2 if it cannot run, and anything else on the bug.\n",
      verdict.failed() ? fmt::format("{}: {}\n", name, verdict.failure.kind) : name + "\n",
      describe(verdict.failure, c),
      reproducer.verified ? fmt::format("Seen to fail on {}.", device)
                          : "UNVERIFIED: " + reproducer.note,
      hipcc.text(),
      seat.platform == Platform::amd
          ? ""
          : fmt::format("or with no AMD GPU:\n  {} && ./repro\n", ours.text()));
  write_file(folder / "repro.hip", as_comment(header) + source);
  return reproducer;
}

}  // namespace wavefuzz
