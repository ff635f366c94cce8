// Text that stays text in Markdown.
#pragma once

#include <string>
#include <string_view>

namespace wavefuzz {

/// On one line, and fit for a table's cell.
std::string markdown_text(std::string_view text);

/// A block of code that nothing in `text` can end early.
std::string fenced(std::string_view text, std::string_view language = "");

}  // namespace wavefuzz
