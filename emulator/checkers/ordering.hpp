// Which accesses of different agents (waves or workgroups) atomics and fences have put in order.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "executor/wave.hpp"

namespace hipemu {

/// An access is ordered before another if its agent then fenced, then wrote atomically, and the
/// other agent read atomically after that. Which addresses the atomics used is ignored, so this may
/// miss a race but does not invent one, and needs no vector clocks. Times are the caller's, and
/// must advance between an access and the next fence, and between any two atomics.
class Ordering {
 public:
  void fence(u64 agent, u64 now) { agents_[agent].fenced = now; }
  void acquire(u64 agent, u64 now) { agents_[agent].acquired = now; }

  /// Others can now learn of what the agent did before its last fence.
  void publish(u64 agent, u64 now) {
    const auto found = agents_.find(agent);
    if (found == agents_.end()) return;
    Agent& self = found->second;
    if (self.releases.empty() || self.releases.back().fenced != self.fenced) {
      self.releases.push_back({self.fenced, now});
    }
  }

  /// Takes note of an atomic or volatile read, write or update, where no fence is needed.
  void signal(u64 agent, const Instruction& instruction, u64 now) {
    if (instruction.out) acquire(agent, now);
    if (instruction.op == Op::read) return;
    fence(agent, now);
    publish(agent, now);
  }

  bool orders(u64 earlier_agent, u64 time, u64 later_agent) const {
    const auto earlier = agents_.find(earlier_agent);
    const auto later = agents_.find(later_agent);
    if (earlier == agents_.end() || later == agents_.end()) return false;
    const auto& releases = earlier->second.releases;
    const auto release = std::ranges::upper_bound(releases, time, {}, &Release::fenced);
    return release != releases.end() && release->published < later->second.acquired;
  }

  /// After a barrier that all agents took part in.
  void forget() {
    if (!agents_.empty()) agents_.clear();
  }

 private:
  struct Release {
    u64 fenced;
    u64 published;
  };
  struct Agent {
    u64 fenced = 0;
    u64 acquired = 0;
    std::vector<Release> releases;
  };
  std::unordered_map<u64, Agent> agents_;
};

inline bool is_transfer(Op op) { return op == Op::read || op == Op::write || op == Op::atomic; }

/// A bit for each byte to which one lane's write gives a new value.
inline unsigned changed_bytes(const Wave& wave, const Instruction& write, unsigned lane) {
  const u64 value = wave.value(write.a, lane);
  const std::byte* old = wave.access.at(lane) + write.imm;
  const unsigned bytes = wave.access.bytes_of(lane, write);
  if (bytes == 4) {
    // The top bit of each byte that differs is set, and the product gathers those four.
    const u32 difference = load<u32>(old) ^ static_cast<u32>(value);
    const u32 tops = (((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
    return tops * 0x204081 >> 28;
  }
  unsigned changed = 0;
  for (unsigned i = 0; i < bytes; ++i) {
    changed |= (old[i] != std::byte(value >> 8 * i)) << i;
  }
  return changed;
}

/// An aligned word of memory, of which one lane's transfer touches some bytes.
struct Touched {
  u64 index;       ///< Its address over 4.
  u8 bytes;        ///< A bit for each of those bytes.
  u8 changed;      ///< Those of them to which a write gives a new value.
  u8 value_bytes;  ///< The same as `bytes`, but counted from the start of the lane's value.
};

/// Of `count` bytes from `start` on, with a bit in `changed` for each that gets a new value.
void for_each_word(u64 start, unsigned count, unsigned changed, auto visit) {
  const unsigned skipped = start % 4;
  const unsigned bytes = low_bits(count) << skipped;
  changed <<= skipped;
  for (unsigned at = 0; bytes >> at != 0; at += 4) {
    visit(Touched{(start + at) / 4, static_cast<u8>(bytes >> at & 15),
                  static_cast<u8>(changed >> at & 15),
                  static_cast<u8>((bytes & 15U << at) >> skipped)});
  }
}

/// `start` is the address of the lane's transfer, in whatever space the words are to be numbered.
void for_each_word(const Wave& wave, const Instruction& in, unsigned lane, u64 start, auto visit) {
  for_each_word(start, wave.access.bytes_of(lane, in),
                in.op == Op::write ? changed_bytes(wave, in, lane) : 0, visit);
}

}  // namespace hipemu
