// How a checker observes the executor. It reports a fault with object_to, which may return.
#pragma once

#include <memory>
#include <vector>

#include "executor/wave.hpp"

namespace hipemu {

/// Lives for one launch. Each call comes before the event takes effect.
class Checker {
 public:
  virtual ~Checker() = default;
  virtual void workgroup_starts(const Workgroup& /*group*/) {}
  virtual void instruction(const Wave& /*wave*/, const Instruction& /*instruction*/) {}
  virtual void block_ends(const Wave& /*wave*/, const Block& /*block*/) {}
  virtual void barrier_opens(const Workgroup& /*group*/) {}
};

class Uses;

std::unique_ptr<Checker> make_wrap_checker();
std::unique_ptr<Checker> make_barrier_checker();
std::unique_ptr<Checker> make_shared_race_checker(Uses& uses);
std::unique_ptr<Checker> make_global_race_checker(Uses& uses);
std::unique_ptr<Checker> make_direct_load_checker(Uses& uses);
std::unique_ptr<Checker> make_undefined_value_checker();
std::unique_ptr<Checker> make_dropped_read_watcher(Uses& uses);

void add_all_checkers(Launch& launch);

/// From its next instruction on, follows what a wave does with the reads that a bound drops. Unless
/// all checkers are on, the other waves stay unobserved, and so keep their speed.
void watch_dropped_reads(Wave& wave);

}  // namespace hipemu
