#include "fuzz/base/text.hpp"

namespace wavefuzz {
namespace {

bool is_big_endian(std::string_view bytes) {
  return bytes.starts_with("\xfe\xff") || bytes.starts_with('\0');
}

void append_utf8(std::string& text, char32_t c) {
  const int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  text += static_cast<char>(more == 0 ? c : 0xff80 >> more | c >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (c >> 6 * i & 0x3f));
}

}  // namespace

bool is_utf16(std::string_view bytes) {
  return bytes.size() >= 2 &&
         (is_big_endian(bytes) || bytes.starts_with("\xff\xfe") || bytes[1] == '\0');
}

std::string from_utf16(std::string_view bytes) {
  const bool big = is_big_endian(bytes);
  const auto unit = [&](std::size_t i) -> char32_t {
    if (i + 1 >= bytes.size()) return 0;
    return (bytes[big ? i : i + 1] & 0xff) << 8 | (bytes[big ? i + 1 : i] & 0xff);
  };
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    char32_t c = unit(i);
    if (c >> 10 == 0x36 && unit(i + 2) >> 10 == 0x37) {
      i += 2;
      c = 0x10000 + ((c & 0x3ff) << 10 | (unit(i) & 0x3ff));
    }
    if (c != 0xfeff) append_utf8(text, c >> 11 == 0x1b ? 0xfffd : c);
  }
  return text;
}

}  // namespace wavefuzz
