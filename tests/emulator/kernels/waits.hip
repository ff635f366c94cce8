// Loads straight into LDS. As in faults.hip, each kernel is its own correct twin.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(int* out, int* in, int*, bool faulty)

__device__ void fetch(int* from, int* tile) {
  __builtin_amdgcn_global_load_lds(
      from + threadIdx.x, (__attribute__((address_space(3))) void*)(tile + threadIdx.x), 4, 0, 0);
}

KERNEL(no_wait) {
  __shared__ int tile[128];
  fetch(in, tile);
  if (faulty) {
    __builtin_amdgcn_s_barrier();
  } else {
    __syncthreads();
  }
  out[threadIdx.x] = tile[127 - threadIdx.x];  // <- no_wait
}

/// The second tile may stay under way while the first is read.
KERNEL(wait_one_short) {
  __shared__ int tiles[256];
  fetch(in, tiles);
  fetch(in + 128, tiles + 128);
  asm volatile("s_waitcnt vmcnt(1)");
  __builtin_amdgcn_s_barrier();
  out[threadIdx.x] = tiles[128 * faulty + 127 - threadIdx.x];  // <- wait_one_short
}

KERNEL(own_load_in_assembly) {
  __shared__ int tile[128];
  const unsigned target = reinterpret_cast<size_t>(tile + threadIdx.x);
  asm volatile("s_mov_b32 m0, %0\n global_load_lds_dword %1, off" ::"s"(target), "v"(in)
               : "memory");
  asm volatile("s_waitcnt lgkmcnt(0)");
  if (!faulty) asm volatile("s_waitcnt vmcnt(0)");
  out[threadIdx.x] = tile[threadIdx.x];  // <- own_load_in_assembly
}
