// The device memory of a case: its tensors, and whatever the target allocates.
#pragma once

#include <list>
#include <string>

#include "fuzz/device/backend.hpp"
#include "fuzz/device/pool.hpp"
#include "fuzz/oracles/evidence.hpp"

namespace wavefuzz {

class Memory {
 public:
  struct Allocation {
    std::string name;
    Pool::Buffer buffer;
    Contents initial;
    bool is_targets = false;
    bool is_from_earlier_call = false;
    bool retired = false;  ///< It goes back to the pool once this call has been checked.
  };

  Memory(Pool& pool, Backend& backend) : pool_(&pool), backend_(&backend) {}

  /// Sets the poison and the placement of what is allocated from now on.
  void start_run(int run) { run_ = run; }

  /// Holds `image`, or poison without one, after Backend::flush. Throws TooLarge.
  Allocation& allocate(std::string name, std::uint64_t bytes, std::uint64_t alignment,
                       const Image* image);

  /// As `allocate`. It is named by its place among the call's allocations, and by `line` if it has
  /// one.
  Allocation& allocate_for_target(std::uint64_t bytes, const std::string& line = "");

  /// Null unless `data` starts an allocation of the target's.
  Allocation* find_targets(const void* data, bool even_retired = false);

  /// Records the allocations in `evidence`, and adds a check of the slack on both sides of each.
  void record_in(Evidence& evidence) const;

  /// Releases the tensors, and what the target has freed. What it keeps stays as it is.
  void end_call();

 private:
  void release_old_temporaries();

  Pool* pool_;
  Backend* backend_;
  int run_ = 0;
  /// The bytes of what the target has allocated in this call.
  std::vector<std::uint64_t> requested_;
  std::list<Allocation> allocations_;
};

}  // namespace wavefuzz
