#include "fuzz/campaign/table.hpp"

#include <algorithm>
#include <utility>

#include "fuzz/core/text.hpp"

namespace wavefuzz {
namespace {

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

std::string trimmed_cell(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of(" \t\n");
  if (first == std::string::npos) return "";
  return cell.substr(first, cell.find_last_not_of(" \t\n") - first + 1);
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  std::string text = is_utf16(bytes) ? from_utf16(bytes) : std::string(bytes);
  for (const auto& [from, to] : {std::pair{"\xef\xbb\xbf", ""},
                                 {"\xc2\xa0", " "},
                                 {"\xe2\x80\xaf", " "},
                                 {"\r\n", "\n"},
                                 {"\r", "\n"},
                                 {"\x1a", ""}}) {
    text = replaced(text, from, to);
  }
  return text;
}

void read_rows(std::string_view text, char separator,
               const std::function<bool(const TableRow&)>& visit) {
  TableRow row{1, {}};
  std::string cell;
  std::size_t line = 1;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const bool at_end = i == text.size();
    const char c = at_end ? '\n' : text[i];
    line += c == '\n';
    if (c == '"' && quoted && text.substr(i + 1).starts_with('"')) {
      cell += text[i++];
    } else if (c == '"' && (quoted || trimmed_cell(cell).empty())) {
      quoted = !quoted;
    } else if ((quoted && !at_end) ||
               (c != '\n' && c != separator && (separator != ' ' || c != '\t'))) {
      cell += c;
    } else {
      if (separator != ' ' || !cell.empty()) row.cells.push_back(trimmed_cell(cell));
      cell.clear();
      if (c != '\n') continue;
      row.is_unfinished = quoted;
      if (!std::ranges::all_of(row.cells, &std::string::empty) && !visit(row)) return;
      row = {line, {}};
    }
  }
}

}  // namespace wavefuzz
