// Sends the kernel's own allocations to guarded memory.
#pragma once

#include <hip/hip_runtime.h>

#include <cstddef>

namespace repro {

inline hipError_t plain_malloc(void** data, std::size_t bytes) { return hipMalloc(data, bytes); }
inline hipError_t guarded_malloc_bytes(void** data, std::size_t bytes);

}  // namespace repro

template <class T>
hipError_t guarded_malloc(T** data, std::size_t bytes) {
  return repro::guarded_malloc_bytes(reinterpret_cast<void**>(data), bytes);
}
inline hipError_t guarded_free(void*) { return hipDeviceSynchronize(); }

#undef hipMalloc
#undef hipFree
#define hipMalloc guarded_malloc
#define hipFree guarded_free
