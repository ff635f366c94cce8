// A checker's marks on the lanes of registers. Unmarked lanes, which are nearly all, cost one mask.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "executor/wave.hpp"

namespace hipemu {

template <class Mark>
class Shadow {
 public:
  /// The marks of one wave. It must be asked for anew after a call or a return.
  class View;

  void clear(const Workgroup& group) {
    if (groups_.size() <= group.slot) groups_.resize(group.slot + 1);
    groups_[group.slot].resize(group.waves.size());
    for (auto& wave : groups_[group.slot]) {
      for (Entry& entry : wave) entry.lanes = 0;
    }
  }

  View of(const Wave& wave) {
    std::vector<Entry>& entries = groups_[wave.group->slot][wave.index];
    if (entries.size() < kWaveRows + wave.stack.size())
      entries.resize(kWaveRows + wave.stack.size());
    return {wave, entries.data()};
  }

 private:
  struct Entry {
    Mask lanes = 0;
    std::unique_ptr<std::array<Mark, kLanes>> marks;
  };
  std::deque<std::vector<std::vector<Entry>>> groups_;
};

template <class Mark>
class Shadow<Mark>::View {
 public:
  View(const Wave& wave, Entry* entries) : wave_(wave), entries_(entries) {}

  Mask lanes(Reg reg) const {
    const Entry* entry = find(reg);
    return entry ? entry->lanes : 0;
  }
  Mask operand_lanes(const Instruction& in) const {
    return lanes(in.a) | lanes(in.b) | lanes(in.c);
  }

  std::optional<Mark> get(Reg reg, unsigned lane) const {
    if (!has_lane(lanes(reg), lane)) return std::nullopt;
    return (*find(reg)->marks)[lane];
  }

  /// Gives each active lane among `suspects` the mark, if any, that `compute(lane)` returns. Other
  /// active lanes lose theirs.
  void assign(Reg reg, Mask suspects, auto compute) {
    Entry* entry = find(reg);
    if (!entry) return;
    entry->lanes &= ~wave_.active;
    for (const unsigned lane : each{suspects & wave_.active}) {
      if (const std::optional<Mark> mark = compute(lane)) set(reg, lane, *mark);
    }
  }

  void set(Reg reg, unsigned lane, const Mark& mark) {
    Entry& entry = *find(reg);
    if (!entry.marks) entry.marks = std::make_unique<std::array<Mark, kLanes>>();
    (*entry.marks)[lane] = mark;
    entry.lanes |= lane_bit(lane);
  }

 private:
  Entry* find(Reg reg) const {
    if (reg.bank() == Bank::frame) return entries_ + kWaveRows + wave_.frame.first_row + reg.row();
    return reg.bank() == Bank::wave ? entries_ + reg.row() : nullptr;
  }

  const Wave& wave_;
  Entry* entries_;
};

}  // namespace hipemu
