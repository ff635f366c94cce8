// The one emulated device, and what every HIP call shares.
#pragma once

#include <hip/hip_runtime_api.h>

#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "api/stream_order.hpp"
#include "executor/launch.hpp"

/// What hipFunction_t points to.
struct ihipModuleSymbol_t {
  hipemu::Module* module;
  const hipemu::Kernel* kernel;
};

namespace hipemu {

using Entry = ihipModuleSymbol_t;

inline constexpr u32 kMaxGroupSize = 1024;
inline constexpr u32 kMaxUnitThreads = 2048;

struct Device {
  Device();

  std::recursive_mutex mutex;
  GlobalMemory memory;
  std::list<Module> modules;
  std::unordered_map<const void*, Entry> kernels;  ///< By the address of the host's stub.
  std::unordered_map<const void*, std::pair<Module*, std::byte*>> variables;  ///< Likewise.
  std::set<const void*> host_memory;  ///< Pinned, registered or managed.
  const Chip* loaded_chip;            ///< Of the last module that has kernels.

  Settings settings;           ///< Outside a run, from the environment.
  std::optional<Outcome> run;  ///< Between begin_run and end_run.

  std::set<std::string> noted;  ///< The kind and line of each note that has been printed.

  ByteSet written;  ///< By the last launch.

  StreamOrder order;
  std::optional<hipStream_t> stream;  ///< Of the call in progress, if it is asynchronous.

  const Chip& chip() const { return *loaded_chip; }
  /// Null if the image was not made by hipemu-cc.
  Module* load(const void* image, std::size_t available = SIZE_MAX);
  void unload(Module* module);

  /// How many workgroups of a kernel fit on one compute unit.
  u32 occupancy(const Entry& entry, u32 group_size, u64 dynamic_shared_bytes) const;
  hipError_t launch(const Entry& entry, dim3 grid, dim3 block, void* const* arguments,
                    u64 dynamic_shared_bytes, bool cooperative = false);

  /// Tells the stream checker of a copy or a memset. `from` is null for a memset.
  void queue_transfer(const char* name, const void* to, const void* from, std::size_t bytes);

  /// Whether work that reads what earlier launches wrote should go ahead. If some workgroups were
  /// left out it cannot, and the run is abandoned.
  bool may_continue();
};

/// Never destroyed, since programs free memory from static destructors.
Device& device();

/// What hipGetLastError returns.
hipError_t& last_error();

bool is_stream(hipStream_t stream);

/// Runs the body of a HIP call. All work is done at once, in the order of the calls.
hipError_t api_call(auto body) {
  const std::scoped_lock lock(device().mutex);
  const hipError_t error = body(device());
  if (error != hipSuccess) last_error() = error;
  return error;
}

/// Runs the body of a call that queues work on a stream, and does not wait for it.
hipError_t on_stream(hipStream_t stream, auto body) {
  return api_call([&](Device& device) {
    if (!is_stream(stream)) return hipErrorContextIsDestroyed;
    const auto outer = std::exchange(device.stream, stream);
    const hipError_t error = body();
    device.stream = outer;
    return error;
  });
}

/// A call whose only effect is to set `*out`.
template <class T>
hipError_t answer(T* out, auto value) {
  return api_call([&](Device&) {
    if (!out) return hipErrorInvalidValue;
    *out = value;
    return hipSuccess;
  });
}

inline hipError_t fail_with(hipError_t error) {
  return api_call([&](Device&) { return error; });
}

inline hipError_t succeed_if(bool condition, hipError_t otherwise = hipErrorInvalidValue) {
  return condition ? hipSuccess : fail_with(otherwise);
}

}  // namespace hipemu
