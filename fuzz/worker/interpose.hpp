// The worker defines the runtime's launch, allocation and stream calls itself, and so sees the
// target's.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <string>

namespace wavefuzz {

struct Launch {
  const void* kernel;
  dim3 grid, block;
};

/// What is wrong with a launch under HIP's limits, which are checked on every device because some
/// runtimes let the product wrap. Empty if nothing is.
std::string geometry_error(const Launch& launch);

class Watcher {
 public:
  virtual ~Watcher() = default;
  /// False refuses the launch.
  virtual bool on_launch(const Launch& launch) = 0;
  /// Null if there is no room.
  virtual void* on_malloc(std::size_t bytes) = 0;
  /// False if the memory is not the watcher's.
  virtual bool on_free(void* data) = 0;
  /// Whether on_malloc returned this address, and it has not been taken back.
  virtual bool gave_out(const void* data) = 0;
};

/// Routes this thread's calls to `watcher` while it lives, apart from the watcher's own.
class Watching {
 public:
  explicit Watching(Watcher* watcher);
  ~Watching();
  Watching(const Watching&) = delete;
  Watching& operator=(const Watching&) = delete;

  static Watcher* current();

 private:
  Watcher* outer_;
};

/// Whether this process has ever had a stream that may not keep in order with the default one.
bool has_other_streams();
void note_other_stream();
/// The first also waits for the device: its call began with tensors still to be filled.
void note_new_stream();

hipError_t real_malloc(void** data, std::size_t bytes);
hipError_t real_free(void* data);

}  // namespace wavefuzz
