// The names of the kernels that a call launches.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavefuzz {

/// A kernel's symbol as its source spells it, without the parameters, and cut if it is very long.
std::string readable_name(std::string_view symbol);

/// Part of the journal, so that a call which kills its worker can still be told by its kernels. It
/// is valid when all zero.
class KernelLog {
 public:
  /// Forgets the symbols, and keeps the warning.
  void begin_call() { size_ = 0; }
  /// Ignores a symbol that it has already, or has no room for.
  void add(std::string_view symbol);
  /// One for each kernel, for a finding.
  std::vector<std::string> notes() const;

  /// Of a launch that works here, and that another vendor's runtime would refuse.
  void set_warning(std::string_view text) { text.copy(warning_.data(), warning_.size() - 1); }
  std::string_view warning() const { return warning_.data(); }

 private:
  std::atomic<std::uint32_t> size_;
  std::array<char, 8192> symbols_;  ///< Each ends in a line feed.
  std::array<char, 512> warning_;
};

}  // namespace wavefuzz
