#include "fuzz/repro/repro_source.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "fuzz/repro/pruning.hpp"
#include "fuzz/repro/source_text.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/home.hpp"
#include "fuzz/targets/ingredients.hpp"

namespace wavefuzz {
namespace {

constexpr const char* no_contraction = "#pragma clang fp contract(off)\n";

std::string heading(std::string_view title) {
  return fmt::format("\n// {:=<96}\n", fmt::format("==== {} ", title));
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

/// The names that follow a dot or `repro::`, which are all that code can use of the harness.
Identifiers members_in(const std::string& source) {
  const std::string code = code_only(source);
  const std::regex member(R"((?:\.|->|repro::)(?:template )?(\w+))");
  Identifiers names;
  for (std::sregex_iterator match(code.begin(), code.end(), member);
       match != std::sregex_iterator(); ++match)
    names.insert((*match)[1]);
  return names;
}

/// Those that `code` needs, among the ones that the short harness has.
std::string includes_for(const std::string& code) {
  const std::vector<std::pair<const char*, const char*>> headers{
      {"fill_n", "algorithm"},    {"array", "array"},  {"INFINITY", "cmath"},
      {"int64_t", "cstdint"},     {"puts", "cstdio"},  {"exit", "cstdlib"},
      {"function", "functional"}, {"map", "map"},      {"ostringstream", "sstream"},
      {"string", "string"},       {"vector", "vector"}};
  const Identifiers used = identifiers_in(code);
  std::string text = "#include <hip/hip_runtime.h>\n";
  for (const auto& [name, header] : headers) {
    if (used.contains(name)) text += fmt::format("#include <{}>\n", header);
  }
  if (used.contains("hipemu"))
    text += "#ifdef HIP_EMULATOR\n#include <hipemu/control.hpp>\n#endif\n";
  return text;
}

std::string aliases_for(const std::string& code) {
  const Identifiers used = identifiers_in(code);
  std::string names;
  for (const char* name : {"Arguments", "Call", "Params", "Tuner"}) {
    if (used.contains(name)) names += fmt::format("using {} = repro::Call; ", name);
  }
  return fmt::format("namespace wavefuzz {{ {}}}\nnamespace wf = wavefuzz;\n", names);
}

/// Suppressed lines are left out, since the reproducer numbers its lines anew.
std::string checker_settings(const Checking& checking) {
  std::string ignored;
  for (const std::string& entry : checking.ignored) {
    if (needs_all_checkers(FailureKind(entry))) ignored += fmt::format("\"{}\",", entry);
  }
  return fmt::format("#define REPRO_ALL_CHECKERS {}\n#define REPRO_IGNORED {}\n\n",
                     checking.all_checkers, ignored);
}

}  // namespace

QuotedTarget::QuotedTarget(const BuiltTarget& target, bool pastes_all) {
  const bool is_bundled = target.user_file.empty();
  arguments_ = {"-O2", is_bundled ? "-std=c++17" : "-std=c++20"};
  if (target.platform == Platform::emulator && emulated_chip() != default_chip)
    arguments_.push_back("--offload-arch=" + emulated_chip());
  is_bundled ? quote_bundled(target) : quote_users(target, pastes_all);
}

/// Takes the target's own blocks out of `source`, and leaves what is outside all blocks.
void QuotedTarget::split_blocks(const std::string& source, const BuiltTarget& target) {
  std::size_t done = 0;
  for (const MacroBlock& block : find_blocks(source)) {
    kernel_ += source.substr(done, block.begin - std::min(done, block.begin));
    done = block.end;
    const std::string body = source.substr(block.body, block.end - block.body);
    if (block.macro == "OPERATOR" && block.arguments[0] == target.operator_name) {
      if (const std::string test = argument_of(body, block.arguments[1] + ".check"); !test.empty())
        check_ = fmt::format("\nstatic const auto repro_check = {};\n", test);
    }
    const bool launches = block.macro == "TARGET" && block.arguments[1] == target.symbol;
    if (!launches && (block.macro != "TUNER" || block.arguments[0] != target.symbol)) continue;
    (launches ? launch_ : tuner_) =
        fmt::format("\nstatic void {}(repro::Call& {}) {}\n",
                    launches ? "repro_launch" : "repro_tune", block.arguments.back(), body);
  }
  kernel_ = without_operator_helpers(kernel_ + source.substr(done));
  if (launch_.empty())
    throw input_error("the source of the target {} was not found", target.symbol);
}

void QuotedTarget::quote_bundled(const BuiltTarget& target) {
  const std::string driver =
      read_file(source_folder() / "fuzz/drivers" / (target.operator_name + ".cpp"));
  split_blocks(driver, target);
  Amalgam amalgam({overlay_folder(target.name), source_folder()});
  kernel_.clear();
  for (const fs::path& family : list_directory(source_folder() / "kernels")) {
    const fs::path file = "kernels" / family.filename() / (target.operator_name + ".hip");
    if (fs::exists(source_folder() / file)) kernel_ += amalgam.include(file);
  }
  std::istringstream lines(driver);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#include \"kernels/") ||
        line.starts_with("#include \"fuzz/drivers/launch/") || line.starts_with("#include <"))
      kernel_ += amalgam.expand(line, {});
  }
  arguments_.insert(arguments_.end(), {"repro.hip", "-o", "repro"});
}

void QuotedTarget::quote_users(const BuiltTarget& target, bool pastes_all) {
  const Ingredients ingredients = ingredients_of(target.user_file);
  std::vector<fs::path> folders, own;
  std::string text;
  for (const std::string& flag : ingredients.flags) {
    if (is_definition(flag)) {
      const std::size_t equals = flag.find('=');
      text += fmt::format("#define {} {}\n", flag.substr(2, equals - 2),
                          equals == flag.npos ? "1" : flag.substr(equals + 1));
      continue;
    }
    // HIP's own headers are never pasted, so the folder that chooses them stays.
    const bool is_pasted =
        pastes_all && flag.starts_with("-I") && !fs::exists(fs::path(flag.substr(2)) / "hip");
    is_pasted ? void(folders.emplace_back(flag.substr(2))) : arguments_.push_back(flag);
  }
  arguments_.insert(arguments_.end(), {"repro.hip", "-o", "repro"});
  arguments_.insert(arguments_.end(), ingredients.libraries.begin(), ingredients.libraries.end());
  // The files may have had these from wavefuzz.hpp, which is left out.
  text += "#include <cstdint>\n#include <string>\n#include <vector>\n";
  for (const fs::path& source : ingredients.sources)
    own.push_back(fs::canonical(source).parent_path());
  Amalgam amalgam(folders, pastes_all ? std::vector<fs::path>{"/"} : own);
  for (const fs::path& source : ingredients.sources) {
    if (ingredients.sources.size() == 1 || !is_only_for_the_engine(read_file(source)))
      text += amalgam.include(source, "/");
  }
  split_blocks(text, target);
}

std::set<std::string> QuotedTarget::strings() const {
  const std::string text = kernel_ + launch_ + check_;
  std::set<std::string> found;
  // Taking each stretch between two quotation marks can only give too many.
  for (std::size_t at = text.find('"'); at != std::string::npos;) {
    const std::size_t end = text.find('"', at + 1);
    if (end != std::string::npos && end - at < 200) found.insert(text.substr(at + 1, end - at - 1));
    at = end;
  }
  return found;
}

std::string QuotedTarget::short_source(const std::string& statements, bool prunes) const {
  const bool checks = statements.find("repro_check(") != std::string::npos;
  const std::string rest =
      launch_ + (checks ? check_ : "") + "\nint main() {\n" + statements + "}\n";
  const std::string kernel = prunes ? pruned(kernel_, identifiers_in(rest)) : kernel_;
  const std::string all = read_file(source_folder() / "fuzz/repro/harness/short.hpp");
  const std::size_t begin = all.find("namespace repro"), end = all.find("// NOLINTEND");
  const bool kernel_takes_call = takes_a_call(kernel) || identifiers_in(kernel).contains("Call");
  const std::string harness = pruned(all.substr(begin, end - begin),
                                     members_in(rest + (kernel_takes_call ? kernel : "")), "Call");
  const std::string testing = heading("The test") + includes_for(harness + rest) + '\n' + harness +
                              (takes_a_call(kernel + rest) ? aliases_for(kernel + rest) : "");
  const std::string hip = "#include <hip/hip_runtime.h>\n";
  if (!takes_a_call(kernel)) return tidied(no_contraction + hip + kernel + testing + rest);
  return tidied(no_contraction + testing + heading("The code under test") + kernel + rest);
}

std::string QuotedTarget::harness_source(const std::string& statements,
                                         const Checking& checking) const {
  Amalgam harness({source_folder()});
  std::string text = no_contraction + harness.include("fuzz/repro/harness/prelude.hpp");
  const std::string tested = heading("The code under test") + kernel_;
  const std::string testing = heading("The harness") + checker_settings(checking) +
                              harness.include("fuzz/repro/harness/harness.hpp");
  const std::string aliases =
      takes_a_call(kernel_ + launch_ + tuner_) ? aliases_for(kernel_ + launch_ + tuner_) : "";
  text += takes_a_call(kernel_) ? testing + aliases + tested : tested + testing + aliases;
  return text + heading("The call") + launch_ + tuner_ + heading("The case") +
         fmt::format(
             "int main() {{\n  using repro::Contract, repro::Format;\n"
             "  std::deque<repro::Step> steps;\n  repro::Step* step = nullptr;\n{}"
             "  repro::run_case(steps, repro_launch, {});\n}}\n",
             statements, tuner_.empty() ? "nullptr" : "repro_tune");
}

}  // namespace wavefuzz
