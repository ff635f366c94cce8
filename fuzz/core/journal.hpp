// Memory that a worker shares with its supervisor, and that outlives the worker's death.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "fuzz/core/counts.hpp"
#include "fuzz/core/kernel_log.hpp"

namespace wavefuzz {

/// The descriptors that a worker inherits. Its job comes on standard input.
inline constexpr int events_descriptor = 3, journal_descriptor = 4;

/// The longest case that the fuzzer makes, as text.
inline constexpr std::size_t max_generated_bytes = 64 << 10;

/// Valid when all zero, as fresh shared memory is.
struct Journal {
  /// Whose code is running, and so who is to blame if it dies or stalls.
  enum class Stage : std::uint8_t { starting, engine, reference, target, compiling };

  struct Entry {
    std::uint32_t size;
    std::array<char, max_generated_bytes> bytes;
    std::string_view text() const { return {bytes.data(), size}; }
  };
  /// How many cases a finding may be traced back over, and how many may await their verdicts.
  static constexpr std::size_t remembered = 16, most_in_flight = 16;

  std::atomic<Stage> stage;
  std::atomic<bool> warming;  ///< The target may be filling its caches, and gets a compiler's time.
  std::atomic<std::uint64_t> beat;
  std::atomic<std::uint64_t> call, run;
  std::atomic<std::uint64_t> recorded, judged;  ///< The cases between them are in flight.
  std::array<std::atomic<std::uint64_t>, Counts::fields.size()> counted;
  KernelLog kernels;  ///< Of the latest call.

  /// The first case, which is what a cache tends to keep, and a ring of the latest.
  Entry first;
  std::array<Entry, remembered + most_in_flight> recent;

  void enter(Stage next) {
    stage.store(next, std::memory_order_relaxed);
    beat.fetch_add(1, std::memory_order_relaxed);
  }

  bool in_target() const { return stage == Stage::target || stage == Stage::compiling; }

  void count(const Counts& more) {
    for (std::size_t i = 0; i < counted.size(); ++i) counted[i] += more.*Counts::fields[i];
  }

  Counts counts() const {
    Counts total;
    for (std::size_t i = 0; i < counted.size(); ++i) total.*Counts::fields[i] = counted[i];
    return total;
  }

  std::string_view text_of(std::uint64_t number) const {
    return (number == 0 ? first : recent[number % recent.size()]).text();
  }

  void record(std::string_view text) {
    const auto copy_to = [&](Entry& entry) {
      entry.size = static_cast<std::uint32_t>(text.copy(entry.bytes.data(), entry.bytes.size()));
    };
    if (recorded == 0) copy_to(first);
    copy_to(recent[recorded % recent.size()]);
    ++recorded;
  }
};

}  // namespace wavefuzz
