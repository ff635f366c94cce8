// Copying and setting memory. The direction of a copy is taken from its pointers.
#include "api/device.hpp"
#include "memory/pages.hpp"

using namespace hipemu;

namespace {

/// One end of a copy.
struct Place {
  Place(Device& device, const void* pointer, size_t bytes) : region(device.memory.find(pointer)) {
    const auto address = reinterpret_cast<u64>(pointer);
    // The host may reach the canaries around a declared buffer.
    const Region* outer = device.memory.underlying(pointer);
    if (region && !region->holds(address, bytes)) region = nullptr;
    is_valid = pointer && (region || !outer || outer->holds(address, bytes)) &&
               (outer || !device.memory.freed(address));
    on_device = region || outer;
    if (region) offset = address - region->begin;
    if (region) region->definedness.catch_up();
  }

  Region* region;
  u64 offset = 0;
  bool is_valid;
  bool on_device;
};

void mark_defined(const Place& place, size_t bytes) {
  if (!place.region) return;
  if (bytes == place.region->size) place.region->definedness.reset(true);
  place.region->definedness.define(place.offset, bytes);
}

hipError_t copy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return api_call([&](Device& device) {
    if (bytes == 0) return hipSuccess;
    const Place target(device, to, bytes);
    const Place source(device, from, bytes);
    if (!target.is_valid || !source.is_valid) return hipErrorInvalidValue;
    if (load<unsigned>(&kind) > hipMemcpyDefault) return hipErrorInvalidMemcpyDirection;
    if (kind == hipMemcpyDeviceToDevice && !device.may_continue()) return hipSuccess;
    device.queue_transfer("a copy", to, from, bytes);
    device.memory.fill(to, bytes);
    device.memory.fill(from, bytes);
    std::memmove(to, from, bytes);
    if (!source.region || source.region->definedness.all_defined()) {
      mark_defined(target, bytes);
    } else if (target.region && !device.host_memory.contains(target.region->host)) {
      for (size_t i = 0; i < bytes; ++i) {
        target.region->definedness.set(target.offset + i,
                                       source.region->definedness.get(source.offset + i));
      }
    }
    return hipSuccess;
  });
}

hipError_t set(void* to, int value, size_t bytes) {
  return api_call([&](Device& device) {
    if (bytes == 0) return hipSuccess;
    const Place target(device, to, bytes);
    if (!target.is_valid || !target.on_device) return hipErrorInvalidValue;
    device.queue_transfer("a memset", to, nullptr, bytes);
    mark_defined(target, bytes);
    if (target.region && target.region->lazy) {
      target.region->lazy->set(target.offset, bytes, value);
    } else {
      device.memory.fill(to, bytes);
      const bool is_ours = target.region && device.memory.owns(target.region->host);
      if (is_ours && value == 0) {
        zero_pages(to, bytes);
      } else {
        std::memset(to, value, bytes);
      }
    }
    return hipSuccess;
  });
}

template <class T>
hipError_t set_items(void* to, T value, size_t count) {
  const std::vector<T> items(std::min<size_t>(count, 1 << 16), value);
  for (size_t done = 0; done < count; done += items.size()) {
    const size_t bytes = std::min(items.size(), count - done) * sizeof(T);
    const hipError_t error =
        copy(static_cast<T*>(to) + done, items.data(), bytes, hipMemcpyDefault);
    if (error != hipSuccess) return error;
  }
  return hipSuccess;
}

hipError_t for_each_row(size_t rows, auto body) {
  hipError_t error = hipSuccess;
  for (size_t row = 0; row < rows && error == hipSuccess; ++row) error = body(row);
  return error;
}

hipError_t with_symbol(const void* symbol, size_t offset, size_t bytes, auto body) {
  return api_call([&](Device& device) {
    const auto found = device.variables.find(symbol);
    if (found == device.variables.end()) return hipErrorInvalidSymbol;
    const Region* variable = device.memory.underlying(found->second.second);
    if (!variable || !variable->holds(variable->begin + offset, bytes)) return hipErrorInvalidValue;
    return body(*variable);
  });
}

}  // namespace

extern "C" {

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return copy(to, from, bytes, kind);
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  return on_stream(stream, [&] { return copy(to, from, bytes, kind); });
}
hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream) {
  const hipError_t error = hipMemcpyAsync(to, from, bytes, kind, stream);
  return error == hipSuccess ? hipStreamSynchronize(stream) : error;
}
#if HIP_VERSION_MAJOR >= 7
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t bytes) {
#else
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void* from, size_t bytes) {
#endif
  return copy(to, from, bytes, hipMemcpyHostToDevice);
}
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) {
  return copy(to, from, bytes, hipMemcpyDeviceToHost);
}
hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes) {
  return copy(to, from, bytes, hipMemcpyDeviceToDevice);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
  if (width > to_pitch || width > from_pitch) return fail_with(hipErrorInvalidPitchValue);
  return for_each_row(height, [&](size_t row) {
    return copy(static_cast<char*>(to) + row * to_pitch,
                static_cast<const char*>(from) + row * from_pitch, width, kind);
  });
}
hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
  return on_stream(
      stream, [&] { return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind); });
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return set(to, value, bytes); }
hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return on_stream(stream, [&] { return set(to, value, bytes); });
}
hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count) {
  return set(to, value, count);
}
hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count) {
  return set_items(to, value, count);
}
hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
  return set_items(to, value, count);
}
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return on_stream(stream, [&] { return set_items(to, value, count); });
}
hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  if (width > pitch) return fail_with(hipErrorInvalidValue);
  return for_each_row(
      height, [&](size_t row) { return set(static_cast<char*>(to) + row * pitch, value, width); });
}
hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  return on_stream(stream, [&] { return hipMemset2D(to, pitch, value, width, height); });
}

hipError_t hipGetSymbolAddress(void** pointer, const void* symbol) {
  return with_symbol(symbol, 0, 0, [&](const Region& at) { return answer(pointer, at.host); });
}
hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol) {
  return with_symbol(symbol, 0, 0, [&](const Region& at) { return answer(bytes, at.size); });
}
hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes,
                     [&](const Region& at) { return copy(at.host + offset, from, bytes, kind); });
}
hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
  return with_symbol(symbol, offset, bytes,
                     [&](const Region& at) { return copy(to, at.host + offset, bytes, kind); });
}
hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream) {
  return on_stream(stream, [&] { return hipMemcpyToSymbol(symbol, from, bytes, offset, kind); });
}
hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream) {
  return on_stream(stream, [&] { return hipMemcpyFromSymbol(to, symbol, bytes, offset, kind); });
}

}  // extern "C"
