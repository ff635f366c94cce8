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
  launch.checkers.add(std::move(uses));
  launch.checkers.add(make_dropped_read_watcher(*launch.uses));
}

}  // namespace

void Checkers::add(std::unique_ptr<Checker> checker) {
  checker->bit_ = 1U << all_.size();
  for (unsigned op = 0; op < watchers_.size(); ++op) {
    if (checker->watches(static_cast<Op>(op))) watchers_[op] |= checker->bit_;
  }
  if (checker->only_watches_addresses()) address_watchers_ |= checker->bit_;
  all_.push_back(std::move(checker));
}

void add_all_checkers(Launch& launch) {
  start_following_uses(launch);
  Uses& uses = *launch.uses;
  const auto wants = [&](const char* kind) {
    return std::ranges::count(launch.settings.ignored, kind) == 0;
  };
  auto& checkers = launch.checkers;
  if (wants("address-wrap")) checkers.add(make_wrap_checker());
  checkers.add(make_barrier_checker());
  if (wants("shared-race") && launch.waves_per_group() > 1)
    checkers.add(make_shared_race_checker(uses));
  if (wants("global-race")) checkers.add(make_global_race_checker(uses));
  if (launch.module.program.loads_directly) checkers.add(make_direct_load_checker(uses));
  checkers.add(make_undefined_value_checker());
}

void watch_dropped_reads(Wave& wave) {
  if (wave.observed) return;
  start_following_uses(*wave.launch);
  wave.observed = true;
  wave.unobserved_end = wave.frame.routine->function->code.data();
}

}  // namespace hipemu
