// Device, pinned and managed memory.
#include "api/device.hpp"
#include "memory/pages.hpp"

using namespace hipemu;

namespace {

enum class Owner { device, host };

hipError_t allocate(void** pointer, size_t bytes, const char* kind, Owner owner) {
  return api_call([&](Device& device) {
    if (!pointer) return hipErrorInvalidValue;
    *pointer = nullptr;
    if (bytes == 0) return hipSuccess;
    const u64 total = device.chip().memory_bytes;
    const bool fits = bytes <= total && device.memory.allocated_bytes() <= total - bytes;
    Region* region = fits ? device.memory.allocate(bytes, kind) : nullptr;
    if (!region) return hipErrorOutOfMemory;
    // The host's own writes are not seen, so what it can reach counts as initialized.
    region->definedness.reset(owner == Owner::host);
    if (owner == Owner::host) device.host_memory.insert(region->host);
    *pointer = region->host;
    return hipSuccess;
  });
}

hipError_t release(void* pointer) {
  return api_call([&](Device& device) {
    if (pointer && !device.memory.free(pointer)) return hipErrorInvalidValue;
    device.host_memory.erase(pointer);
    device.order.wait_for_all();
    return hipSuccess;
  });
}

hipError_t with_region(const void* pointer, auto body) {
  return api_call([&](Device& device) {
    const Region* region = device.memory.underlying(pointer);
    return region ? body(*region) : hipErrorInvalidValue;
  });
}

}  // namespace

extern "C" {

hipError_t hipMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, "allocation", Owner::device);
}

hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, "allocation", Owner::device);
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t /*stream*/) {
  return allocate(pointer, bytes, "allocation", Owner::device);
}

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  size_t bytes = 0;
  if (!pitch) return fail_with(hipErrorInvalidValue);
  *pitch = round_up(width, 256);
  if (__builtin_mul_overflow(*pitch, height, &bytes)) return fail_with(hipErrorOutOfMemory);
  return allocate(pointer, bytes, "allocation", Owner::device);
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, "pinned allocation", Owner::host);
}

hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  if (bytes == 0) return fail_with(hipErrorInvalidValue);
  return allocate(pointer, bytes, "managed allocation", Owner::host);
}

hipError_t hipFree(void* pointer) { return release(pointer); }
hipError_t hipFreeAsync(void* pointer, hipStream_t /*stream*/) { return release(pointer); }
hipError_t hipHostFree(void* pointer) { return release(pointer); }

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return api_call([&](Device& device) {
    if (!pointer || bytes == 0) return hipErrorInvalidValue;
    if (device.memory.underlying(pointer)) return hipErrorHostMemoryAlreadyRegistered;
    device.memory.add(global_region("registered host memory", pointer, bytes));
    device.host_memory.insert(pointer);
    return hipSuccess;
  });
}

hipError_t hipHostUnregister(void* pointer) {
  return api_call([&](Device& device) {
    if (device.memory.owns(pointer) || device.host_memory.erase(pointer) == 0) {
      return hipErrorHostMemoryNotRegistered;
    }
    device.memory.remove(pointer);
    return hipSuccess;
  });
}

hipError_t hipHostGetDevicePointer(void** on_device, void* pointer, unsigned /*flags*/) {
  return with_region(pointer, [&](const Region&) { return answer(on_device, pointer); });
}

hipError_t hipMemPrefetchAsync(const void* pointer, size_t bytes, int /*device*/, hipStream_t) {
  return with_region(pointer, [&](const Region& region) {
    return succeed_if(region.holds(reinterpret_cast<u64>(pointer), bytes));
  });
}

hipError_t hipMemAdvise(const void* pointer, size_t bytes, hipMemoryAdvise /*advice*/, int device) {
  return hipMemPrefetchAsync(pointer, bytes, device, nullptr);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer) {
  return with_region(pointer, [&](const Region& region) {
    if (base) *base = region.host;
    if (bytes) *bytes = region.size;
    return hipSuccess;
  });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return with_region(pointer, [&](const Region& region) {
    const bool on_host = device().host_memory.contains(region.host);
    // The first member, the type, was renamed in HIP 6.
    hipPointerAttribute_t known{};
    store(&known, on_host ? hipMemoryTypeHost : hipMemoryTypeDevice);
    known.devicePointer = const_cast<void*>(pointer);
    known.hostPointer = on_host ? known.devicePointer : nullptr;
    return answer(attributes, known);
  });
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  return api_call([&](Device& device) {
    const u64 bytes = device.chip().memory_bytes;
    if (available) *available = bytes - std::min(bytes, device.memory.allocated_bytes());
    if (total) *total = bytes;
    return hipSuccess;
  });
}

}  // extern "C"
