// Operations across a wave, whichever its width.
#pragma once

#include <hip/hip_runtime.h>

namespace kernels {

/// Orders a wave's accesses to shared memory, without waiting for the other waves.
__device__ inline void wave_sync() {
#ifdef __HIP_PLATFORM_NVIDIA__
  __syncwarp();
#else
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#endif
}

/// The largest value in each aligned group of `width` lanes. The whole wave must call it.
template <class T>
__device__ inline T wave_max(T value, int width) {
  for (int distance = 1; distance < width; distance *= 2) {
    const T other = __shfl_xor(value, distance);
    value = other > value ? other : value;
  }
  return value;
}

inline hipError_t device_attribute(int& value, decltype(hipDeviceAttributeWarpSize) attribute) {
  int device = 0;
  const hipError_t status = hipGetDevice(&device);
  return status == hipSuccess ? hipDeviceGetAttribute(&value, attribute, device) : status;
}

}  // namespace kernels
