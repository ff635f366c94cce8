// Which work the streams, events and waits of a program have put in order. The emulator runs all
// work at once, so this matters only to the checker of races between streams.
#pragma once

#include <hip/hip_runtime_api.h>

#include <list>
#include <map>

#include "checkers/stream_races.hpp"

namespace hipemu {

/// Where it is unclear whether HIP orders two things, this takes it that HIP does.
class StreamOrder {
 public:
  /// For each stream, by number, how much of its work is known to have finished.
  using Clock = std::map<u64, u64>;

  /// A blocking stream takes turns with the default stream, as if they were one.
  void add(hipStream_t stream, bool is_blocking);
  void remove(hipStream_t stream);
  bool has_several() const { return streams_.size() > 1; }

  /// What will have finished when a stream gets to the work that is queued on it next.
  Clock clock_of(hipStream_t stream);
  void make_wait(hipStream_t stream, const Clock& clock);
  void wait_on_host(const Clock& clock);
  void wait_for_all() { pending_.clear(); }

  /// The earlier work that may still run when a stream begins its next.
  std::vector<const Work*> unordered_with(hipStream_t stream);
  void queue(hipStream_t stream, Work work);

 private:
  struct Stream {
    u64 number = 0;
    bool is_blocking = true;
    Clock clock{};
  };
  struct Queued {
    u64 stream, place;
    Work work;
    bool is_within(const Clock& clock) const;
  };

  Stream& find(hipStream_t stream);

  std::map<hipStream_t, Stream> streams_{{nullptr, Stream{0, true, {}}}};
  u64 streams_made_ = 0;
  std::list<Queued> pending_;  ///< What the host has not waited for.
};

}  // namespace hipemu
