// Work on two streams that touches the same memory, with nothing to order it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "checkers/checker.hpp"
#include "hipemu/control.hpp"

namespace hipemu {

/// Ranges of addresses, merged where they touch.
class Footprint {
 public:
  void insert(u64 begin, u64 end);
  bool overlaps(u64 begin, u64 end) const;

 private:
  std::map<u64, u64> ends_;  ///< By beginning.
};

/// A launch, a copy or a memset, and the global memory that it touched.
struct Work {
  std::string name;
  bool communicates = false;  ///< Two such kernels may order themselves, with atomics.
  Footprint reads{}, writes{};
};

/// What to say if an access by `work` conflicts with one of `unordered`, or else nothing.
std::optional<std::string> stream_conflict(const Work& work,
                                           const std::vector<const Work*>& unordered, u64 begin,
                                           u64 end, bool writes);

/// Fills in the footprints of a launch's `work`.
std::unique_ptr<Checker> make_stream_race_checker(Uses& uses, Work& work,
                                                  std::vector<const Work*> unordered);

}  // namespace hipemu
