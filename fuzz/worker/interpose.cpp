#include "fuzz/worker/interpose.hpp"

#include <atomic>
#include <mutex>
#include <utility>

namespace wavefuzz {
namespace {

std::recursive_mutex watcher_mutex;
Watcher* present_watcher = nullptr;
/// A tensor may be freed long after the call that made it.
Watcher* latest_watcher = nullptr;
thread_local bool is_unwatched = false;
std::atomic<bool> other_streams = false;

/// Lets one thread at a time into a watcher, whose own calls must not be taken for the target's.
struct InWatcher {
  std::scoped_lock<std::recursive_mutex> lock{watcher_mutex};
  Unwatched unwatched;
};

}  // namespace

Watcher::~Watcher() {
  const InWatcher inside;
  if (latest_watcher == this) latest_watcher = nullptr;
}

Watching::Watching(Watcher* watcher) {
  const InWatcher inside;
  present_watcher = latest_watcher = watcher;
}

Watching::~Watching() {
  const InWatcher inside;
  present_watcher = nullptr;
}

Unwatched::Unwatched() : outer_(std::exchange(is_unwatched, true)) {}
Unwatched::~Unwatched() { is_unwatched = outer_; }
bool Unwatched::is_in_force() { return is_unwatched; }

bool report_launch(const Launch& launch, hipStream_t stream) {
  if (stream != nullptr) note_other_stream();
  const InWatcher inside;
  return present_watcher == nullptr || present_watcher->on_launch(launch);
}

void report_failure(Launch launch, hipError_t status) {
  launch.status = status;
  const InWatcher inside;
  if (present_watcher != nullptr) present_watcher->on_launch_failed(launch);
}

void report_error_read() {
  const InWatcher inside;
  if (present_watcher != nullptr) present_watcher->on_error_read();
}

void report_transfer() {
  const InWatcher inside;
  if (present_watcher != nullptr) present_watcher->on_transfer();
}

std::optional<void*> watched_malloc(std::size_t bytes) {
  const InWatcher inside;
  if (present_watcher == nullptr) return std::nullopt;
  return present_watcher->on_malloc(bytes);
}

bool is_watched_memory(const void* data) {
  const InWatcher inside;
  return latest_watcher != nullptr && latest_watcher->gave_out(data);
}

bool watched_free(void* data) {
  const InWatcher inside;
  return latest_watcher != nullptr && latest_watcher->on_free(data);
}

bool has_other_streams() { return other_streams; }
void note_other_stream() { other_streams = true; }

void note_new_stream() {
  static std::atomic_flag is_known;
  note_other_stream();
  if (!is_known.test_and_set()) (void)hipDeviceSynchronize();  // A fault is met again later.
}

hipError_t real_malloc(void** data, std::size_t bytes) {
  const Unwatched unwatched;
  return hipMalloc(data, bytes);
}

hipError_t real_free(void* data) {
  const Unwatched unwatched;
  return hipFree(data);
}

}  // namespace wavefuzz
