// Races in global memory, between the plain accesses of different waves: two writes of different
// values, or a write that changes what a read uses.
#include <fmt/core.h>

#include <deque>
#include <unordered_set>

#include "checkers/ordering.hpp"
#include "checkers/uses.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

/// One wave's access to some bytes of a word.
struct Visit {
  u64 group = 0;
  u64 time = 0;
  u32 site = 0;
  u8 wave = 0;
  u8 bytes = 0;
  u8 changed = 0;  ///< Of a write: the bytes that hold what they do only because of it.

  bool same_wave(const Visit& other) const { return group == other.group && wave == other.wave; }
};

struct ReadVisit : Visit {
  Uses::Part value;
};

/// An item for each word of global memory, kept only for the pages that have been asked for.
template <class Item>
class WordMap {
 public:
  Item* find(u64 word) {
    if (recent_index_ != word / kPageWords) {
      recent_index_ = word / kPageWords;
      const auto found = pages_.find(recent_index_);
      recent_ = found == pages_.end() ? nullptr : &found->second;
    }
    return recent_ ? &(*recent_)[word % kPageWords] : nullptr;
  }
  Item& operator[](u64 word) {
    if (!find(word)) recent_ = &pages_[recent_index_];
    return (*recent_)[word % kPageWords];
  }
  u64 words() const { return pages_.size() * kPageWords; }

 private:
  static constexpr u64 kPageWords = 256;
  using Page = std::array<Item, kPageWords>;
  std::unordered_map<u64, Page> pages_;
  Page* recent_ = nullptr;
  u64 recent_index_ = 0;
};

class GlobalRaceChecker : public Checker {
 public:
  explicit GlobalRaceChecker(Uses& uses) : uses_(uses) {}

 private:
  /// Most reads are of inputs that nothing writes, so only the first of those are remembered.
  static constexpr u64 kReadsOfUnwritten = 1 << 12;
  static constexpr u64 kMostReadWords = 1 << 20;

  struct Resident {
    Ordering waves;
    u64 barrier = 0;
  };

  bool watches(Op op) const override { return op == Op::fence || is_transfer(op); }

  void workgroup_starts(const Workgroup& group) override {
    if (residents_.size() <= group.slot) residents_.resize(group.slot + 1);
    barrier_opens(group);
  }

  void barrier_opens(const Workgroup& group) override {
    residents_[group.slot].waves.forget();
    residents_[group.slot].barrier = ++now_;
  }

  void instruction(const Wave& wave, const Instruction& in) override {
    const u64 group = wave.group->index;
    if (in.op == Op::fence) {
      fenced_.fence(group, ++now_);
      // A fence in a loop makes plain loads into polls.
      fenced_.acquire(group, now_);
      signalled_.acquire(group, now_);
      return;
    }
    const Access& access = wave.access;
    const bool may_be_global = !access.region || access.region->space == Space::global;
    if (access.flags & flag::synchronizes) {
      residents_[wave.group->slot].waves.signal(wave.index, in, ++now_);
      if (!may_be_global) return;
      signalled_.signal(group, in, now_);
      if (in.out) fenced_.acquire(group, now_);
      if (in.op != Op::read) fenced_.publish(group, now_);
    } else if (may_be_global && in.op == Op::write) {
      fenced_.publish(group, now_);  // After a fence, a plain store can be the flag.
      for (const unsigned lane : each{access.lanes()}) write({wave, lane, in.site}, in);
    } else if (may_be_global && !(access.flags & flag::guess) && is_worth_remembering(access)) {
      for (const unsigned lane : each{access.lanes()}) read({wave, lane, in.site}, in);
    }
  }

  bool is_worth_remembering(const Access& access) {
    if (reads_.words() > kMostReadWords) reads_ = {};
    if (!access.region || written_.contains(access.region)) return true;
    return access.region->writable &&
           (early_reads_ += std::popcount(access.lanes())) <= kReadsOfUnwritten;
  }

  /// Only a write needs a fence to be ordered before what another workgroup does.
  bool is_ordered(const Visit& earlier, bool was_write, const Wave& wave) const {
    if (earlier.group != wave.group->index) {
      return (was_write ? fenced_ : signalled_)
          .orders(earlier.group, earlier.time, wave.group->index);
    }
    const Resident& resident = residents_[wave.group->slot];
    return earlier.wave == wave.index || earlier.time < resident.barrier ||
           resident.waves.orders(earlier.wave, earlier.time, wave.index);
  }

  Visit visit_by(Culprit culprit, u8 bytes, u8 changed) const {
    return {culprit.wave.group->index,           now_,  culprit.site,
            static_cast<u8>(culprit.wave.index), bytes, changed};
  }

  void write(Culprit culprit, const Instruction& in) {
    const Wave& wave = culprit.wave;
    const Region& region = wave.access.region_of(culprit.lane);
    if (region.space != Space::global) return;
    if (std::exchange(last_written_, &region) != &region) written_.insert(&region);
    for_each_word(wave, in, culprit.lane, wave.access.host[culprit.lane] + in.imm,
                  [&](Touched word) {
                    Visit visit = visit_by(culprit, word.bytes, word.changed);
                    Visit& last = writes_[word.index];
                    if ((last.bytes & word.changed) && !is_ordered(last, true, wave)) {
                      complain(culprit, true, place(culprit, in), last, true);
                    }
                    const ReadVisit* read = word.changed != 0 ? reads_.find(word.index) : nullptr;
                    if (read && (read->bytes & word.changed) && !is_ordered(*read, false, wave)) {
                      if (uses_.was_used(read->value))
                        complain(culprit, true, place(culprit, in), *read, false);
                      complain_if_used(*read, place(culprit, in), visit);
                    }
                    if (last.same_wave(visit) && last.time == visit.time) {
                      visit.bytes |= last.bytes;
                      visit.changed |= last.changed;
                    }
                    last = visit;
                  });
  }

  void read(Culprit culprit, const Instruction& in) {
    const Wave& wave = culprit.wave;
    if (wave.access.region_of(culprit.lane).space != Space::global) return;
    const Uses::Id id = uses_.follow(wave, in);
    for_each_word(wave, in, culprit.lane, wave.access.host[culprit.lane] + in.imm,
                  [&](Touched word) {
                    const ReadVisit visit{visit_by(culprit, word.bytes, 0),
                                          {id, lane_bit(culprit.lane), word.value_bytes}};
                    const Visit* write = writes_.find(word.index);
                    if (write && (write->changed & word.bytes) && !is_ordered(*write, true, wave)) {
                      complain_if_used(visit, place(culprit, in), *write);
                    }
                    ReadVisit& last = reads_[word.index];
                    if (last.value.read == id) {
                      last.bytes |= word.bytes;
                      last.value.lanes |= visit.value.lanes;
                      last.value.bytes |= word.value_bytes;
                    } else if (last.bytes == 0 || is_ordered(last, false, wave) ||
                               !uses_.was_used(last.value)) {
                      // Another wave's read stays, since a write by this wave would race with it.
                      last = visit;
                    }
                  });
  }

  struct Place {
    u64 offset;
    std::string region, buffer;
  };
  static Place place(Culprit culprit, const Instruction& in) {
    const Access& access = culprit.wave.access;
    const Region& region = access.region_of(culprit.lane);
    return {access.offset_of(culprit.lane) + in.imm, describe(region), region.name};
  }

  void complain_if_used(const ReadVisit& read, Place where, const Visit& write) {
    uses_.when_used(read.value, [where = std::move(where), write, site = read.site](
                                    const Wave& reader, unsigned lane) {
      complain({reader, lane, site}, false, where, write, true);
    });
  }

  static void complain(Culprit culprit, bool writes, const Place& where, const Visit& other,
                       bool other_writes) {
    const Launch& launch = *culprit.wave.launch;
    const std::string who =
        other.group == culprit.wave.group->index
            ? fmt::format("wave {} of the same workgroup, with no barrier between them", other.wave)
            : fmt::format("workgroup {}, with no fence and atomic between them",
                          launch.group_name(other.group));
    object_to(culprit, "global-race",
              fmt::format("{} at offset {} of {} conflicts with the {} at {} by {}",
                          writes ? "write" : "read", where.offset, where.region,
                          other_writes ? "write" : "read", launch.module.location(other.site), who),
              where.buffer);
  }

  Uses& uses_;
  u64 now_ = 0;         ///< It advances at each barrier, fence and atomic.
  Ordering fenced_;     ///< Of workgroups.
  Ordering signalled_;  ///< The same, as if every atomic came after a fence.
  std::deque<Resident> residents_;
  WordMap<Visit> writes_;
  WordMap<ReadVisit> reads_;
  std::unordered_set<const Region*> written_;
  const Region* last_written_ = nullptr;
  u64 early_reads_ = 0;
};

}  // namespace

std::unique_ptr<Checker> make_global_race_checker(Uses& uses) {
  return std::make_unique<GlobalRaceChecker>(uses);
}

}  // namespace hipemu
