#include "fuzz/repro/hip_program.hpp"

#include "fuzz/base/scratch.hpp"
#include "fuzz/repro/repro_source.hpp"
#include "fuzz/repro/source_text.hpp"
#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

constexpr std::string_view control_passes = "the control passes\n";

struct Attempt {
  std::string source{};
  std::vector<std::string> arguments{};
  Reproducer reproducer{};
  bool is_built = true;
};

Command compiler_line(std::vector<std::string> start, const std::vector<std::string>& arguments) {
  start.insert(start.end(), arguments.begin(), arguments.end());
  return {std::move(start)};
}

std::string first_lines(const std::string& text) {
  const std::string start = text.substr(0, 600);
  return start.substr(0, start.find_last_not_of('\n') + 1);
}

/// Whether a run ended by the program's own check or the device's fault, or as the finding did.
bool shows(const Failure& failure, const Finished& ran) {
  const auto said = [&](const std::string& words) {
    return ran.output.find(words) != std::string::npos;
  };
  if (ran.exit_code == 1 &&
      (said("BUG: ") || said("hipemu: " + failure.kind.word()) || said("hipemu: out-of-bounds")))
    return true;
  return ran.exit_code != 2 && (is_fatal(failure.kind) || failure.kind == FailureKind::exception);
}

Attempt try_program(const Reproduction& r, const QuotedTarget& quoted, std::string source) {
  const Runner& runner = *r.runner;
  const Failure& failure = r.verdict.failure;
  Attempt attempt{std::move(source), quoted.build_arguments()};
  const auto ending = [&](bool verified, std::string note) {
    attempt.reproducer = {verified, std::move(note)};
    return attempt;
  };
  if (!r.verdict.failed()) return ending(false, without_failure(r.verdict).note);
  if (failure.kind == FailureKind::hang && runner.platform != Platform::emulator)
    return ending(false, "it would hang the GPU");
  const Scratch scratch(runner.scratch);
  write_file(scratch.path() / "repro.hip", attempt.source, false);
  std::vector<std::string> arguments = attempt.arguments;
  for (std::string& word : arguments) {
    if (word == "repro.hip" || word == "repro") word = scratch.path() / word;
  }
  Command compiler = compile_command(runner.platform, arguments);
  compiler.environment["TMPDIR"] = scratch.path();
  const Finished built = run_command(compiler, std::max(runner.compile_seconds, 600.0));
  attempt.is_built = built.exit_code == 0;
  if (!attempt.is_built) return ending(false, "it does not build: " + first_lines(built.output));

  Command run = worker_command(runner);
  run.words = {scratch.path() / "repro"};
  run.environment["HIPEMU_CHECKS"] = runner.checking.all_checkers ? "all" : "bounds";
  Finished ran = run_command(run, 10 * runner.hang_seconds);
  if (attempt.source.find(control_passes.substr(0, control_passes.size() - 1)) !=
      std::string::npos) {
    const std::size_t at = ran.output.find(control_passes);
    if (at == std::string::npos)
      return ending(false, "its control fails: " + first_lines(ran.output));
    ran.output.erase(0, at + control_passes.size());
  }
  std::string said = first_lines(ran.output);
  for (std::size_t at = 0; (at = said.find(scratch.path().native())) != std::string::npos;)
    said.erase(at, scratch.path().native().size() + 1);
  if (ran.timed_out) return ending(failure.kind == FailureKind::hang, "it did not end");
  if (ran.exit_code == 0) return ending(false, "it passes on its own");
  return ending(shows(failure, ran), said);
}

/// Each rung costs a build, so one is tried only if the last failed in a way that it might mend.
Attempt first_that_fails(const Reproduction& r, const QuotedTarget& quoted,
                         const std::vector<Script>& scripts) {
  Attempt attempt;
  for (const Script& script : scripts) {
    if (script.needs_harness)
      return try_program(r, quoted, quoted.harness_source(script.text, r.runner->checking));
    bool prunes = true;
    attempt = try_program(r, quoted, quoted.short_source(script.text, prunes));
    if (!attempt.is_built)
      attempt = try_program(r, quoted, quoted.short_source(script.text, prunes = false));
    if (attempt.is_built && !attempt.reproducer.verified && !script.alone.empty())
      attempt = try_program(r, quoted, quoted.short_source(script.alone, prunes));
    if (attempt.reproducer.verified) break;
  }
  return attempt;
}

}  // namespace

Reproducer write_hip_program(const Reproduction& r, const fs::path& folder) {
  const QuotedTarget quoted(*r.target, r.pastes_all);
  WriteCase request = request_for(r);
  request.strings = quoted.strings();
  const WriteCase::Result written = ask(*r.runner, *r.target, request);
  Attempt attempt = first_that_fails(r, quoted, written.scripts);
  // A header that stays included may need wavefuzz's own, which only pasting takes out.
  if (!attempt.is_built && !r.pastes_all && !r.target->user_file.empty()) {
    const QuotedTarget pasted(*r.target, true);
    request.strings = pasted.strings();
    if (pasted.short_source("", false) != quoted.short_source("", false))
      attempt = first_that_fails(r, pasted, ask(*r.runner, *r.target, request).scripts);
  }

  const Platform platform = r.runner->platform;
  const Command hipcc = compiler_line({"hipcc"}, attempt.arguments);
  const Command ours = compiler_line(
      {"wavefuzz", "cc", "--device", platform == Platform::emulator ? "emulator" : "gpu"},
      attempt.arguments);
  attempt.reproducer.build = (platform == Platform::amd ? hipcc : ours).words;
  const std::string header = fmt::format(
      "{}  {} && ./repro\n{}", opening_words(r, attempt.reproducer, written.bytes), hipcc.text(),
      platform == Platform::amd
          ? ""
          : fmt::format("  or with no AMD GPU: {} && ./repro\n", ours.text()));
  write_file(folder / "repro.hip", as_comment(header) + attempt.source);
  return attempt.reproducer;
}

}  // namespace wavefuzz
