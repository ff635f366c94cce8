// Memory behind an AMD buffer resource: offsets are 32-bit, and an access past the bound is dropped
// in silence, a dword at a time. Where there are no buffer resources, the same rule is spelled out.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "kernels/common/float16.hpp"

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
#define KERNELS_BUFFER_RESOURCES
#endif

namespace kernels {

constexpr std::int64_t kMaxBufferBytes = UINT32_MAX;

struct Buffer {
  Buffer() = default;
  Buffer(const void* base, std::int64_t bytes)
      : base(static_cast<char*>(const_cast<void*>(base))), bytes(base ? bytes : 0) {}

  __device__ bool holds(std::uint32_t offset, std::uint32_t size) const {
    return std::uint64_t{offset} + size <= bytes;
  }

  char* base = nullptr;
  std::uint32_t bytes = 0;
};

#ifdef KERNELS_BUFFER_RESOURCES

using HalfPair = _Float16 __attribute__((ext_vector_type(2)));
using TwoDwords = unsigned __attribute__((ext_vector_type(2)));
using FourDwords = unsigned __attribute__((ext_vector_type(4)));

#if defined(__GFX9__)
constexpr int kBufferFlags = 0x00020000;
#elif defined(__GFX10__)
constexpr int kBufferFlags = 0x31014000;
#else
constexpr int kBufferFlags = 0x31004000;
#endif

// Clang 18, which ROCm 6.2 and 6.3 have, lacks the type of a resource, so four dwords stand for it.
#if __clang_major__ < 19 || defined(KERNELS_RESOURCES_AS_DWORDS)
#define KERNELS_INTRINSIC(name) __asm("llvm.amdgcn.raw.buffer." name)
using BufferResource = FourDwords;

__device__ inline BufferResource resource_of(const Buffer& buffer) {
  const auto base = reinterpret_cast<std::uint64_t>(buffer.base);
  // The upper half of the second dword is the stride.
  return {static_cast<unsigned>(base), static_cast<std::uint16_t>(base >> 32), buffer.bytes,
          kBufferFlags};
}
#else
#define KERNELS_INTRINSIC(name) __asm("llvm.amdgcn.raw.ptr.buffer." name)
using BufferResource = __amdgpu_buffer_rsrc_t;

__device__ inline BufferResource resource_of(const Buffer& buffer) {
  return __builtin_amdgcn_make_buffer_rsrc(buffer.base, 0, buffer.bytes, kBufferFlags);
}
#endif

// These name LLVM's intrinsics, since clang 18 has no builtins for them, and 19 none for atomics.
// After the resource come the lane's offset, the wave's offset and the cache policy.
__device__ std::uint8_t buffer_load_1(BufferResource, int, int, int) KERNELS_INTRINSIC("load.i8");
__device__ unsigned buffer_load_4(BufferResource, int, int, int) KERNELS_INTRINSIC("load.i32");
__device__ TwoDwords buffer_load_8(BufferResource, int, int, int) KERNELS_INTRINSIC("load.v2i32");
__device__ FourDwords buffer_load_16(BufferResource, int, int, int) KERNELS_INTRINSIC("load.v4i32");
__device__ void buffer_store(unsigned, BufferResource, int, int, int)
    KERNELS_INTRINSIC("store.i32");
__device__ void buffer_store(TwoDwords, BufferResource, int, int, int)
    KERNELS_INTRINSIC("store.v2i32");
__device__ float buffer_fadd(float, BufferResource, int, int, int)
    KERNELS_INTRINSIC("atomic.fadd.f32");
__device__ HalfPair buffer_fadd(HalfPair, BufferResource, int, int, int)
    KERNELS_INTRINSIC("atomic.fadd.v2f16");
__device__ unsigned buffer_cmpswap(unsigned, unsigned, BufferResource, int, int, int)
    KERNELS_INTRINSIC("atomic.cmpswap.i32");
#undef KERNELS_INTRINSIC

/// T has 1, 4, 8 or 16 bytes, and is aligned to its size.
template <class T>
__device__ inline T load(const Buffer& buffer, std::uint32_t offset) {
  if constexpr (sizeof(T) == 1) {
    return bit_cast<T>(buffer_load_1(resource_of(buffer), offset, 0, 0));
  } else if constexpr (sizeof(T) == 4) {
    return bit_cast<T>(buffer_load_4(resource_of(buffer), offset, 0, 0));
  } else if constexpr (sizeof(T) == 8) {
    return bit_cast<T>(buffer_load_8(resource_of(buffer), offset, 0, 0));
  } else {
    return bit_cast<T>(buffer_load_16(resource_of(buffer), offset, 0, 0));
  }
}

/// T has 4 or 8 bytes.
template <class T>
__device__ inline void store(const Buffer& buffer, std::uint32_t offset, T value) {
  const BufferResource resource = resource_of(buffer);
  if constexpr (sizeof(T) == 4) {
    buffer_store(bit_cast<unsigned>(value), resource, offset, 0, 0);
  } else {
    buffer_store(bit_cast<TwoDwords>(value), resource, offset, 0, 0);
  }
}

__device__ inline unsigned compare_and_swap(const Buffer& buffer, std::uint32_t offset,
                                            unsigned expected, unsigned desired) {
  return buffer_cmpswap(desired, expected, resource_of(buffer), offset, 0, 0);
}

#else

template <class T>
__device__ inline T load(const Buffer& buffer, std::uint32_t offset) {
  if (buffer.holds(offset, sizeof(T))) return *reinterpret_cast<const T*>(buffer.base + offset);
  if constexpr (sizeof(T) <= 4) {
    return T{};
  } else {
    unsigned dwords[sizeof(T) / 4];
    for (unsigned i = 0; i < sizeof(T) / 4; ++i) dwords[i] = load<unsigned>(buffer, offset + 4 * i);
    return bit_cast<T>(dwords);
  }
}

template <class T>
__device__ inline void store(const Buffer& buffer, std::uint32_t offset, T value) {
  if (buffer.holds(offset, sizeof(T))) {
    *reinterpret_cast<T*>(buffer.base + offset) = value;
  } else if constexpr (sizeof(T) == 8) {
    store(buffer, offset, bit_cast<uint2>(value).x);
  }
}

__device__ inline unsigned compare_and_swap(const Buffer& buffer, std::uint32_t offset,
                                            unsigned expected, unsigned desired) {
  return atomicCAS(reinterpret_cast<unsigned*>(buffer.base + offset), expected, desired);
}

#endif

/// Replaces a dword by `update` of it. Each retry means that another thread's update went in, so
/// there are fewer retries than there are writers.
template <class Update>
__device__ inline void atomic_update(const Buffer& buffer, std::uint32_t offset, Update update) {
  if (!buffer.holds(offset, 4)) return;
  unsigned seen = 0;  // What an accumulator starts as.
  for (unsigned expected = ~seen; expected != seen;) {
    expected = seen;
    seen = compare_and_swap(buffer, offset, expected, update(expected));
  }
}

}  // namespace kernels
