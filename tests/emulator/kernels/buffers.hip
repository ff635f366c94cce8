#include <hip/hip_runtime.h>

using Resource = __amdgpu_buffer_rsrc_t;
using Dwords = unsigned __attribute__((ext_vector_type(4)));
using Halves = _Float16 __attribute__((ext_vector_type(2)));
using BFloats = __bf16 __attribute__((ext_vector_type(2)));

__device__ Resource resource(void* base, unsigned bound, short stride = 0) {
  return __builtin_amdgcn_make_buffer_rsrc(base, stride, bound,
                                           warpSize == 64 ? 0x00020000 : 0x31004000);
}

extern "C" __global__ void load(void* base, unsigned bound, unsigned offset, Dwords* out) {
  const Resource r = resource(base, bound);
  out[threadIdx.x] =
      __builtin_amdgcn_raw_buffer_load_b128(r, offset + 16 * threadIdx.x, 0, 0);  // <- load
}

extern "C" __global__ void store(void* base, unsigned bound, unsigned scalar_offset) {
  __builtin_amdgcn_raw_buffer_store_b128(Dwords{7, 7, 7, 7}, resource(base, bound),
                                         16 * threadIdx.x, scalar_offset, 0);
}

extern "C" __global__ void store_shorts(void* base, unsigned bound) {
  __builtin_amdgcn_raw_buffer_store_b16(7, resource(base, bound), 2 * threadIdx.x, 0, 0);
}

extern "C" __global__ void strided(void* base) {
  __builtin_amdgcn_raw_buffer_store_b16(7, resource(base, 1, 16), 0, 0, 0);
}

// The form that Composable Kernel uses, with the descriptor built by hand.
__device__ unsigned load_dword(Dwords, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.i32");

extern "C" __global__ void load_by_words(void* base, unsigned bound, unsigned* out) {
  const auto address = reinterpret_cast<unsigned long long>(base);
  const Dwords descriptor{static_cast<unsigned>(address), static_cast<unsigned>(address >> 32),
                          bound, warpSize == 64 ? 0x00020000 : 0x31004000};
  out[threadIdx.x] = load_dword(descriptor, 4 * threadIdx.x, 0, 0);
}

#if __AMDGCN_WAVEFRONT_SIZE == 64
__device__ BFloats add_bfloats(BFloats, Resource, int, int,
                               int) __asm("llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2bf16");

/// Adds to a float, a pair of halves and a pair of bfloats, in that order in memory.
extern "C" __global__ void add(void* base, unsigned bound) {
  const Resource r = resource(base, bound);
  __builtin_amdgcn_raw_ptr_buffer_atomic_fadd_f32(0.5F, r, 0, 0, 0);
  __builtin_amdgcn_raw_ptr_buffer_atomic_fadd_v2f16(Halves{1, 2}, r, 4, 0, 0);
  add_bfloats(BFloats{1, 8}, r, 8, 0, 0);
}
#endif

/// Sums `count` words, each of which is loaded one pass before it is added.
extern "C" __global__ void prefetch(unsigned* data, unsigned bound, int count, unsigned* out) {
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(data, 0, bound, 0x31020000);
  unsigned next = __builtin_amdgcn_raw_buffer_load_b32(buffer, 0, 0, 0);
  unsigned sum = 0;
  for (int i = 1; i <= count; ++i) {
    sum += next;
    next = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * i, 0, 0);
  }
  *out = sum;
}
