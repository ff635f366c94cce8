#pragma once

#include <hip/hip_runtime_api.h>

#include "fuzz/core/error.hpp"
#include "fuzz/core/limit.hpp"

namespace wavefuzz {

/// For the worker's own calls, whose failure is the machine's and not the target's.
inline void require(hipError_t status, std::string_view doing) {
  if (status == hipSuccess) return;
  if (status == hipErrorOutOfMemory) {
    (void)hipGetLastError();
    throw TooLarge(Limit::memory, fmt::format("out of memory while {}", doing));
  }
  throw machine_error("{} failed: {}", doing, hipGetErrorName(status));
}

}  // namespace wavefuzz
