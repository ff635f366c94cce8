// Calls that are another spelling of one in the files beside this, or ask for a part of its answer.
#include <hip/hip_version.h>

#include "api/device.hpp"

using namespace hipemu;

extern "C" {

hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return hipHostMalloc(pointer, bytes, flags);
}
hipError_t hipMallocHost(void** pointer, size_t bytes) { return hipHostMalloc(pointer, bytes, 0); }
hipError_t hipFreeHost(void* pointer) { return hipHostFree(pointer); }

#if HIP_VERSION_MAJOR >= 7
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void* from, size_t bytes,
                              hipStream_t stream) {
#else
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
#endif
  return hipMemcpyAsync(to, from, bytes, hipMemcpyHostToDevice, stream);
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToHost, stream);
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes,
                              hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream);
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                            hipStream_t stream) {
  return hipMemsetAsync(to, value, count, stream);
}
hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                             hipStream_t stream) {
  return on_stream(stream, [&] { return hipMemsetD16(to, value, count); });
}

hipError_t hipPointerGetAttribute(void* out, hipPointer_attribute attribute,
                                  hipDeviceptr_t pointer) {
  hipDeviceptr_t base = nullptr;
  size_t bytes = 0;
  if (const hipError_t error = hipMemGetAddressRange(&base, &bytes, pointer)) return error;
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return answer(static_cast<void**>(out), base);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return answer(static_cast<size_t*>(out), bytes);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return answer(static_cast<void**>(out), pointer);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return answer(static_cast<int*>(out), 0);
    default: return fail_with(hipErrorNotSupported);
  }
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* ordinal) {
  return on_stream(stream, [&] { return answer(ordinal, 0); });
}

/// The options are for a compiler of PTX, and HIP ignores them too.
hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*count*/,
                               hipJitOption* /*options*/, void** /*values*/) {
  return hipModuleLoadData(module, image);
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* stub) {
  return api_call([&](Device& device) {
    const auto found = device.kernels.find(stub);
    if (found == device.kernels.end()) return hipErrorInvalidDeviceFunction;
    const Entry entry = found->second;
    return answer(function, &(device.kernels[entry.kernel] = entry));
  });
}

hipError_t hipFuncGetAttribute(int* out, hipFunction_attribute attribute, hipFunction_t function) {
  if (!function) return fail_with(hipErrorInvalidHandle);
  const void* stub = function->kernel;
  hipFuncAttributes all{};
  if (const hipError_t error = hipFuncGetAttributes(&all, stub)) return error;
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return answer(out, all.maxThreadsPerBlock);
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return answer(out, all.sharedSizeBytes);
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return answer(out, all.localSizeBytes);
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return answer(out, all.numRegs);
    case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return answer(out, all.maxDynamicSharedSizeBytes);
    default: return fail_with(hipErrorNotSupported);
  }
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* groups, const void* stub,
                                                                 int threads, size_t shared,
                                                                 unsigned /*flags*/) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(groups, stub, threads, shared);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, hipFunction_t function,
                                                              int threads, size_t shared) {
  if (!function) return fail_with(hipErrorInvalidHandle);
  const void* stub = function->kernel;
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(groups, stub, threads, shared);
}

}  // extern "C"
