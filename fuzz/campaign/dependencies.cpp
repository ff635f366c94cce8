#include "fuzz/campaign/dependencies.hpp"

#include <algorithm>
#include <fstream>
#include <set>

namespace wavefuzz {
namespace {

std::string make_word(const std::string& path) {
  std::string word;
  for (const char c : path) {
    if (c == ' ' || c == '#') word += '\\';
    word.append(c == '$' ? 2 : 1, c);
  }
  return word;
}

}  // namespace

std::vector<std::string> prerequisites(const std::string& rule) {
  std::vector<std::string> paths(1);
  for (std::size_t i = rule.find(": ") + 1; i < rule.size(); ++i) {
    const char c = rule[i], next = i + 1 < rule.size() ? rule[i + 1] : '\0';
    if ((c == '\\' && (next == ' ' || next == '#')) || (c == '$' && next == '$')) {
      paths.back() += rule[++i];
    } else if (c == ' ' || c == '\n' || c == '\t' || (c == '\\' && next == '\n')) {
      if (!paths.back().empty()) paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path.ends_with(':'); });
  return paths;
}

HeadersRead::HeadersRead(Command& compiler) {
  const auto flag = std::ranges::find(compiler.words, "-MF");
  if (compiler.words.end() - flag < 2) return;
  rule_ = flag[1];
  compiler.environment["CC_PRINT_HEADERS"] = "1";
  compiler.environment["CC_PRINT_HEADERS_FILE"] = scratch_.emplace().path() / "headers";
}

void HeadersRead::complete_rule() const {
  if (!scratch_ || !fs::exists(rule_)) return;
  std::string rule = read_file(rule_);
  const std::vector<std::string> listed = prerequisites(rule);
  std::set<std::string> seen(listed.begin(), listed.end());
  std::ifstream headers(scratch_->path() / "headers");
  std::string more;
  for (std::string header; std::getline(headers, header);) {
    if (fs::is_regular_file(header) && seen.insert(header).second)
      more += " \\\n  " + make_word(header);
  }
  write_file(rule_, rule.insert(rule.find(": ") + 1, more), false);
}

}  // namespace wavefuzz
