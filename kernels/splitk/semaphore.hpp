// A word of global memory through which the blocks of one tile take turns.
#pragma once

#include <hip/hip_runtime.h>

namespace kernels {

/// Every thread of the block must make each call.
class Semaphore {
 public:
  __device__ explicit Semaphore(unsigned* word) : word_(word) {}

  /// Blocks start in ascending order and wait only for earlier ones, so a wait of seconds means
  /// that the word is damaged. A trap ends the launch, where a hang could cost the whole GPU.
  template <class Condition>
  __device__ void wait_until(Condition is_ready) const {
    if (threadIdx.x == 0) {
      for (int polls = 0; !is_ready(poll()); ++polls) pause_or_trap(polls);
      __threadfence();
    }
    __syncthreads();
  }

  /// Publishes the block's writes, and then changes the count.
  __device__ void add(int amount) const {
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(word_, static_cast<unsigned>(amount));
  }

 private:
  static constexpr int kMaxPolls = 1 << 22;  // Of about a microsecond each.

#ifdef __HIP_PLATFORM_NVIDIA__
  __device__ unsigned poll() const { return *static_cast<volatile unsigned*>(word_); }

  __device__ static void pause_or_trap(int polls) {
    if (polls == kMaxPolls) __trap();
    __nanosleep(1000);
  }
#else
  __device__ unsigned poll() const {
    return __hip_atomic_load(word_, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }

  __device__ static void pause_or_trap(int polls) {
    if (polls == kMaxPolls) __builtin_trap();
    __builtin_amdgcn_s_sleep(32);
  }
#endif

  unsigned* word_;
};

}  // namespace kernels
