#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavefuzz {

/// An edge of device code on the emulator. Its counter is set when a lane takes it.
struct EdgeCounter {
  std::string file;
  unsigned line;
  const std::uint8_t* counter;
  bool is_mutation;
  std::vector<const void*> kernels{};  ///< None if it lies in a function that is not inlined.
};

}  // namespace wavefuzz
