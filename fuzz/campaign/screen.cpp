#include "fuzz/campaign/screen.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "fuzz/core/verdict.hpp"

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

std::vector<std::string> table_lines(const std::vector<Screen::Row>& rows) {
  std::size_t width = 6;
  for (const Screen::Row& row : rows) width = std::max(width, row.target.size());
  const auto line = [&](const auto&... cells) {
    return fmt::format("{1:<{0}} {2:>11} {3:>8} {4:>8} {5:>9} {6:>8}", width, cells...);
  };
  std::vector<std::string> lines{
      line("target", "cases", "cases/s", "coverage", "last new", "findings")};
  for (const Screen::Row& row : rows) {
    const double rate = static_cast<double>(row.cases) / std::max(row.seconds, 0.1);
    lines.push_back(line(
        printable(row.target), count_text(row.cases), count_text(std::llround(rate)), row.coverage,
        row.coverage == 0 ? "" : duration_text(row.since_new_coverage), row.findings));
  }
  return lines;
}

Screen::Screen(std::FILE* to) : to_(to) {
  const char* terminal = std::getenv("TERM");
  is_terminal_ =
      isatty(fileno(to)) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

/// A reader that has gone away does not stop the campaign.
void Screen::write(const std::string& text) {
  const std::string erase = lines_shown_ == 0 ? "" : fmt::format("\x1b[{}F\x1b[J", lines_shown_);
  lines_shown_ = 0;
  std::fputs((erase + text).c_str(), to_);
  std::fflush(to_);
}

void Screen::say(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  write(text);
}

void Screen::clear() { say(""); }

void Screen::show(const std::vector<Row>& rows, double elapsed, double left) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t cases = 0, given_left = 0;
  std::int64_t findings = 0;
  for (const Row& row : rows) {
    cases += row.cases;
    findings += row.findings;
    given_left += row.given_left;
  }
  std::string totals =
      fmt::format("{} run, {}{}, {} found", duration_text(elapsed),
                  std::isinf(left) || left < 0 ? "" : duration_text(left) + " left, ",
                  counted(cases, "case"), findings);
  if (given_left > 0) totals += fmt::format("; {} of yours to go", count_text(given_left));
  if (!is_terminal_) {
    if (elapsed < next_line_at_) return;
    next_line_at_ = elapsed + std::clamp(elapsed / 2, 5.0, 300.0);
    return write(totals + '\n');
  }
  // A line that wrapped or scrolled away could not be erased.
  winsize size{};
  ioctl(fileno(to_), TIOCGWINSZ, &size);
  std::vector<std::string> lines = table_lines(rows);
  lines.insert(lines.begin(), totals);
  lines.resize(std::min<std::size_t>(lines.size(), size.ws_row > 1 ? size.ws_row - 1 : 23));
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, size.ws_col > 1 ? size.ws_col - 1 : 79) + '\n';
  write(text);
  lines_shown_ = lines.size();
}

}  // namespace wavefuzz
