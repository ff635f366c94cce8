#include "fuzz/campaign/repro.hpp"

#include <algorithm>
#include <sstream>

#include "fuzz/campaign/compiler.hpp"
#include "fuzz/campaign/ingredients.hpp"
#include "fuzz/campaign/python_target.hpp"
#include "fuzz/campaign/scratch.hpp"
#include "fuzz/campaign/source_text.hpp"
#include "fuzz/campaign/worker.hpp"

namespace wavefuzz {
namespace {

std::string heading(std::string_view title) {
  return fmt::format("\n// {:=<96}\n\n", fmt::format("==== {} ", title));
}

struct Quoted {
  std::string kernel, launch, tuner;
};

/// Takes the target's own blocks out of `source`, and leaves what is outside all blocks.
Quoted split_blocks(const std::string& source, const std::string& symbol) {
  Quoted quoted;
  std::size_t done = 0;
  for (const MacroBlock& block : find_blocks(source)) {
    quoted.kernel += source.substr(done, block.begin - std::min(done, block.begin));
    done = block.end;
    const bool launches = block.macro == "TARGET" && block.arguments[1] == symbol;
    if (!launches && (block.macro != "TUNER" || block.arguments[0] != symbol)) continue;
    (launches ? quoted.launch : quoted.tuner) = fmt::format(
        "static void {}(repro::Call& {}) {}\n", launches ? "repro_launch" : "repro_tune",
        block.arguments.back(), source.substr(block.body, block.end - block.body));
  }
  quoted.kernel += source.substr(done);
  if (quoted.launch.empty()) throw input_error("the source of the target {} was not found", symbol);
  return quoted;
}

Quoted quote_bundled(const BuiltTarget& target) {
  const std::string driver =
      read_file(source_folder() / "fuzz/drivers" / (target.operator_name + ".cpp"));
  Quoted quoted = split_blocks(driver, target.symbol);
  Amalgam amalgam({overlay_folder(target.name), source_folder()});
  quoted.kernel.clear();
  for (const fs::path& family : list_directory(source_folder() / "kernels")) {
    const fs::path file = "kernels" / family.filename() / (target.operator_name + ".hip");
    if (fs::exists(source_folder() / file)) quoted.kernel += amalgam.include(file);
  }
  std::istringstream lines(driver);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#include \"kernels/") || line.starts_with("#include <"))
      quoted.kernel += amalgam.expand(line, {});
  }
  return quoted;
}

/// A file of operators and references alone needs headers that a reproducer goes without.
bool is_only_for_the_engine(const std::string& source) {
  const auto has = [&](const char* words) { return source.find(words) != std::string::npos; };
  return (has("wavefuzz/") || has("Eigen/")) && !has("WAVEFUZZ_T") && !has("__global__");
}

bool is_definition(const std::string& flag) {
  return flag.starts_with("-D") && flag.find('\n') == std::string::npos && !flag.ends_with('\\');
}

Quoted quote_users(const BuiltTarget& target) {
  const Ingredients ingredients = ingredients_of(target.user_file);
  std::vector<fs::path> folders;
  std::string text;
  for (const std::string& flag : ingredients.flags) {
    if (flag.starts_with("-I")) folders.emplace_back(flag.substr(2));
    if (!is_definition(flag)) continue;
    const std::size_t equals = flag.find('=');
    text += fmt::format("#define {} {}\n", flag.substr(2, equals - 2),
                        equals == flag.npos ? "1" : flag.substr(equals + 1));
  }
  // The files may have had these from wavefuzz.hpp, which is left out.
  text += "#include <cstdint>\n#include <string>\n#include <vector>\n\n";
  Amalgam amalgam(folders);
  for (const fs::path& source : ingredients.sources) {
    if (ingredients.sources.size() == 1 || !is_only_for_the_engine(read_file(source)))
      text += amalgam.include(source, "/");
  }
  return split_blocks(text, target.symbol);
}

/// As hipcc takes them. Included files are quoted and definitions written out, so few are left.
std::vector<std::string> build_arguments(const BuiltTarget& target) {
  if (target.user_file.empty()) return {"-O2", "-std=c++17", "repro.hip", "-o", "repro"};
  const Ingredients ingredients = ingredients_of(target.user_file);
  std::vector<std::string> words{"-O2", "-std=c++20"};
  for (const std::string& flag : ingredients.flags) {
    if (!flag.starts_with("-I") && !is_definition(flag)) words.push_back(flag);
  }
  words.insert(words.end(), {"repro.hip", "-o", "repro"});
  words.insert(words.end(), ingredients.libraries.begin(), ingredients.libraries.end());
  return words;
}

Command compiler_line(std::vector<std::string> start, const std::vector<std::string>& arguments) {
  start.insert(start.end(), arguments.begin(), arguments.end());
  return {std::move(start)};
}

std::string program(const Seat& seat, const BuiltTarget& target, const Json& c) {
  const Quoted quoted = target.user_file.empty() ? quote_bundled(target) : quote_users(target);
  Json request = target.request("repro");
  request["case"] = c;
  Amalgam harness({source_folder()});
  std::string text = "\n#ifdef __clang__\n#pragma clang fp contract(off)\n#endif\n\n";
  text += harness.include("fuzz/campaign/harness/prelude.hpp");
  text += heading("The code under test") + quoted.kernel;
  text += heading("The harness") +
          fmt::format("#define REPRO_ALL_CHECKERS {}\n\n", seat.checking.all_checkers);
  text += harness.include("fuzz/campaign/harness/harness.hpp");
  text += heading("The call") + quoted.launch + (quoted.tuner.empty() ? "" : "\n" + quoted.tuner);
  return text + heading("The case") +
         fmt::format(
             "int main() {{\n  using repro::Contract, repro::Format;\n"
             "  std::deque<repro::Step> steps;\n  repro::Step* step = nullptr;\n{}"
             "  repro::run_case(steps, repro_launch, {});\n}}\n",
             ask(seat, request).value("steps", ""),
             quoted.tuner.empty() ? "nullptr" : "repro_tune");
}

std::string first_lines(const std::string& text) {
  const std::string start = text.substr(0, 600);
  return start.substr(0, start.find_last_not_of('\n') + 1);
}

Reproducer verify(const Seat& seat, const BuiltTarget& target, const std::string& source,
                  const Verdict& verdict) {
  if (!verdict.failed()) return {false, "the case does not fail on this target"};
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
  const std::string source = program(seat, target, c);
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
