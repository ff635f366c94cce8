// Numbers and text as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavefuzz {

/// Such as "1.5 s", "4m 10s" or "8h 02m".
std::string duration_text(double seconds);
/// Such as "1,234,567".
std::string count_text(std::uint64_t count);

/// Such as "1 case" or "1,200 cases".
std::string counted(std::uint64_t count, std::string_view noun);

/// One indented line of a report, or nothing for an empty value.
std::string labelled(std::string_view label, std::string_view value);

/// Makes control characters harmless to a terminal.
std::string printable(std::string_view text);

}  // namespace wavefuzz
