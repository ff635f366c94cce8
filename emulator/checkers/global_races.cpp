// Plain writes of different values to the same global memory, from different workgroups.
#include <fmt/core.h>

#include "checkers/ordering.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

struct LastWrite {
  u64 group = 0;
  u64 time = 0;
  u32 site = 0;
  u8 bytes = 0;
};

class GlobalRaceChecker : public Checker {
  void instruction(const Wave& wave, const Instruction& in) override {
    const u64 group = wave.group->index;
    if (in.op == Op::fence) ordering_.fence(group);
    if (!is_transfer(in)) return;
    const Access& access = wave.access;
    if (access.region && access.region->space != Space::global) return;
    if (access.flags & flag::synchronizes) return ordering_.synchronize(group, in);
    if (in.op != Op::write) return;

    const u64 now = ordering_.tick();
    for (const unsigned lane : each{access.lanes()}) {
      const Region& region = access.region_of(lane);
      if (region.space != Space::global) continue;
      for_each_word(
          wave, in, lane, access.host[lane] + in.imm, [&](u64 word, u8 bytes, u8 changed) {
            LastWrite& last = last_write(word);
            if (last.group == group) {
              bytes |= last.bytes;
            } else if ((last.bytes & changed) && !ordering_.orders(last.group, last.time, group)) {
              report(
                  {wave, lane, in.site}, "global-race",
                  fmt::format(
                      "write at offset {} of {} conflicts with the write at {} by workgroup {}",
                      access.offset_of(lane) + in.imm, describe(region),
                      wave.launch->module.location(last.site), wave.launch->group_name(last.group)),
                  region.name);
            }
            last = {group, now, in.site, bytes};
          });
    }
  }

  LastWrite& last_write(u64 word) {
    if (!recent_ || recent_index_ != word / kPageWords) {
      recent_index_ = word / kPageWords;
      recent_ = &pages_[recent_index_];
    }
    return (*recent_)[word % kPageWords];
  }

  static constexpr u64 kPageWords = 256;
  using Page = std::array<LastWrite, kPageWords>;
  Ordering ordering_;
  std::unordered_map<u64, Page> pages_;
  Page* recent_ = nullptr;
  u64 recent_index_ = 0;
};

}  // namespace

std::unique_ptr<Checker> make_global_race_checker() {
  return std::make_unique<GlobalRaceChecker>();
}

}  // namespace hipemu
