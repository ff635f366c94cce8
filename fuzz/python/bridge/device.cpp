// What PyTorch and the package call: the allocator, and DLPack.
#include <dlpack/dlpack.h>

#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

void release(void* data) {
  if (data != nullptr && !watched_free(data)) (void)real_free(data);
}

struct Exported {
  DLManagedTensor managed;
  std::vector<std::int64_t> shape;
  bool owned;
};

std::string line_of_allocation;

}  // namespace

std::string PythonLauncher::allocating_line() const {
  return std::exchange(line_of_allocation, "");
}

/// For the next allocation.
extern "C" void wavefuzz_allocating_at(const char* line) { line_of_allocation = line; }

#ifndef __HIP_PLATFORM_NVIDIA__
/// The emulated chip, as JSON with the names of PyTorch's device properties.
extern "C" const char* wavefuzz_chip() {
  hipDeviceProp_t p{};
  (void)hipGetDeviceProperties(&p, 0);
  static const std::string text =
      dump({{"name", p.name},
            {"gcnArchName", p.gcnArchName},
            {"major", p.major},
            {"minor", p.minor},
            {"total_memory", p.totalGlobalMem},
            {"multi_processor_count", p.multiProcessorCount},
            {"warp_size", p.warpSize},
            {"L2_cache_size", p.l2CacheSize},
            {"regs_per_multiprocessor", p.regsPerBlock},
            {"max_threads_per_block", p.maxThreadsPerBlock},
            {"max_threads_per_multi_processor", p.maxThreadsPerMultiProcessor},
            {"shared_memory_per_block", p.sharedMemPerBlock},
            {"shared_memory_per_multiprocessor", p.sharedMemPerBlock}});
  return text.c_str();
}
#endif

/// Returns why the runtime cannot be watched, or null.
extern "C" const char* wavefuzz_watch_runtime() try {
  watch_runtime();
  return nullptr;
} catch (const Error& error) {
  static const std::string reason = error.what();
  return reason.c_str();
}

/// Null if there is no room. Memory from outside a call, as at import, is not guarded.
extern "C" void* wavefuzz_allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (const std::optional<void*> guarded = watched_malloc(bytes)) return *guarded;
  void* data = nullptr;
  return real_malloc(&data, bytes) == hipSuccess ? data : nullptr;
}

/// PyTorch would launch kernels on a null pointer, but turns an exception into its own.
extern "C" void* wavefuzz_torch_allocate(std::size_t bytes, int /*device*/, hipStream_t stream) {
  if (stream != nullptr) note_other_stream();
  void* data = wavefuzz_allocate(bytes);
  if (data == nullptr && bytes != 0) throw std::runtime_error("no device memory could be had");
  return data;
}

extern "C" void wavefuzz_torch_free(void* data, std::size_t, int /*device*/, hipStream_t) {
  release(data);
}

extern "C" bool wavefuzz_owns(const void* data) { return is_watched_memory(data); }

/// `layout` holds DLPack's code for the type, its bits, the rank and then the shape.
extern "C" DLManagedTensor* wavefuzz_dlpack(void* data, const std::int64_t* layout, bool on_gpu,
                                            bool owned) {
#ifdef __HIP_PLATFORM_NVIDIA__
  constexpr DLDeviceType gpu = kDLCUDA;
#else
  constexpr DLDeviceType gpu = kDLROCM;
#endif
  const DLDataType type{static_cast<std::uint8_t>(layout[0]), static_cast<std::uint8_t>(layout[1]),
                        1};
  const auto rank = static_cast<int>(layout[2]);
  const DLTensor tensor{data, {on_gpu ? gpu : kDLCPU, 0}, rank, type, nullptr, nullptr, 0};
  auto* exported = new Exported{{tensor, nullptr, nullptr}, {layout + 3, layout + 3 + rank}, owned};
  exported->managed.dl_tensor.shape = exported->shape.data();
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](DLManagedTensor* managed) {
    const std::unique_ptr<Exported> self(static_cast<Exported*>(managed->manager_ctx));
    if (self->owned) release(managed->dl_tensor.data);
  };
  return &exported->managed;
}

}  // namespace wavefuzz::python
