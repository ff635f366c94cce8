// Copies from global to shared memory that need not finish before the next one starts.
#pragma once

#include <hip/hip_runtime.h>

namespace kernels {

/// T has 4 or 16 bytes. `to` may be read after finish_copies, and by others after a barrier too.
template <class T>
__device__ inline void copy_async(T* to, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
  } else {
    static_assert(sizeof(T) == 4);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared), "l"(from) : "memory");
  }
#else
  *to = *from;
#endif
}

__device__ inline void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace kernels
