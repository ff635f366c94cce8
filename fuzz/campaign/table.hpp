// Tables of text, as people and spreadsheets save them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace wavefuzz {

struct TableRow {
  std::size_t line;
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
  bool is_unfinished = false;      ///< A quote in it never closes.
};

/// UTF-16 becomes UTF-8, and line ends and no-break spaces become plain ones.
std::string plain_text(std::string_view bytes);

/// Visits each row that is not empty, for as long as `visit` returns true. With a space as
/// `separator`, any run of blanks is one.
void read_rows(std::string_view text, char separator,
               const std::function<bool(const TableRow&)>& visit);

}  // namespace wavefuzz
