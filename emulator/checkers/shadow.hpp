// A checker's marks on the lanes of registers. Unmarked lanes, which are nearly all, cost one mask.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "checkers/checker.hpp"

namespace hipemu {

template <class Mark>
class Shadow {
 public:
  /// The marks of one wave. It must be asked for anew after a call or a return.
  class View;

  /// The owner follows a wave from its first mark on.
  explicit Shadow(const Checker& owner) : owner_(owner) {}

  View of(const Wave& wave) {
    return {wave, *this, owner_.follows(wave) ? entries_of(wave) : nullptr};
  }

 private:
  struct Entry {
    Mask lanes = 0;
    std::unique_ptr<std::array<Mark, kLanes>> marks;
  };

  Entry* entries_of(const Wave& wave) {
    const std::size_t index = resident_index(wave), rows = kWaveRows + wave.stack.size();
    if (waves_.size() <= index) waves_.resize(index + 1);
    if (waves_[index].size() < rows) waves_[index].resize(rows);
    return waves_[index].data();
  }

  /// Wipes the marks of the last wave that had this one's place.
  Entry* start(const Wave& wave) {
    owner_.follow_wave(wave);
    Entry* entries = entries_of(wave);
    for (Entry& entry : waves_[resident_index(wave)]) entry.lanes = 0;
    return entries;
  }

  const Checker& owner_;
  std::vector<std::vector<Entry>> waves_;
};

template <class Mark>
class Shadow<Mark>::View {
 public:
  View(const Wave& wave, Shadow& shadow, Entry* entries)
      : wave_(wave), shadow_(shadow), entries_(entries) {}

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
    if (reg.bank() != Bank::frame && reg.bank() != Bank::wave) return;
    if (Entry* entry = find(reg)) entry->lanes &= ~wave_.active;
    for (const unsigned lane : each{suspects & wave_.active}) {
      if (const std::optional<Mark> mark = compute(lane)) set(reg, lane, *mark);
    }
  }

  void set(Reg reg, unsigned lane, const Mark& mark) {
    if (!entries_) entries_ = shadow_.start(wave_);
    Entry& entry = *find(reg);
    if (!entry.marks) entry.marks = std::make_unique<std::array<Mark, kLanes>>();
    (*entry.marks)[lane] = mark;
    entry.lanes |= lane_bit(lane);
  }

 private:
  Entry* find(Reg reg) const {
    if (!entries_) return nullptr;
    if (reg.bank() == Bank::frame) return entries_ + kWaveRows + wave_.frame.first_row + reg.row();
    return reg.bank() == Bank::wave ? entries_ + reg.row() : nullptr;
  }

  const Wave& wave_;
  Shadow& shadow_;
  Entry* entries_;  ///< Null until the wave has had a mark.
};

}  // namespace hipemu
