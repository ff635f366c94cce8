// The target's device memory comes from the watcher, which guards and poisons it.
#include "fuzz/worker/wrappers.hpp"

#ifdef __HIP_PLATFORM_NVIDIA__
#define WAVEFUZZ_CALL(name) "cuda" name
#define WAVEFUZZ_PER_THREAD(name) "cuda" name "_ptsz"
#else
#define WAVEFUZZ_CALL(name) "hip" name
#define WAVEFUZZ_PER_THREAD(name) "hip" name "_spt"
#endif

namespace wavefuzz {
namespace {

hipError_t give_memory(const auto& pass_on, void** data, std::size_t bytes) {
  const std::optional<void*> given =
      data != nullptr && bytes != 0 ? watched_malloc(bytes) : std::nullopt;
  if (!given) return pass_on();
  *data = *given;
  return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
}

/// What is allocated while a graph is recorded belongs to the graph, and so stays the runtime's.
hipError_t give_memory(const auto& pass_on, void** data, std::size_t bytes, hipStream_t stream) {
  if (stream != nullptr) note_other_stream();
  return is_recording(stream) ? pass_on() : give_memory(pass_on, data, bytes);
}

}  // namespace

void wrap_allocations(Wrappers& wrappers) {
  using std::size_t;
  wrappers.add<void**, size_t>(Named<WAVEFUZZ_CALL("Malloc")>{}, [](auto pass_on, auto... all) {
    return give_memory(pass_on, all...);
  });
  // Any flag asks for another kind of memory than the watcher has.
  wrappers.add<void**, size_t, unsigned>(
      Named<"hipExtMallocWithFlags">{},
      [](auto pass_on, void** data, size_t bytes, unsigned flags) {
        return flags == 0 ? give_memory(pass_on, data, bytes) : pass_on();
      });
  wrappers.add<void**, size_t*, size_t, size_t>(
      Named<WAVEFUZZ_CALL("MallocPitch")>{},
      [](auto pass_on, void** data, size_t* pitch, size_t width, size_t height) {
        constexpr size_t alignment = 256;
        const size_t row = (width + alignment - 1) / alignment * alignment;
        size_t bytes = 0;
        if (pitch == nullptr || __builtin_mul_overflow(row, height, &bytes)) return pass_on();
        *pitch = row;
        return give_memory(pass_on, data, bytes);
      });
  wrappers.add<void**, size_t, hipStream_t>(
      Named<WAVEFUZZ_CALL("MallocAsync"), WAVEFUZZ_PER_THREAD("MallocAsync")>{},
      [](auto pass_on, auto... all) { return give_memory(pass_on, all...); });
  wrappers.add<void**, size_t, void*, hipStream_t>(
      Named<WAVEFUZZ_CALL("MallocFromPoolAsync"), WAVEFUZZ_PER_THREAD("MallocFromPoolAsync")>{},
      [](auto pass_on, void** data, size_t bytes, void* /*pool*/, hipStream_t stream) {
        return give_memory(pass_on, data, bytes, stream);
      });

  wrappers.add<void*>(Named<WAVEFUZZ_CALL("Free")>{}, [](auto pass_on, void* data) {
    // The runtime's own waits for the device, and a target may rely on that.
    return watched_free(data) ? hipDeviceSynchronize() : pass_on();
  });
  // The watcher reuses nothing before the call has ended, so this need not keep in order.
  wrappers.add<void*, hipStream_t>(
      Named<WAVEFUZZ_CALL("FreeAsync"), WAVEFUZZ_PER_THREAD("FreeAsync")>{},
      [](auto pass_on, void* data, auto) { return watched_free(data) ? hipSuccess : pass_on(); });

  // A stream from hipStreamCreate keeps in order with the default one. These may make any kind.
  const auto making_stream = [](auto pass_on, auto...) {
    note_new_stream();
    return pass_on();
  };
  wrappers.add<hipStream_t*, unsigned>(Named<WAVEFUZZ_CALL("StreamCreateWithFlags")>{},
                                       making_stream);
  wrappers.add<hipStream_t*, unsigned, int>(Named<WAVEFUZZ_CALL("StreamCreateWithPriority")>{},
                                            making_stream);
  wrappers.add<hipStream_t*, unsigned, const unsigned*>(Named<"hipExtStreamCreateWithCUMask">{},
                                                        making_stream);
}

}  // namespace wavefuzz

#undef WAVEFUZZ_CALL
#undef WAVEFUZZ_PER_THREAD
