// How a checker observes the executor. It objects by calling report.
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

std::unique_ptr<Checker> make_wrap_checker();
std::unique_ptr<Checker> make_barrier_checker();
std::unique_ptr<Checker> make_shared_race_checker();
std::unique_ptr<Checker> make_global_race_checker();
std::unique_ptr<Checker> make_undefined_value_checker();

inline std::vector<std::unique_ptr<Checker>> all_checkers() {
  std::vector<std::unique_ptr<Checker>> checkers;
  for (const auto make : {make_wrap_checker, make_barrier_checker, make_shared_race_checker,
                          make_global_race_checker, make_undefined_value_checker}) {
    checkers.push_back(make());
  }
  return checkers;
}

}  // namespace hipemu
