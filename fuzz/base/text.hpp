#pragma once

#include <string>
#include <string_view>

namespace wavefuzz {

/// Windows shells and spreadsheets save UTF-16, which shows by its byte-order mark or by a zero in
/// its first character.
bool is_utf16(std::string_view bytes);

/// As UTF-8, without byte-order marks. Half of a surrogate pair becomes U+FFFD.
std::string from_utf16(std::string_view bytes);

}  // namespace wavefuzz
