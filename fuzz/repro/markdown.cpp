#include "fuzz/repro/markdown.hpp"

#include <fmt/format.h>

#include <cctype>

#include "fuzz/base/json.hpp"
#include "fuzz/base/words.hpp"

namespace wavefuzz {
namespace {

/// The round trip replaces bytes that are not UTF-8.
std::string valid(std::string_view text) { return Json::parse(dump(printable(text))); }

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string given = valid(text);
  const auto is_word = [&](std::size_t i) {
    return i < given.size() && std::isalnum(given[i] & 0xff) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < given.size(); ++i) {
    // An underscore inside a word starts no emphasis, and names are full of them.
    const bool is_plain = given[i] == '_' && is_word(i - 1) && is_word(i + 1);
    if (!is_plain && std::string_view("\\`*_[]<>|&~$#!").find(given[i]) != std::string_view::npos)
      result += '\\';
    result += given[i] == '\n' ? ' ' : given[i];
  }
  return result;
}

std::string fenced(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, valid(text),
                     text.ends_with('\n') ? "" : "\n");
}

}  // namespace wavefuzz
