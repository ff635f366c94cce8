// Guarded memory, mapped once and used for case after case.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "fuzz/device/mapping.hpp"

namespace wavefuzz {

class Pool {
 public:
  struct Slot {
    Mapping mapping;
    std::unique_ptr<void, hipError_t (*)(void*)> plain{nullptr, nullptr};
    unsigned char* begin = nullptr;
    std::uint64_t size = 0;
    bool in_use = false;
  };
  struct Release {
    void operator()(Slot* slot) const { slot->in_use = false; }
  };

  struct Buffer {
    unsigned char* data = nullptr;
    std::uint64_t bytes = 0;
    std::unique_ptr<Slot, Release> slot;

    /// The mapped bytes next to it that hold canaries.
    std::uint64_t slack_before() const;
    std::uint64_t slack_after() const;
  };

  /// Without `guard_pages`, or where mappings fail a test, only canaries guard a buffer.
  Pool(std::uint64_t limit, bool guard_pages);

  /// Throws TooLarge.
  Buffer take(std::uint64_t bytes, std::uint64_t alignment, int run);

  bool has_guard_pages() const { return guard_pages_; }
  std::uint64_t limit() const { return limit_; }

 private:
  Slot* add_slot(std::uint64_t size);

  std::uint64_t limit_;
  bool guard_pages_;
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace wavefuzz
