// The resident workgroups of a launch, and the registers and shared memory that they take turns in.
#pragma once

#include <vector>

#include "executor/launch.hpp"

namespace hipemu {

class Workgroups {
 public:
  explicit Workgroups(Launch& launch) : launch_(launch) {}
  Workgroups(const Workgroups&) = delete;
  Workgroups& operator=(const Workgroups&) = delete;
  ~Workgroups();

  /// Its waves stand at the kernel's entry.
  Workgroup& start(u64 index);
  void retire(Workgroup& group) { idle_.push_back(&group); }
  u64 resident() const { return slots_ - idle_.size(); }

 private:
  Launch& launch_;
  u64 slots_ = 0;
  std::vector<Workgroup*> idle_;
};

}  // namespace hipemu
