#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "fuzz/device/hip.hpp"

namespace wavefuzz {

/// Pinned memory with a mirror on the device, so that all that a launch needs goes up in one copy.
class Staging {
 public:
  struct Place {
    unsigned char *host, *device;
  };

  /// Aligned to 16 bytes, and valid until `clear`.
  Place reserve(std::uint64_t bytes);
  /// Queues a copy of what was reserved since the last one.
  void upload();
  void clear();

 private:
  using Memory = std::unique_ptr<void, hipError_t (*)(void*)>;
  struct Chunk {
    Memory host, device;
    std::uint64_t size = 0, used = 0, uploaded = 0;
  };
  std::vector<Chunk> chunks_;
};

}  // namespace wavefuzz
