#include "fuzz/worker/pool.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/worker/hip.hpp"
#include "fuzz/worker/interpose.hpp"

namespace wavefuzz {
namespace {

constexpr std::uint64_t least_slot = 2 << 20, gib = 1 << 30;
constexpr std::uint64_t canary_bytes = 4096;
constexpr std::uint64_t margin_without_guard = 64 << 10;
constexpr std::size_t most_slots = 256;  // Each takes 64 GiB of address space.

std::uint64_t slot_size(std::uint64_t bytes) {
  return bytes > gib ? (bytes + gib - 1) / gib * gib : std::bit_ceil(std::max(bytes, least_slot));
}

/// Some runtimes report success for a mapping that loses a kernel's stores. hipMemset is a kernel,
/// where a copy may go through another engine.
bool mappings_work() {
  Mapping mapping;
  const std::uint64_t written = 0x5a5a5a5a5a5a5a5a;
  std::uint64_t read = 0;
  const bool works =
      mapping.map(least_slot) == hipSuccess &&
      hipMemset(mapping.begin(), 0x5a, sizeof written) == hipSuccess &&
      hipMemcpy(&read, mapping.begin(), sizeof read, hipMemcpyDeviceToHost) == hipSuccess;
  (void)hipGetLastError();
  return works && read == written;
}

}  // namespace

std::uint64_t Pool::Buffer::slack_before() const {
  return std::min<std::uint64_t>(data - slot->begin,
                                 slot->plain ? margin_without_guard : canary_bytes);
}

std::uint64_t Pool::Buffer::slack_after() const {
  return std::min<std::uint64_t>(slot->begin + slot->size - (data + bytes),
                                 slot->plain ? margin_without_guard : canary_bytes);
}

Pool::Pool(std::uint64_t limit, bool guard_pages)
    : limit_(limit), guard_pages_(guard_pages && mappings_work()) {}

Pool::Slot* Pool::add_slot(std::uint64_t size) {
  std::uint64_t held = size;
  for (const auto& slot : slots_) held += slot->size;
  if (held > limit_ || slots_.size() >= most_slots) return nullptr;

  auto slot = std::make_unique<Slot>();
  void* plain = nullptr;
  const hipError_t status = guard_pages_ ? slot->mapping.map(size) : real_malloc(&plain, size);
  if (status == hipErrorOutOfMemory) {
    (void)hipGetLastError();
    return nullptr;
  }
  require(status, "mapping device memory");
  slot->plain = {plain, real_free};
  slot->begin = guard_pages_ ? slot->mapping.begin() : static_cast<unsigned char*>(plain);
  slot->size = guard_pages_ ? slot->mapping.size() : size;
  return slots_.emplace_back(std::move(slot)).get();
}

Pool::Buffer Pool::take(std::uint64_t bytes, std::uint64_t alignment, int run) {
  const auto no_room = [&] {
    return TooLarge(Limit::memory,
                    fmt::format("there is no room for {} bytes more, under the limit of {:.3g} GiB "
                                "and {} buffers",
                                bytes, static_cast<double>(limit_) / gib, most_slots));
  };
  if (bytes > limit_) throw no_room();
  const std::uint64_t margin = guard_pages_ ? 0 : margin_without_guard;
  const std::uint64_t size = slot_size(bytes + 2 * margin);
  Slot* best = nullptr;
  for (const auto& slot : slots_) {
    // A far larger slot is left for the tensor that needs it.
    if (slot->in_use || slot->size < size || slot->size > 4 * size) continue;
    if (best == nullptr || slot->size < best->size) best = slot.get();
  }
  if (best == nullptr) best = add_slot(size);
  if (best == nullptr) {
    require(hipDeviceSynchronize(), "unmapping device memory");  // An idle slot may await a check.
    std::erase_if(slots_, [](const auto& slot) { return !slot->in_use; });
    best = add_slot(size);
  }
  if (best == nullptr) throw no_room();
  best->in_use = true;
  const std::uint64_t offset = margin + place(best->size - 2 * margin, bytes, alignment, run);
  return {best->begin + offset, bytes, std::unique_ptr<Slot, Release>(best)};
}

}  // namespace wavefuzz
