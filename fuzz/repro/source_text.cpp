#include "fuzz/repro/source_text.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {
namespace {

/// Just past the brace that closes the one at `opening`.
std::size_t end_of_braces(const std::string& code, std::size_t opening) {
  std::size_t end = opening + 1;
  for (int depth = 1; depth > 0 && end < code.size(); ++end)
    depth += (code[end] == '{') - (code[end] == '}');
  return end;
}

}  // namespace

std::string code_only(std::string_view source) {
  std::string code(source);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const std::string_view rest = source.substr(i);
    std::size_t end = 0;
    if (rest.starts_with("//")) {
      end = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      end = std::min(rest.find("*/", 2), rest.size()) + 1;
    } else if (rest.starts_with("R\"") && rest.find('(') != rest.npos) {
      const std::string closing = ")" + std::string(rest.substr(2, rest.find('(') - 2)) + '"';
      end = std::min(rest.find(closing), rest.size()) + closing.size() - 1;
    } else if (rest[0] == '"' ||
               (rest[0] == '\'' && (i == 0 || std::isxdigit(source[i - 1] & 0xff) == 0))) {
      for (end = 1; end < rest.size() && rest[end] != rest[0] && rest[end] != '\n';)
        end += rest[end] == '\\' ? 2 : 1;
    } else {
      continue;
    }
    end = std::min(end, rest.size() - 1);
    code.replace(i, end + 1, end + 1, ' ');
    i += end;
  }
  return code;
}

std::string argument_of(std::string_view source, const std::string& function) {
  const std::string code = code_only(source);
  const std::size_t call = code.find(function + "(");
  if (call == std::string::npos) return "";
  const std::size_t begin = call + function.size() + 1;
  std::size_t end = begin;
  for (int depth = 1; depth > 0 && end < code.size(); ++end)
    depth += (code[end] == '(') - (code[end] == ')');
  return std::string(source.substr(begin, end - 1 - begin));
}

std::string without_operator_helpers(std::string source) {
  const std::regex parameter(R"((wf|wavefuzz)::(Operator|Tensors|Rules)\s*&)");
  std::string code = code_only(source);
  for (std::smatch match; std::regex_search(code, match, parameter);) {
    const std::size_t next = code.find_first_of("{;", match.position());
    if (next == code.npos) break;
    // The declaration starts after the one before it, or after a directive's line.
    std::size_t begin = code.find_last_of("{};#", match.position()) + 1;
    if (begin > 0 && code[begin - 1] == '#') begin = std::min(code.find('\n', begin), next);
    const std::size_t end = code[next] == '{' ? end_of_braces(code, next) : next + 1;
    source.erase(begin, end - begin);
    code.erase(begin, end - begin);
  }
  return source;
}

std::vector<MacroBlock> find_blocks(std::string_view source) {
  const std::string code = code_only(source);
  const std::regex opening(R"(WAVEFUZZ_(OPERATOR|TARGET|TUNER|RULES)\s*\(([\w\s,]*)\)\s*\{)");
  std::vector<MacroBlock> blocks;
  for (std::sregex_iterator match(code.begin(), code.end(), opening);
       match != std::sregex_iterator(); ++match) {
    const std::size_t begin = match->position(), body = begin + match->length() - 1;
    MacroBlock block{(*match)[1], {}, begin, body, end_of_braces(code, body)};
    std::istringstream arguments(std::regex_replace((*match)[2].str(), std::regex(","), " "));
    for (std::string argument; arguments >> argument;) block.arguments.push_back(argument);
    if (block.arguments.size() >= 2) blocks.push_back(std::move(block));
  }
  return blocks;
}

std::string Amalgam::include(const std::string& name, const fs::path& beside) {
  std::vector<fs::path> folders = folders_;
  if (!beside.empty()) folders.insert(folders.begin(), beside);
  for (const fs::path& folder : folders) {
    if (!fs::is_regular_file(folder / name)) continue;
    const fs::path file = fs::canonical(folder / name);
    const auto holds_it = [&](const fs::path& own) {
      return *file.lexically_relative(own).begin() != "..";
    };
    if (std::ranges::none_of(own_, holds_it))
      return fmt::format("#include \"{}\"\n", file.string());
    if (!included_.insert(file).second) return "";
    // A report cites files by name. The folders above a user's file are theirs to keep.
    const fs::path shown = fs::path(name).is_absolute() ? file.filename() : fs::path(name);
    return as_comment("---- " + shown.string()) + expand(read_text(file), file.parent_path());
  }
  return fmt::format("#include \"{}\"\n", name);
}

std::string Amalgam::expand(std::string_view source, const fs::path& beside) {
  static const std::regex directive(R"re(\s*#\s*(?:pragma\s+once|include\s*(["<])([^">]+)[">]))re");
  std::string text;
  std::istringstream lines{std::string(source)};
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    const bool is_directive =
        line.size() < 1000 &&
        std::regex_search(line, match, directive, std::regex_constants::match_continuous);
    const std::string name = is_directive ? match[2].str() : "";
    if (is_directive &&
        (name.empty() || name.starts_with("wavefuzz/") || name.starts_with("Eigen/")))
      continue;
    if (line.ends_with('\r')) line.pop_back();
    const auto has_it = [&](const fs::path& folder) { return fs::is_regular_file(folder / name); };
    const bool is_quoted = is_directive && match[1] == '"';
    text += is_quoted || (is_directive && std::ranges::any_of(folders_, has_it))
                ? include(name, is_quoted ? beside : fs::path())
                : line + '\n';
  }
  return text;
}

std::string as_comment(std::string_view text) {
  std::string comment;
  std::istringstream lines(printable(text));
  for (std::string line; std::getline(lines, line);) {
    line.erase(line.find_last_not_of(' ') + 1);
    // A backslash, or its trigraph, would carry the comment over the next line.
    if (line.ends_with('\\') || line.ends_with("?/")) line += " .";
    comment += (line.empty() ? "//" : "// ") + line + '\n';
  }
  return comment;
}

}  // namespace wavefuzz
