// Races in shared memory. The lanes of one wave run in lockstep, so only waves can race. A read
// races only if its value is used.
#include <fmt/core.h>

#include <deque>

#include "checkers/ordering.hpp"
#include "checkers/quiet_transfers.hpp"
#include "checkers/uses.hpp"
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
  Kind kind = kRead;
  Uses::Part value{};  ///< Of a read.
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
  QuietTransfers quiet;  ///< These are not yet in the words' histories.
  std::vector<std::vector<WordHistory>> variables;
};

class SharedRaceChecker : public Checker {
 public:
  explicit SharedRaceChecker(Uses& uses) : uses_(uses) {}

 private:
  bool watches(Op op) const override { return is_transfer(op); }

  void workgroup_starts(const Workgroup& group) override {
    if (groups_.size() <= group.slot) groups_.resize(group.slot + 1);
    groups_[group.slot].variables.resize(group.shared.size());
    barrier_opens(group);
  }

  void barrier_opens(const Workgroup& group) override {
    GroupHistory& history = groups_[group.slot];
    history.ordering.forget();
    history.barrier = ++now_;
    history.quiet.barrier_opens();
  }

  void instruction(const Wave& wave, const Instruction& in) override {
    const Access& access = wave.access;
    GroupHistory& history = groups_[wave.group->slot];
    if (!access.region || access.region->space == Space::shared) {
      const Transfer transfer{&in, now_, in.op == Op::read ? uses_.follow(wave, in) : 0,
                              static_cast<u8>(wave.index),
                              (access.flags & (flag::synchronizes | flag::guess)) != 0};
      if (!history.quiet.keep(wave, transfer)) {
        catch_up(history, *wave.group);
        for (const unsigned lane : each{access.lanes()})
          check_lane({wave, lane, in.site}, transfer);
      }
    }
    // A wave's accesses to shared memory complete in order, so they need no fence.
    if (access.flags & flag::synchronizes) history.ordering.signal(wave.index, in, ++now_);
  }

  void catch_up(GroupHistory& history, const Workgroup& group) {
    history.quiet.hand_over(
        [&](const Transfer& transfer, std::size_t variable, unsigned lane, Touched touched) {
          remember(word_of(history, group, variable, touched), touch_of(transfer, lane, touched));
        });
  }

  static WordHistory& word_of(GroupHistory& history, const Workgroup& group, std::size_t variable,
                              Touched touched) {
    std::vector<WordHistory>& words = history.variables[variable];
    if (words.empty()) words.resize(group.shared[variable].region.size / 4 + 1);
    WordHistory& word = words[touched.index];
    if (word.since != history.barrier) {
      word.since = history.barrier;
      word.kinds = word.agreeing = 0;
    }
    return word;
  }

  static Touch touch_of(const Transfer& transfer, unsigned lane, Touched touched) {
    const Instruction& in = *transfer.instruction;
    const Kind kind = in.op == Op::read      ? (transfer.is_atomic ? kAtomicRead : kRead)
                      : transfer.is_atomic   ? kAtomicWrite
                      : touched.changed != 0 ? kWrite
                                             : kRewrite;
    return {transfer.time,
            in.site,
            transfer.wave,
            static_cast<u8>(lane),
            touched.bytes,
            kind,
            {transfer.read, lane_bit(lane), touched.value_bytes}};
  }

  void check_lane(Culprit culprit, const Transfer& transfer) {
    const auto [wave, lane, site] = culprit;
    const Region& region = wave.access.region_of(lane);
    if (region.space != Space::shared) return;
    GroupHistory& history = groups_[wave.group->slot];
    const std::size_t variable = variable_index(*wave.group, region);
    const Instruction& in = *transfer.instruction;
    const u64 offset = wave.access.offset_of(lane) + in.imm;
    for_each_word(wave, in, lane, offset, [&](Touched touched) {
      WordHistory& word = word_of(history, *wave.group, variable, touched);
      const Touch touch = touch_of(transfer, lane, touched);
      for_each_rival(history, word, touch,
                     [&](const Touch& other) { judge(culprit, region, offset, touch, other); });
      remember(word, touch);
    });
  }

  static void for_each_rival(const GroupHistory& history, const WordHistory& word,
                             const Touch& touch, auto visit) {
    unsigned conflicts = kConflicts[touch.kind] & word.kinds;
    if (touch.kind <= kAtomicRead && has_lane(word.agreeing, touch.wave)) {
      conflicts &= ~(1U << kWrite);
    }
    for (const unsigned other_kind : each{conflicts}) {
      for (const Touch& other : word.touches[other_kind]) {
        if ((other.bytes & touch.bytes) && other.wave != touch.wave &&
            !history.ordering.orders(other.wave, other.time, touch.wave)) {
          visit(other);
        }
      }
    }
  }

  /// Reports a race at once, unless one side is a read whose value has not been used yet.
  void judge(Culprit culprit, const Region& region, u64 offset, const Touch& touch,
             const Touch& earlier) {
    const bool reads_now = touch.kind <= kAtomicRead;
    if (!reads_now && (earlier.kind > kAtomicRead || uses_.was_used(earlier.value))) {
      complain(culprit, region, offset, touch, earlier);
    }
    const Touch& read = reads_now ? touch : earlier;
    const Touch& write = reads_now ? earlier : touch;
    uses_.when_used(read.value, [&region, offset, read, write](const Wave& reader, unsigned lane) {
      complain({reader, lane, read.site}, region, offset, read, write);
    });
  }

  static void complain(Culprit culprit, const Region& region, u64 offset, const Touch& own,
                       const Touch& other) {
    object_to(culprit, "shared-race",
              fmt::format("{} at offset {} of {} races with the {} at {} by wave {}, lane {}",
                          kNames[own.kind], offset, describe(region), kNames[other.kind],
                          culprit.wave.launch->module.location(other.site), other.wave, other.lane),
              region.name);
  }

  void remember(WordHistory& word, Touch touch) {
    auto& [latest, before] = word.touches[touch.kind];
    if (!has_lane(word.kinds, touch.kind)) {
      before.bytes = 0;
    } else if (latest.wave == touch.wave && latest.value.read == touch.value.read) {
      // This is another lane of the same read, or another write by the same wave.
      touch.bytes |= latest.bytes;
      touch.value.lanes |= latest.value.lanes;
      touch.value.bytes |= latest.value.bytes;
    } else if (touch.kind > kAtomicRead) {
      if (before.wave == touch.wave) touch.bytes |= before.bytes;
      before = latest;
    } else if (!tells_more(before, latest, touch.wave)) {
      before = latest;
    }
    latest = touch;
    word.kinds |= 1U << touch.kind;
    if (touch.kind == kWrite) word.agreeing = 0;
    if (touch.kind == kRewrite) word.agreeing |= 1U << touch.wave;
  }

  /// Which of two reads to keep beside a new one by `wave`: one by another wave, and one in use.
  bool tells_more(const Touch& before, const Touch& latest, u8 wave) {
    if (before.bytes == 0 || before.wave == wave) return false;
    return latest.wave == wave || (uses_.was_used(before.value) && !uses_.was_used(latest.value));
  }

  Uses& uses_;
  u64 now_ = 0;  ///< It advances at each barrier and atomic.
  std::deque<GroupHistory> groups_;
};

}  // namespace

std::unique_ptr<Checker> make_shared_race_checker(Uses& uses) {
  return std::make_unique<SharedRaceChecker>(uses);
}

}  // namespace hipemu
