// Reserving addresses, and mapping memory at them.
#include "api/device.hpp"
#include "memory/pages.hpp"

using namespace hipemu;

namespace {

/// Lives until its handle has been released and its last mapping has gone.
struct Backing {
  explicit Backing(size_t bytes) : offset(create_backing(bytes)), bytes(bytes) {}
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  ~Backing() { destroy_backing(offset, bytes); }

  u64 offset;
  size_t bytes;
};

struct Mapping {
  std::shared_ptr<Backing> backing;
  size_t bytes;
  hipMemAccessFlags access = hipMemAccessFlagsProtNone;
};

struct Reservation {
  size_t bytes;
  std::map<std::byte*, Mapping> mappings;
};

struct Tables {
  std::map<const void*, std::shared_ptr<Backing>> handles;
  std::map<std::byte*, Reservation> reservations;
};

Tables& tables() {
  static Tables& instance = *new Tables;
  return instance;
}

bool is_whole_pages(size_t bytes) { return bytes != 0 && bytes % kPageBytes == 0; }

/// Neighbouring mappings with the same access become one region, since an access may span them.
void publish(GlobalMemory& memory, std::byte* base, const Reservation& reservation) {
  memory.remove_within(base, reservation.bytes);
  Region* last = nullptr;
  for (const auto& [at, mapping] : reservation.mappings) {
    if (mapping.access == hipMemAccessFlagsProtNone) continue;
    const bool writable = mapping.access == hipMemAccessFlagsProtReadWrite;
    if (!last || last->host + last->size != at || last->writable != writable) {
      last = &memory.add(global_region("mapped memory", at, 0));
      last->writable = writable;
    }
    last->size += mapping.bytes;
  }
}

/// Calls `change(mappings, at)` on the reservation that holds a range.
hipError_t change_mappings(void* pointer, size_t bytes, auto change) {
  return api_call([&](Device& device) {
    auto* at = static_cast<std::byte*>(pointer);
    auto found = tables().reservations.upper_bound(at);
    if (found == tables().reservations.begin() || !is_whole_pages(bytes))
      return hipErrorInvalidValue;
    auto& [base, reservation] = *--found;
    const size_t offset = at - base;
    if (bytes > reservation.bytes || offset > reservation.bytes - bytes ||
        offset % kPageBytes != 0 || !change(reservation.mappings, at)) {
      return hipErrorInvalidValue;
    }
    publish(device.memory, base, reservation);
    return hipSuccess;
  });
}

/// Whether a range is made of whole mappings, with no gaps.
bool is_tiled(const std::map<std::byte*, Mapping>& mappings, std::byte* at, size_t bytes) {
  const std::byte* end = at + bytes;
  for (auto next = mappings.find(at); next != mappings.end() && next->first == at && at < end;) {
    at += next++->second.bytes;
  }
  return at == end;
}

}  // namespace

extern "C" {

hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* kind,
                                          hipMemAllocationGranularity_flags /*option*/) {
  return kind ? answer(granularity, kPageBytes) : fail_with(hipErrorInvalidValue);
}

hipError_t hipMemAddressReserve(void** pointer, size_t bytes, size_t alignment, void* /*hint*/,
                                unsigned long long flags) {
  return api_call([&](Device&) {
    if (!pointer || !is_whole_pages(bytes) || std::popcount(alignment) > 1 || flags != 0) {
      return hipErrorInvalidValue;
    }
    alignment = std::max(alignment, kPageBytes);
    std::byte* pages = bytes < ~alignment ? reserve_pages(bytes + alignment, false) : nullptr;
    if (!pages) return hipErrorOutOfMemory;
    const size_t before = -reinterpret_cast<u64>(pages) % alignment;
    if (before != 0) unreserve_pages(pages, before);
    unreserve_pages(pages + before + bytes, alignment - before);
    tables().reservations[pages + before] = {bytes, {}};
    *pointer = pages + before;
    return hipSuccess;
  });
}

hipError_t hipMemAddressFree(void* pointer, size_t bytes) {
  return api_call([&](Device&) {
    const auto found = tables().reservations.find(static_cast<std::byte*>(pointer));
    if (found == tables().reservations.end() || found->second.bytes != bytes ||
        !found->second.mappings.empty()) {
      return hipErrorInvalidValue;
    }
    tables().reservations.erase(found);
    unreserve_pages(pointer, bytes);
    return hipSuccess;
  });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                        const hipMemAllocationProp* kind, unsigned long long flags) {
  return api_call([&](Device& device) {
    if (!handle || !kind || !is_whole_pages(bytes) || flags != 0) return hipErrorInvalidValue;
    if (bytes > device.chip().memory_bytes) return hipErrorOutOfMemory;
    const auto backing = std::make_shared<Backing>(bytes);
    tables().handles[backing.get()] = backing;
    *handle = reinterpret_cast<hipMemGenericAllocationHandle_t>(backing.get());
    return hipSuccess;
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return api_call([&](Device&) { return succeed_if(tables().handles.erase(handle) != 0); });
}

hipError_t hipMemMap(void* pointer, size_t bytes, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return change_mappings(pointer, bytes, [&](auto& mappings, std::byte* at) {
    const auto backing = tables().handles.find(handle);
    if (backing == tables().handles.end() || bytes > backing->second->bytes) return false;
    const auto last = std::make_reverse_iterator(mappings.lower_bound(at + bytes));
    const bool overlaps = last != mappings.rend() && last->first + last->second.bytes > at;
    if (overlaps || offset != 0 || flags != 0 || !map_backing(at, bytes, backing->second->offset)) {
      return false;
    }
    mappings[at] = {backing->second, bytes};
    return true;
  });
}

hipError_t hipMemUnmap(void* pointer, size_t bytes) {
  return change_mappings(pointer, bytes, [&](auto& mappings, std::byte* at) {
    if (!is_tiled(mappings, at, bytes) || !unmap_backing(at, bytes)) return false;
    mappings.erase(mappings.find(at), mappings.lower_bound(at + bytes));
    return true;
  });
}

hipError_t hipMemSetAccess(void* pointer, size_t bytes, const hipMemAccessDesc* rights,
                           size_t count) {
  return change_mappings(pointer, bytes, [&](auto& mappings, std::byte* at) {
    if (!rights || count == 0 || !is_tiled(mappings, at, bytes)) return false;
    for (auto next = mappings.find(at); next != mappings.lower_bound(at + bytes); ++next) {
      next->second.access = rights[0].flags;
    }
    return true;
  });
}

}  // extern "C"
