// Races in shared memory. The lanes of one wave run in lockstep, so only waves can race.
#include <fmt/core.h>

#include <deque>

#include "checkers/ordering.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

/// A rewrite stores the value that was already there.
enum Kind : u8 { kRead, kAtomicRead, kRewrite, kWrite, kAtomicWrite, kKinds };

constexpr std::array kNames{"read", "atomic read", "write", "write", "atomic write"};

/// For each kind, a bit for each earlier kind that it races with.
constexpr std::array<unsigned, kKinds> kConflicts{
    1 << kWrite | 1 << kAtomicWrite,          1 << kWrite, 0, (1 << kKinds) - 1,
    1 << kRead | 1 << kRewrite | 1 << kWrite,
};

struct Touch {
  u64 time = 0;
  u32 site = 0;
  u8 wave = 0;
  u8 lane = 0;
  u8 bytes = 0;
};

struct WordHistory {
  u64 since = 0;     ///< The barrier that the rest dates from.
  u32 kinds = 0;     ///< Which of `touches` are in use.
  u32 agreeing = 0;  ///< Waves that wrote the present value, and so may read it.
  std::array<std::array<Touch, 2>, kKinds> touches;  ///< The last two waves of each kind.
};

struct GroupHistory {
  Ordering ordering;
  u64 barrier = 0;
  std::vector<std::vector<WordHistory>> variables;
};

class SharedRaceChecker : public Checker {
  void workgroup_starts(const Workgroup& group) override {
    if (groups_.size() <= group.slot) groups_.resize(group.slot + 1);
    groups_[group.slot].variables.resize(group.shared.size());
    barrier_opens(group);
  }

  void barrier_opens(const Workgroup& group) override {
    GroupHistory& history = groups_[group.slot];
    history.ordering.forget();
    history.barrier = history.ordering.tick();
  }

  void instruction(const Wave& wave, const Instruction& in) override {
    if (!is_transfer(in)) return;
    const Access& access = wave.access;
    GroupHistory& history = groups_[wave.group->slot];
    if (!access.region || access.region->space == Space::shared) {
      const u64 now = history.ordering.tick();
      for (const unsigned lane : each{access.lanes()}) check_lane({wave, lane, in.site}, in, now);
    }
    if (access.flags & flag::synchronizes) {
      // A wave's accesses to shared memory complete in order, so they need no fence.
      history.ordering.fence(wave.index);
      history.ordering.synchronize(wave.index, in);
    }
  }

  void check_lane(Culprit culprit, const Instruction& in, u64 now) {
    const auto [wave, lane, site] = culprit;
    const Region& region = wave.access.region_of(lane);
    if (region.space != Space::shared) return;
    GroupHistory& history = groups_[wave.group->slot];
    std::size_t variable = 0;
    while (&wave.group->shared[variable].region != &region) ++variable;
    std::vector<WordHistory>& words = history.variables[variable];
    if (words.empty()) words.resize(region.size / 4 + 1);

    const bool is_atomic = wave.access.flags & flag::synchronizes;
    const u64 offset = wave.access.offset_of(lane) + in.imm;
    for_each_word(wave, in, lane, offset, [&](u64 index, u8 bytes, u8 changed) {
      WordHistory& word = words[index];
      if (word.since != history.barrier) {
        word.since = history.barrier;
        word.kinds = word.agreeing = 0;
      }
      const Kind kind = in.op == Op::read ? (is_atomic ? kAtomicRead : kRead)
                        : is_atomic       ? kAtomicWrite
                        : changed != 0    ? kWrite
                                          : kRewrite;
      const Touch touch{now, site, static_cast<u8>(wave.index), static_cast<u8>(lane), bytes};
      if (const Touch* other = find_race(history, word, kind, touch)) {
        const auto other_kind = (other - word.touches[0].data()) / 2;
        report(culprit, "shared-race",
               fmt::format("{} at offset {} of {} races with the {} at {} by wave {}, lane {}",
                           kNames[kind], offset, describe(region), kNames[other_kind],
                           wave.launch->module.location(other->site), other->wave, other->lane),
               region.name);
      }
      remember(word, kind, touch);
    });
  }

  static const Touch* find_race(const GroupHistory& history, const WordHistory& word, Kind kind,
                                const Touch& touch) {
    unsigned conflicts = kConflicts[kind] & word.kinds;
    if (kind <= kAtomicRead && has_lane(word.agreeing, touch.wave)) conflicts &= ~(1U << kWrite);
    for (const unsigned other_kind : each{conflicts}) {
      for (const Touch& other : word.touches[other_kind]) {
        if ((other.bytes & touch.bytes) && other.wave != touch.wave &&
            !history.ordering.orders(other.wave, other.time, touch.wave)) {
          return &other;
        }
      }
    }
    return nullptr;
  }

  static void remember(WordHistory& word, Kind kind, Touch touch) {
    auto& [latest, before] = word.touches[kind];
    if (!has_lane(word.kinds, kind)) {
      before.bytes = 0;
    } else if (latest.wave == touch.wave) {
      touch.bytes |= latest.bytes;
    } else {
      if (before.wave == touch.wave) touch.bytes |= before.bytes;
      before = latest;
    }
    latest = touch;
    word.kinds |= 1U << kind;
    if (kind == kWrite) word.agreeing = 0;
    if (kind == kRewrite) word.agreeing |= 1U << touch.wave;
  }

  std::deque<GroupHistory> groups_;
};

}  // namespace

std::unique_ptr<Checker> make_shared_race_checker() {
  return std::make_unique<SharedRaceChecker>();
}

}  // namespace hipemu
