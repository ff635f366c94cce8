#include "fuzz/worker/staging.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/worker/interpose.hpp"

namespace wavefuzz {
namespace {

constexpr std::uint64_t least_chunk = 8 << 20;
constexpr std::uint64_t most_kept = 512 << 20;
constexpr std::uint64_t most_staged = std::uint64_t{2} << 30;

unsigned char* at(const void* base, std::uint64_t offset) {
  return static_cast<unsigned char*>(const_cast<void*>(base)) + offset;
}

}  // namespace

Staging::Place Staging::reserve(std::uint64_t bytes) {
  bytes = (bytes + 15) / 16 * 16;
  auto chunk = std::ranges::find_if(chunks_, [&](auto& c) { return c.size - c.used >= bytes; });
  if (chunk == chunks_.end()) {
    std::uint64_t staged = bytes;
    for (const Chunk& c : chunks_) staged += c.used;
    if (staged > most_staged)
      throw TooLarge(Limit::host_memory, "its index tables need over 2 GiB of host memory");
    const std::uint64_t size = std::bit_ceil(std::max(bytes, least_chunk));
    void *host = nullptr, *device = nullptr;
    require(hipHostMalloc(&host, size), "pinning host memory");
    Memory pinned(host, hipHostFree);
    require(real_malloc(&device, size), "allocating device memory");
    chunk = chunks_.insert(chunk, {std::move(pinned), Memory(device, real_free), size});
  }
  const std::uint64_t offset = std::exchange(chunk->used, chunk->used + bytes);
  return {at(chunk->host.get(), offset), at(chunk->device.get(), offset)};
}

void Staging::upload() {
  for (Chunk& c : chunks_) {
    if (c.used == c.uploaded) continue;
    require(hipMemcpyAsync(at(c.device.get(), c.uploaded), at(c.host.get(), c.uploaded),
                           c.used - c.uploaded, hipMemcpyHostToDevice, nullptr),
            "copying to the device");
    c.uploaded = c.used;
  }
}

void Staging::clear() {
  std::uint64_t kept = 0;
  for (Chunk& c : chunks_) c.used = c.uploaded = 0;
  std::erase_if(chunks_, [&](const Chunk& c) { return (kept += c.size) > most_kept; });
}

}  // namespace wavefuzz
