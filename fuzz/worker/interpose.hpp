// The worker stands between the target and the GPU runtime, and so sees what is launched and
// allocated, by whichever library and on whichever thread.
#pragma once

#include <optional>

#include "fuzz/worker/launch_record.hpp"

namespace wavefuzz {

/// Begins to see the runtime's calls. It must come before the target's code is loaded, which might
/// keep their addresses. Calling it again does nothing.
void watch_runtime();

/// Whether a call in which no launch was seen has launched nothing. It is false only on NVIDIA,
/// under a profiler or a debugger that has taken the driver's callbacks for itself.
bool sees_every_launch();

/// No two of its functions run at once, but they may run on any of the target's threads.
class Watcher {
 public:
  virtual ~Watcher();
  /// Comes before the runtime gets the launch. False refuses it, where that is possible.
  virtual bool on_launch(const Launch& launch) = 0;
  /// The runtime has refused a launch that `on_launch` was told of. `launch.status` says why.
  virtual void on_launch_failed(const Launch& launch) = 0;
  /// The target has learnt of its failed launches from hipGetLastError, and may have dealt with
  /// them.
  virtual void on_error_read() = 0;
  /// The device sets its memory, or copies within it.
  virtual void on_transfer() = 0;
  /// Null if there is no room.
  virtual void* on_malloc(std::size_t bytes) = 0;
  /// False if the memory is not the watcher's.
  virtual bool on_free(void* data) = 0;
  /// Whether on_malloc returned this address, and it has not been taken back.
  virtual bool gave_out(const void* data) = 0;
};

/// Routes the calls of every thread to `watcher` while it lives, apart from the watcher's own.
class Watching {
 public:
  explicit Watching(Watcher* watcher);
  ~Watching();
  Watching(const Watching&) = delete;
  Watching& operator=(const Watching&) = delete;
};

/// While it lives, this thread's calls are not the target's, and go straight to the runtime.
class Unwatched {
 public:
  Unwatched();
  ~Unwatched();
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;

  static bool is_in_force();

 private:
  bool outer_;
};

// Each of these tells the present watcher, if there is one.
bool report_launch(const Launch& launch, hipStream_t stream);
void report_failure(Launch launch, hipError_t status);
void report_error_read();
void report_transfer();

/// Memory from the present watcher: null if it has no room, and nothing if there is no watcher.
std::optional<void*> watched_malloc(std::size_t bytes);
/// Whether the watcher that gave out this address still holds it.
bool is_watched_memory(const void* data);
/// Gives memory back to the watcher that it came from, even long after the call. False if it came
/// from none.
bool watched_free(void* data);

/// Whether this process has ever had a stream that may not keep in order with the default one.
bool has_other_streams();
void note_other_stream();
/// The first also waits for the device: its call began with tensors still to be filled.
void note_new_stream();

hipError_t real_malloc(void** data, std::size_t bytes);
hipError_t real_free(void* data);

}  // namespace wavefuzz
