// Which accesses of different agents (waves or workgroups) atomics and fences have put in order.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "executor/wave.hpp"

namespace hipemu {

/// An access is ordered before another if its agent then fenced, then wrote atomically, and the
/// other agent read atomically after that. Which addresses the atomics used is ignored, so this may
/// miss a race but does not invent one, and needs no vector clocks.
class Ordering {
 public:
  u64 tick() { return ++now_; }
  void fence(u64 agent) { agents_[agent].fenced = tick(); }

  /// Takes note of an atomic or volatile read, write or update.
  void synchronize(u64 agent, const Instruction& instruction) {
    if (instruction.out) agents_[agent].acquired = tick();
    const auto found = agents_.find(agent);
    if (instruction.op == Op::read || found == agents_.end()) return;
    Agent& self = found->second;
    if (self.releases.empty() || self.releases.back().fenced != self.fenced) {
      self.releases.push_back({self.fenced, tick()});
    }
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
  u64 now_ = 0;
  std::unordered_map<u64, Agent> agents_;
};

inline bool is_transfer(const Instruction& in) {
  return in.op == Op::read || in.op == Op::write || in.op == Op::atomic;
}

/// Calls `visit(word, bytes, changed)` for each aligned word that one lane's transfer touches.
/// `bytes` has a bit for each byte of it, and `changed` for each that a write gives a new value.
void for_each_word(const Wave& wave, const Instruction& in, unsigned lane, u64 start, auto visit) {
  const unsigned size = wave.access.bytes_of(lane, in);
  unsigned changed = 0;
  if (in.op == Op::write) {
    const u64 value = wave.value(in.a, lane);
    const std::byte* old = wave.access.at(lane) + in.imm;
    for (unsigned i = 0; i < size; ++i) changed |= (old[i] != std::byte(value >> 8 * i)) << i;
  }
  changed <<= start % 4;
  u64 word = start / 4;
  for (unsigned bytes = low_bits(size) << start % 4; bytes != 0; bytes >>= 4, changed >>= 4) {
    visit(word++, bytes & 15, changed & 15);
  }
}

}  // namespace hipemu
