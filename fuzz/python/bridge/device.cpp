// What PyTorch and Triton call: the allocator, the launch check, and DLPack.
#include <dlpack/dlpack.h>

#include <algorithm>
#include <mutex>

#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

// A tensor may be freed on any thread, and long after the call that made it.
std::recursive_mutex device_mutex;
Watcher* owner = nullptr;
bool in_call = false;

/// The engine's own work must not be taken for the target's.
struct Entering {
  std::scoped_lock<std::recursive_mutex> lock{device_mutex};
  Watching pause{nullptr};
};

void release(void* data) {
  const Entering entering;
  if (data != nullptr && (owner == nullptr || !owner->on_free(data))) (void)real_free(data);
}

struct Exported {
  DLManagedTensor managed;
  std::vector<std::int64_t> shape;
  bool owned;
};

}  // namespace

Serving::Serving() {
  const std::scoped_lock lock(device_mutex);
  owner = Watching::current();
  in_call = true;
}

Serving::~Serving() {
  const std::scoped_lock lock(device_mutex);
  in_call = false;
}

/// Null if there is no room. Memory from outside a call, as at import, is not guarded.
extern "C" void* wavefuzz_allocate(std::size_t bytes) {
  const Entering entering;
  void* data = nullptr;
  if (bytes == 0) return nullptr;
  if (in_call) return owner->on_malloc(bytes);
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

extern "C" void wavefuzz_other_stream() { note_new_stream(); }

extern "C" bool wavefuzz_owns(const void* data) {
  const Entering entering;
  return owner != nullptr && owner->gave_out(data);
}

/// False refuses the launch.
extern "C" bool wavefuzz_launching(const void* kernel, std::uint64_t x, std::uint64_t y,
                                   std::uint64_t z, std::uint64_t threads) {
  const Entering entering;
  const auto narrow = [](std::uint64_t n) {
    return static_cast<unsigned>(std::min<std::uint64_t>(n, UINT32_MAX));
  };
  return !in_call ||
         owner->on_launch({kernel, dim3(narrow(x), narrow(y), narrow(z)), dim3(narrow(threads))});
}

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
