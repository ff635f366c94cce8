#include "fuzz/repro/repro_source.hpp"

#include <sstream>

#include "fuzz/repro/source_text.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/ingredients.hpp"
#include "fuzz/targets/worker.hpp"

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
  quoted.kernel = without_operator_helpers(quoted.kernel + source.substr(done));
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
    if (line.starts_with("#include \"kernels/") ||
        line.starts_with("#include \"fuzz/drivers/launch/") || line.starts_with("#include <"))
      quoted.kernel += amalgam.expand(line, {});
  }
  return quoted;
}

/// A file of operators and references alone needs headers that a reproducer goes without.
bool is_only_for_the_engine(const std::string& source) {
  const auto has = [&](const char* words) { return source.find(words) != std::string::npos; };
  return (has("wavefuzz/") || has("Eigen/")) && !has("WAVEFUZZ_T") && !has("__global__");
}

/// Whether a function outside the target's block takes its call, and so must follow the harness.
bool takes_a_call(const std::string& source) {
  return source.find("wf::") != source.npos || source.find("wavefuzz::") != source.npos;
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

/// Suppressed lines are left out, since the reproducer numbers its lines anew.
std::string checker_settings(const Checking& checking) {
  std::string ignored;
  for (const std::string& entry : checking.ignored) {
    if (needs_all_checkers(entry)) ignored += fmt::format("\"{}\",", entry);
  }
  return fmt::format("#define REPRO_ALL_CHECKERS {}\n#define REPRO_IGNORED {}\n\n",
                     checking.all_checkers, ignored);
}

}  // namespace

std::string repro_source(const Runner& runner, const BuiltTarget& target,
                         const WriteCase& request) {
  const Quoted quoted = target.user_file.empty() ? quote_bundled(target) : quote_users(target);
  Amalgam harness({source_folder()});
  std::string text = "\n#ifdef __clang__\n#pragma clang fp contract(off)\n#endif\n\n";
  text += harness.include("fuzz/repro/harness/prelude.hpp");
  const std::string tested = heading("The code under test") + quoted.kernel;
  const std::string testing = heading("The harness") + checker_settings(runner.checking) +
                              harness.include("fuzz/repro/harness/harness.hpp");
  text += takes_a_call(quoted.kernel)
              ? testing + harness.include("fuzz/repro/harness/aliases.hpp") + tested
              : tested + testing;
  text += heading("The call") + quoted.launch + (quoted.tuner.empty() ? "" : "\n" + quoted.tuner);
  return text + heading("The case") +
         fmt::format(
             "int main() {{\n  using repro::Contract, repro::Format;\n"
             "  std::deque<repro::Step> steps;\n  repro::Step* step = nullptr;\n{}"
             "  repro::run_case(steps, repro_launch, {});\n}}\n",
             ask(runner, target, request).text, quoted.tuner.empty() ? "nullptr" : "repro_tune");
}

std::vector<std::string> build_arguments(const BuiltTarget& target) {
  const bool is_bundled = target.user_file.empty();
  const Ingredients ingredients = is_bundled ? Ingredients{} : ingredients_of(target.user_file);
  std::vector<std::string> words{"-O2", is_bundled ? "-std=c++17" : "-std=c++20"};
  if (target.platform == Platform::emulator && emulated_chip() != default_chip)
    words.push_back("--offload-arch=" + emulated_chip());
  for (const std::string& flag : ingredients.flags) {
    if (!flag.starts_with("-I") && !is_definition(flag)) words.push_back(flag);
  }
  words.insert(words.end(), {"repro.hip", "-o", "repro"});
  words.insert(words.end(), ingredients.libraries.begin(), ingredients.libraries.end());
  return words;
}

}  // namespace wavefuzz
