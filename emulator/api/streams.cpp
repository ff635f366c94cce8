// Streams and events. Work is finished when the call that queued it returns, so a wait only tells
// the checkers what is in order.
#include <chrono>

#include "api/device.hpp"

using namespace hipemu;

struct ihipStream_t {
  unsigned flags;
  int priority;
};

struct ihipEvent_t {
  unsigned flags;
  std::optional<std::chrono::steady_clock::time_point> recorded;
  StreamOrder::Clock clock{};
};

namespace {

template <class T>
std::map<const T*, std::unique_ptr<T>>& live() {
  static auto& objects = *new std::map<const T*, std::unique_ptr<T>>;
  return objects;
}

template <class T>
hipError_t create(T** handle, T value) {
  return api_call([&](Device&) {
    if (!handle) return hipErrorInvalidValue;
    auto object = std::make_unique<T>(value);
    *handle = object.get();
    live<T>()[*handle] = std::move(object);
    return hipSuccess;
  });
}

template <class T>
hipError_t destroy(T* handle) {
  return api_call(
      [&](Device&) { return succeed_if(live<T>().erase(handle) != 0, hipErrorInvalidHandle); });
}

hipError_t check(hipStream_t stream) {
  return succeed_if(is_stream(stream), hipErrorContextIsDestroyed);
}

hipError_t check(hipEvent_t event) {
  return api_call([&](Device&) {
    return succeed_if(live<ihipEvent_t>().contains(event), hipErrorInvalidHandle);
  });
}

hipError_t with(auto handle, auto body) {
  const std::scoped_lock lock(device().mutex);
  const hipError_t error = check(handle);
  return error == hipSuccess ? body() : error;
}

bool is_default(hipStream_t stream) { return !stream || stream == hipStreamPerThread; }

}  // namespace

bool hipemu::is_stream(hipStream_t stream) {
  const std::scoped_lock lock(device().mutex);
  return is_default(stream) || live<ihipStream_t>().contains(stream);
}

extern "C" {

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  if (flags > hipStreamNonBlocking) return fail_with(hipErrorInvalidValue);
  return api_call([&](Device& device) {
    const hipError_t error = create(stream, {flags, std::clamp(priority, -1, 1)});
    if (error == hipSuccess) device.order.add(*stream, flags != hipStreamNonBlocking);
    return error;
  });
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }
hipError_t hipStreamDestroy(hipStream_t stream) {
  return api_call([&](Device& device) {
    if (live<ihipStream_t>().contains(stream)) device.order.remove(stream);
    return destroy(stream);
  });
}

hipError_t hipDeviceSynchronize() {
  return api_call([](Device& device) {
    device.order.wait_for_all();
    return hipSuccess;
  });
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return with(stream, [&] {
    device().order.wait_on_host(device().order.clock_of(stream));
    return hipSuccess;
  });
}
/// A query always finds the work done, and so tells the host as much as a wait does.
hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return with(stream, [&] { return answer(flags, is_default(stream) ? 0 : stream->flags); });
}
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return with(stream, [&] { return answer(priority, is_default(stream) ? 0 : stream->priority); });
}
hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 1;
  if (greatest) *greatest = -1;
  return hipSuccess;
}
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return with(stream, [&] {
    return with(event, [&] {
      device().order.make_wait(stream, event->clock);
      return hipSuccess;
    });
  });
}

// A callback may tell the host that its stream has come this far, so it counts as a wait. It runs
// with no lock held, since it may itself wait for another thread.
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  if (const hipError_t error = hipStreamSynchronize(stream)) return error;
  if (!callback || flags != 0) return fail_with(hipErrorInvalidValue);
  callback(stream, hipSuccess, data);
  return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  if (const hipError_t error = hipStreamSynchronize(stream)) return error;
  if (function) function(data);
  return succeed_if(function != nullptr);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return create(event, {flags, std::nullopt});
}
hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }
hipError_t hipEventSynchronize(hipEvent_t event) {
  return with(event, [&] {
    device().order.wait_on_host(event->clock);
    return hipSuccess;
  });
}
hipError_t hipEventQuery(hipEvent_t event) { return hipEventSynchronize(event); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return with(event, [&] {
    event->recorded = std::chrono::steady_clock::now();
    event->clock = device().order.clock_of(stream);
    return check(stream);
  });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  for (hipEvent_t event : {start, stop}) {
    if (check(event) != hipSuccess || !event->recorded || event->flags & hipEventDisableTiming) {
      return fail_with(hipErrorInvalidHandle);
    }
  }
  const std::chrono::duration<float, std::milli> elapsed = *stop->recorded - *start->recorded;
  return answer(milliseconds, elapsed.count());
}

}  // extern "C"
