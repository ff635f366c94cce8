// HIP's virtual memory calls. CUDA has them only in its driver API, which is looked up at run time
// so that programs link, and start, on a machine with no driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

using hipMemAllocationProp = CUmemAllocationProp;
using hipMemAccessDesc = CUmemAccessDesc;
using hipMemGenericAllocationHandle_t = CUmemGenericAllocationHandle;

#define hipMemAllocationTypePinned CU_MEM_ALLOCATION_TYPE_PINNED
#define hipMemLocationTypeDevice CU_MEM_LOCATION_TYPE_DEVICE
#define hipMemAccessFlagsProtReadWrite CU_MEM_ACCESS_FLAGS_PROT_READWRITE
#define hipMemAllocationGranularityMinimum CU_MEM_ALLOC_GRANULARITY_MINIMUM

namespace hip_on_cuda {

template <class Function, class... Args>
cudaError_t call_driver(const char* name, Args... args) {
  void* function = nullptr;
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
  if (status != cudaSuccess) return status;
  if (function == nullptr) return cudaErrorNotSupported;
  // The two APIs number their common errors alike.
  return static_cast<cudaError_t>(reinterpret_cast<Function*>(function)(args...));
}

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace hip_on_cuda

#define HIP_ON_CUDA(name, ...) hip_on_cuda::call_driver<decltype(name)>(#name, __VA_ARGS__)

inline cudaError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp* kind,
                                                  CUmemAllocationGranularity_flags which) {
  return HIP_ON_CUDA(cuMemGetAllocationGranularity, bytes, kind, which);
}
inline cudaError_t hipMemAddressReserve(void** base, size_t bytes, size_t alignment, void* hint,
                                        unsigned long long flags) {
  return HIP_ON_CUDA(cuMemAddressReserve, reinterpret_cast<CUdeviceptr*>(base), bytes, alignment,
                     hip_on_cuda::address(hint), flags);
}
inline cudaError_t hipMemAddressFree(void* base, size_t bytes) {
  return HIP_ON_CUDA(cuMemAddressFree, hip_on_cuda::address(base), bytes);
}
inline cudaError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                                const hipMemAllocationProp* kind, unsigned long long flags) {
  return HIP_ON_CUDA(cuMemCreate, handle, bytes, kind, flags);
}
inline cudaError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return HIP_ON_CUDA(cuMemRelease, handle);
}
inline cudaError_t hipMemMap(void* base, size_t bytes, size_t offset,
                             hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return HIP_ON_CUDA(cuMemMap, hip_on_cuda::address(base), bytes, offset, handle, flags);
}
inline cudaError_t hipMemUnmap(void* base, size_t bytes) {
  return HIP_ON_CUDA(cuMemUnmap, hip_on_cuda::address(base), bytes);
}
inline cudaError_t hipMemSetAccess(void* base, size_t bytes, const hipMemAccessDesc* access,
                                   size_t count) {
  return HIP_ON_CUDA(cuMemSetAccess, hip_on_cuda::address(base), bytes, access, count);
}

#undef HIP_ON_CUDA
