// Choosing the device, and asking about it.
#include <hip/hip_version.h>

#include <cstdio>
#include <limits>

#include "api/device.hpp"

using namespace hipemu;

namespace {

hipDeviceProp_t properties() {
  const std::scoped_lock lock(device().mutex);
  const Chip& chip = device().chip();
  hipDeviceProp_t p{};
  std::snprintf(p.name, sizeof p.name, "Emulated %s", chip.architecture);
  std::snprintf(p.gcnArchName, sizeof p.gcnArchName, "%s", chip.architecture);
  p.major = chip.major;
  p.minor = chip.minor;
  p.multiProcessorCount = chip.compute_units;
  p.totalGlobalMem = chip.memory_bytes;
  p.warpSize = chip.wave_size;
  p.sharedMemPerBlock = p.maxSharedMemoryPerMultiProcessor = chip.shared_bytes;
  p.regsPerBlock = 65536;
  p.maxThreadsPerBlock = kMaxGroupSize;
  p.maxThreadsPerMultiProcessor = kMaxUnitThreads;
  std::ranges::fill(p.maxThreadsDim, kMaxGroupSize);
  p.totalConstMem = p.memPitch = p.maxGridSize[0] = std::numeric_limits<int>::max();
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.clockRate = p.memoryClockRate = p.clockInstructionRate = 1'000'000;  // A tick is a nanosecond.
  p.memoryBusWidth = 64;
  p.l2CacheSize = 4 << 20;
  p.canMapHostMemory = p.managedMemory = p.cooperativeLaunch = 1;
  return p;
}

std::optional<int> attribute_value(hipDeviceAttribute_t attribute) {
  const hipDeviceProp_t p = properties();
  switch (attribute) {
    case hipDeviceAttributeWarpSize: return p.warpSize;
    case hipDeviceAttributeMultiprocessorCount: return p.multiProcessorCount;
    case hipDeviceAttributeComputeCapabilityMajor: return p.major;
    case hipDeviceAttributeComputeCapabilityMinor: return p.minor;
    case hipDeviceAttributeMaxThreadsPerBlock:
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
    case hipDeviceAttributeMaxBlockDimZ: return p.maxThreadsPerBlock;
    case hipDeviceAttributeMaxGridDimX: return p.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY: return p.maxGridSize[1];
    case hipDeviceAttributeMaxGridDimZ: return p.maxGridSize[2];
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
    case hipDeviceAttributeSharedMemPerBlockOptin:
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerBlock;
    case hipDeviceAttributeMaxRegistersPerBlock: return p.regsPerBlock;
    case hipDeviceAttributeTotalConstantMemory: return p.totalConstMem;
    case hipDeviceAttributeMaxPitch: return p.memPitch;
    case hipDeviceAttributeClockRate: return p.clockRate;
    case hipDeviceAttributeMemoryClockRate: return p.memoryClockRate;
    case hipDeviceAttributeMemoryBusWidth: return p.memoryBusWidth;
    case hipDeviceAttributeL2CacheSize: return p.l2CacheSize;
    case hipDeviceAttributeCanMapHostMemory:
    case hipDeviceAttributeManagedMemory:
    case hipDeviceAttributeCooperativeLaunch:
    case hipDeviceAttributeUnifiedAddressing:
#if HIP_VERSION >= 50300000
    case hipDeviceAttributeVirtualMemoryManagementSupported:
#endif
      return 1;
    case hipDeviceAttributeConcurrentKernels:
    case hipDeviceAttributeComputeMode:
    case hipDeviceAttributeIntegrated:
    case hipDeviceAttributeIsMultiGpuBoard:
    case hipDeviceAttributePciBusId:
    case hipDeviceAttributePciDeviceId: return 0;
    default: return std::nullopt;
  }
}

hipError_t on_device(int ordinal, auto body) {
  return ordinal == 0 ? body() : fail_with(hipErrorInvalidDevice);
}

}  // namespace

extern "C" {

hipError_t hipInit(unsigned flags) { return succeed_if(flags == 0); }
hipError_t hipGetDeviceCount(int* count) { return answer(count, 1); }
hipError_t hipGetDevice(int* ordinal) { return answer(ordinal, 0); }
hipError_t hipSetDevice(int ordinal) { return succeed_if(ordinal == 0, hipErrorInvalidDevice); }
hipError_t hipSetDeviceFlags(unsigned /*flags*/) { return hipSuccess; }
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t /*config*/) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return answer(version, HIP_VERSION); }
hipError_t hipDriverGetVersion(int* version) { return answer(version, HIP_VERSION); }

hipError_t hipDeviceReset() {
  return api_call([](Device& device) {
    for (const void* base : std::exchange(device.host_memory, {})) {
      if (!device.memory.owns(base)) device.memory.remove(base);
    }
    device.order.wait_for_all();
    device.memory.free_all();
    return hipSuccess;
  });
}

hipError_t hipDeviceGet(hipDevice_t* handle, int ordinal) {
  return on_device(ordinal, [&] { return answer(handle, 0); });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* out, int ordinal) {
  return on_device(ordinal, [&] { return answer(out, properties()); });
}

hipError_t hipDeviceGetAttribute(int* out, hipDeviceAttribute_t attribute, int ordinal) {
  return on_device(ordinal, [&] {
    const auto value = attribute_value(attribute);
    return value ? answer(out, *value) : fail_with(hipErrorInvalidValue);
  });
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t ordinal) {
  return on_device(ordinal, [&] {
    if (!name || length <= 0) return fail_with(hipErrorInvalidValue);
    std::snprintf(name, length, "%s", properties().name);
    return hipSuccess;
  });
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t ordinal) {
  return on_device(ordinal, [&] { return answer(bytes, properties().totalGlobalMem); });
}

}  // extern "C"
