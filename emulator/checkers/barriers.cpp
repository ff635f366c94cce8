// A barrier that part of a workgroup misses.
#include <fmt/core.h>

#include "executor/launch.hpp"

namespace hipemu {
namespace {

class BarrierChecker : public Checker {
  bool watches(Op /*op*/) const override { return false; }

  void block_ends(const Wave& wave, const Block& block) override {
    if (block.exit != Exit::barrier || wave.active == wave.launched) return;
    object_to({wave, first_lane(wave.launched & ~wave.active), block.site}, "barrier-divergence",
              fmt::format("only {} of a wave's {} lanes reach this barrier",
                          std::popcount(wave.active), std::popcount(wave.launched)));
  }

  void barrier_opens(const Workgroup& group) override {
    const Wave& first = **std::ranges::min_element(group.at_barrier, {}, &Wave::index);
    const Launch& launch = *first.launch;
    for (u32 i = 0; i < launch.waves_per_group(); ++i) {
      const Wave& wave = *group.waves[i];
      if (wave.barrier == first.barrier) continue;
      object_to(
          {wave, 0, first.barrier->site}, "barrier-divergence",
          fmt::format("wave {} waits at this barrier, but wave {} {}", first.index, i,
                      wave.barrier ? "at the one at " + launch.module.location(wave.barrier->site)
                                   : "has ended without reaching it"));
    }
  }
};

}  // namespace

std::unique_ptr<Checker> make_barrier_checker() { return std::make_unique<BarrierChecker>(); }

}  // namespace hipemu
