// What a run prints: a table redrawn in place on a terminal, and plain lines anywhere else.
#pragma once

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

namespace wavefuzz {

/// Such as "1.5 s", "4m 10s" or "8h 02m".
std::string duration_text(double seconds);
/// Such as "1,234,567".
std::string count_text(std::uint64_t count);

/// Such as "1 case" or "1,200 cases".
std::string counted(std::uint64_t count, std::string_view noun);

class Screen {
 public:
  struct Row {
    std::string target;
    std::uint64_t cases;
    double seconds;
    std::uint64_t coverage;
    double since_new_coverage;
    std::int64_t findings;
    std::uint64_t given_left = 0;  ///< The user's own cases that are still unchecked.
  };

  explicit Screen(std::FILE* to);

  /// Text that stays, above the table.
  void say(const std::string& text);
  /// `left` may be infinite.
  void show(const std::vector<Row>& rows, double elapsed, double left);
  void clear();

 private:
  void write(const std::string& text);

  std::FILE* to_;
  bool is_terminal_;
  std::mutex mutex_;
  std::size_t lines_shown_ = 0;
  double next_line_at_ = 5;
};

/// A heading, then a line for each row.
std::vector<std::string> table_lines(const std::vector<Screen::Row>& rows);

}  // namespace wavefuzz
