// LDS that is read before the wait for the load that goes straight into it. A barrier does not wait
// for such loads: the wave that issued one must, with s_waitcnt or a fence, before the barrier.
#include <fmt/core.h>

#include <deque>

#include "checkers/ordering.hpp"
#include "checkers/uses.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

/// The direct loads of one wave, which are numbered from 1 and arrive in that order.
struct LoadQueue {
  u64 issued = 0;
  u64 arrived = 0;
  u64 known_to_compiler = 0;  ///< The last that came from a builtin, and not from assembly.
  /// The last that an ordinary store follows. Stores count in s_waitcnt too, but how many the back
  /// end makes of one is unknown, so any wait is taken to cover this load.
  u64 followed = 0;

  void arrive(u64 number) { arrived = std::max(arrived, number); }
};

struct DirectLoad {
  u64 number;
  u32 wave;
  u32 site;
};

struct GroupLoads {
  std::vector<LoadQueue> queues;
  std::unordered_map<u64, DirectLoad> by_word;  ///< The last into each, by host address / 4.
};

class DirectLoadChecker : public Checker {
 public:
  explicit DirectLoadChecker(Uses& uses) : uses_(uses) {}

 private:
  bool watches(Op op) const override { return op == Op::wait || is_transfer(op); }

  void workgroup_starts(const Workgroup& group) override {
    if (groups_.size() <= group.slot) groups_.resize(group.slot + 1);
    groups_[group.slot] = {std::vector<LoadQueue>(group.unfinished), {}};
  }

  void instruction(const Wave& wave, const Instruction& in) override {
    GroupLoads& loads = groups_[wave.group->slot];
    LoadQueue& queue = loads.queues[wave.index];
    if (in.op == Op::wait) {
      queue.arrive(std::max(queue.followed, queue.issued - std::min<u64>(in.imm, queue.issued)));
      return;
    }
    const Access& access = wave.access;
    if (access.flags & flag::direct) {
      if (in.op == Op::write) issue(wave, in, loads);
    } else if (!access.region || access.region->space != Space::shared) {
      // The compiler waits for an ordinary load before it is used, and so for all loads before it.
      if (in.out) queue.arrive(queue.issued);
      queue.followed = queue.issued;
    } else {
      // It may also wait for a wave's own direct loads before that wave touches LDS.
      queue.arrive(queue.known_to_compiler);
      if (in.op == Op::read) check(wave, in, loads);
    }
  }

  static void issue(const Wave& wave, const Instruction& in, GroupLoads& loads) {
    LoadQueue& queue = loads.queues[wave.index];
    if (in.imm == 0) ++queue.issued;
    if (!(wave.access.flags & flag::from_assembly)) queue.known_to_compiler = queue.issued;
    for (const unsigned lane : each{wave.access.lanes()}) {
      for_each_word(wave, in, lane, wave.access.host[lane] + in.imm, [&](Touched word) {
        loads.by_word[word.index] = {queue.issued, wave.index, in.site};
      });
    }
  }

  void check(const Wave& wave, const Instruction& in, const GroupLoads& loads) {
    const auto is_idle = [](const LoadQueue& queue) { return queue.arrived == queue.issued; };
    if (std::ranges::all_of(loads.queues, is_idle)) return;
    const Region* region = wave.access.region;
    for (const unsigned lane : each{wave.access.lanes()}) {
      for_each_word(wave, in, lane, wave.access.host[lane] + in.imm, [&](Touched word) {
        const auto found = loads.by_word.find(word.index);
        if (found == loads.by_word.end()) return;
        const DirectLoad load = found->second;
        if (load.number <= loads.queues[load.wave].arrived) return;
        const u64 offset = wave.access.offset_of(lane) + in.imm;
        uses_.when_used(
            {uses_.follow(wave, in), lane_bit(lane), word.value_bytes},
            [=, site = in.site](const Wave& reader, unsigned) {
              object_to(
                  {reader, lane, site}, "missing-wait",
                  fmt::format("read at offset {} of {}, but wave {} has not waited for its load "
                              "into it at {}",
                              offset, describe(*region), load.wave,
                              reader.launch->module.location(load.site)),
                  region->name);
            });
      });
    }
  }

  Uses& uses_;
  std::deque<GroupLoads> groups_;
};

}  // namespace

std::unique_ptr<Checker> make_direct_load_checker(Uses& uses) {
  return std::make_unique<DirectLoadChecker>(uses);
}

}  // namespace hipemu
