#include "fuzz/base/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace wavefuzz {

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::clamp(seconds, 0.0, 1e15));
  if (whole < 60) return fmt::format("{:.1f} s", std::max(seconds, 0.0));
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

std::string count_text(std::uint64_t count) {
  return count < 1000 ? fmt::to_string(count)
                      : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string labelled(std::string_view label, std::string_view value) {
  if (value.empty()) return "";
  std::string text = fmt::format("  {:<10}", label);
  for (const char c : printable(value)) {
    text += c;
    if (c == '\n') text.append(12, ' ');
  }
  return text + '\n';
}

std::string printable(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if ((static_cast<unsigned char>(c) < ' ' && c != '\n') || c == '\x7f')
      c = c == '\t' ? ' ' : '?';
  }
  return result;
}

}  // namespace wavefuzz
