#include "checkers/checker.hpp"

#include <algorithm>
#include "checkers/uses.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

void start_following_uses(Launch& launch) {
  if (launch.uses) return;
  auto uses = std::make_unique<Uses>();
  launch.uses = uses.get();
  launch.checkers.push_back(std::move(uses));
  launch.checkers.push_back(make_dropped_read_watcher(*launch.uses));
}

}  // namespace

void add_all_checkers(Launch& launch) {
  start_following_uses(launch);
  Uses& uses = *launch.uses;
  const auto wants = [&](const char* kind) {
    return std::ranges::count(launch.settings.ignored, kind) == 0;
  };
  auto& checkers = launch.checkers;
  if (wants("address-wrap")) checkers.push_back(make_wrap_checker());
  checkers.push_back(make_barrier_checker());
  if (wants("shared-race")) checkers.push_back(make_shared_race_checker(uses));
  if (wants("global-race")) checkers.push_back(make_global_race_checker(uses));
  if (launch.module.program.loads_directly) checkers.push_back(make_direct_load_checker(uses));
  checkers.push_back(make_undefined_value_checker());
}

void watch_dropped_reads(Wave& wave) {
  if (wave.observed) return;
  start_following_uses(*wave.launch);
  wave.launch->uses->forget(wave);
  wave.observed = true;
  wave.unobserved_end = wave.frame.routine->function->code.data();
}

}  // namespace hipemu
