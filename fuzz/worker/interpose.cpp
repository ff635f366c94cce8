#include "fuzz/worker/interpose.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <utility>

// On NVIDIA the HIP names are macros, so these give CUDA's.
#define WAVEFUZZ_QUOTE(name) #name
#define WAVEFUZZ_NEXT(name) (reinterpret_cast<Function*>(dlsym(RTLD_NEXT, WAVEFUZZ_QUOTE(name))))

namespace wavefuzz {
namespace {

thread_local Watcher* current = nullptr;
std::atomic<bool> other_streams = false;

bool allow(const Launch& launch, hipStream_t stream) {
  if (stream != nullptr) note_other_stream();
  Watcher* const watcher = current;
  const Watching pause(nullptr);
  return watcher == nullptr || watcher->on_launch(launch);
}

}  // namespace

std::string geometry_error(const Launch& launch) {
  const std::array<std::uint64_t, 3> grid{launch.grid.x, launch.grid.y, launch.grid.z};
  const std::array<std::uint64_t, 3> block{launch.block.x, launch.block.y, launch.block.z};
  constexpr std::array<std::uint64_t, 3> most_blocks{0x7fffffff, 65535, 65535};
  const auto complaint = [&](std::string_view what) {
    return fmt::format("a launch of ({}, {}, {}) blocks of ({}, {}, {}) threads {}", grid[0],
                       grid[1], grid[2], block[0], block[1], block[2], what);
  };
  std::uint64_t threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid[axis] == 0 || block[axis] == 0) return complaint("is empty, which HIP refuses");
    threads *= block[axis];
    if (threads > 1024) return complaint("has over 1,024 threads in a block");
    if (grid[axis] > most_blocks[axis]) {
      return complaint(fmt::format("has over {} blocks along {}", most_blocks[axis], "xyz"[axis]));
    }
    if (grid[axis] * block[axis] > 0xffffffff) {
      return complaint(fmt::format("has 2^32 threads or more along {}", "xyz"[axis]));
    }
  }
  return "";
}

Watching::Watching(Watcher* watcher) : outer_(std::exchange(wavefuzz::current, watcher)) {}
Watching::~Watching() { wavefuzz::current = outer_; }
Watcher* Watching::current() { return wavefuzz::current; }

bool has_other_streams() { return other_streams; }
void note_other_stream() { other_streams = true; }

void note_new_stream() {
  static std::atomic_flag is_known;
  note_other_stream();
  if (!is_known.test_and_set()) (void)hipDeviceSynchronize();  // A fault is met again later.
}

hipError_t real_malloc(void** data, std::size_t bytes) {
  using Function = hipError_t(void**, std::size_t);
  static Function* const next = WAVEFUZZ_NEXT(hipMalloc);
  return next(data, bytes);
}

hipError_t real_free(void* data) {
  using Function = hipError_t(void*);
  static Function* const next = WAVEFUZZ_NEXT(hipFree);
  return next(data);
}

}  // namespace wavefuzz

extern "C" hipError_t hipMalloc(void** data, std::size_t bytes) {
  wavefuzz::Watcher* const watcher = wavefuzz::current;
  if (watcher == nullptr || bytes == 0) return wavefuzz::real_malloc(data, bytes);
  const wavefuzz::Watching pause(nullptr);
  *data = watcher->on_malloc(bytes);
  return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
}

extern "C" hipError_t hipFree(void* data) {
  wavefuzz::Watcher* const watcher = wavefuzz::current;
  const wavefuzz::Watching pause(nullptr);
  return watcher != nullptr && watcher->on_free(data) ? hipSuccess : wavefuzz::real_free(data);
}

// A stream from hipStreamCreate keeps in order with the default one. These two may make any kind.
extern "C" hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  using Function = hipError_t(hipStream_t*, unsigned);
  wavefuzz::note_new_stream();
  return WAVEFUZZ_NEXT(hipStreamCreateWithFlags)(stream, flags);
}

extern "C" hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags,
                                                  int priority) {
  using Function = hipError_t(hipStream_t*, unsigned, int);
  wavefuzz::note_new_stream();
  return WAVEFUZZ_NEXT(hipStreamCreateWithPriority)(stream, flags, priority);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WAVEFUZZ_WATCH_LAUNCHES(name, Kernel)                                                 \
  extern "C" hipError_t name(Kernel kernel, dim3 grid, dim3 block, void** arguments,          \
                             std::size_t shared_bytes, hipStream_t stream) {                  \
    using Function = hipError_t(Kernel, dim3, dim3, void**, std::size_t, hipStream_t);        \
    static Function* const next = WAVEFUZZ_NEXT(name);                                        \
    if (!wavefuzz::allow({kernel, grid, block}, stream)) return hipErrorInvalidConfiguration; \
    const wavefuzz::Watching pause(nullptr);                                                  \
    return next(kernel, grid, block, arguments, shared_bytes, stream);                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

WAVEFUZZ_WATCH_LAUNCHES(hipLaunchKernel, const void*)
#if defined(CUDART_VERSION) && CUDART_VERSION >= 13000
WAVEFUZZ_WATCH_LAUNCHES(__cudaLaunchKernel, cudaKernel_t)  // What <<< >>> calls there.
#endif
