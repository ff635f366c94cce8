// HIP's kernel language in terms of CUDA's, for NVIDIA builds.
#pragma once

#include "hip_runtime_api.h"

#ifdef __CUDACC__

// These declare overloads of the names that become macros below, so they must come first.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

// HIP's wave operations take no mask. Here every lane of the warp that is still running must make
// the call.
#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
#define __any(predicate) __any_sync(0xffffffffu, predicate)
#define __all(predicate) __all_sync(0xffffffffu, predicate)
#define __ballot(predicate) static_cast<unsigned long long>(__ballot_sync(0xffffffffu, predicate))

#endif
