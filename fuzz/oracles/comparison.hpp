// What a device is asked to compare after a call, and what it says of how the call ended.
#pragma once

#include <optional>

#include "fuzz/data/tensor_image.hpp"
#include "fuzz/oracles/mismatches.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

/// Device memory and what it holds: an image, or else one byte throughout.
struct Contents {
  unsigned char* data = nullptr;
  std::uint64_t bytes = 0;
  const Image* image = nullptr;
  unsigned char constant = 0;

  void read(std::uint64_t offset, std::uint64_t count, void* to) const;
};

/// One buffer to compare. The device fills in the last three fields.
struct Check {
  Contents expected;
  Contract contract{};
  Picture picture{};
  /// What an output held before the call.
  std::optional<Contents> initial{};

  Mismatches mismatches{};
  std::uint64_t compared = 0;
  std::uint64_t first_actual = 0;
};

/// Adds bytes [offset, offset + bytes) of the buffer, which hold `actual`, to the check. This is
/// the host's only loop that compares; a GPU's is in tasks.hip, and both ask Contract::accepts.
void compare_bytes(Check& check, std::uint64_t offset, std::uint64_t bytes,
                   const unsigned char* actual);

/// What a call cost on the emulator, within the steps that it was given.
struct Cost {
  bool ends = false;
  double steps = 0;
  std::uint64_t right_elements = 0;  ///< Of its outputs, if it did not end.
};

/// Of the workgroups of each launch.
enum class Order : std::uint8_t { ascending, reversed };

/// How the launches of one call ended.
struct Ending {
  std::optional<Failure> failure{};
  bool sampled = false;
  bool abandoned = false;
  bool is_out_of_memory = false;  ///< It was abandoned for touching more than --memory-limit.
  Cost cost{.ends = true};        ///< It was abandoned for its time, unless this ends.
  Order order = Order::ascending;
  std::vector<std::string> notes{};
  double emulated_seconds = 0;
};

}  // namespace wavefuzz
