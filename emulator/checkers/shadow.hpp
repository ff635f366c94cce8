// A checker's marks on the lanes of registers. Unmarked lanes, which are nearly all, cost one mask.
#pragma once

#include <memory>
#include <optional>

#include "checkers/checker.hpp"
#include "checkers/row_items.hpp"

namespace hipemu {

template <class Mark>
class Shadow {
 public:
  /// The marks of one wave. It must be asked for anew after a call or a return.
  class View;

  /// The owner follows a wave from its first mark on.
  explicit Shadow(const Checker& owner) : owner_(owner) {}

  View of(const Wave& wave) {
    return {wave, *this, owner_.follows(wave) ? entries_.of(wave) : nullptr};
  }

 private:
  struct Entry {
    Mask lanes = 0;
    std::unique_ptr<std::array<Mark, kLanes>> marks;
  };

  /// Wipes the marks of the last wave that had this one's place.
  [[gnu::noinline]] Entry* start(const Wave& wave) {
    owner_.follow_wave(wave);
    for (Entry& entry : entries_.start(wave)) entry.lanes = 0;
    return entries_.of(wave);
  }

  const Checker& owner_;
  RowItems<Entry> entries_;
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
    clear(reg);
    for (const unsigned lane : each{suspects & wave_.active}) {
      if (const std::optional<Mark> mark = compute(lane)) set(reg, lane, *mark);
    }
  }

  /// Takes the marks off the active lanes.
  void clear(Reg reg) {
    if (Entry* entry = find(reg)) entry->lanes &= ~wave_.active;
  }

  void set(Reg reg, unsigned lane, const Mark& mark) {
    mark_lanes(reg, lane_bit(lane))[lane] = mark;
  }

  /// Gives every active lane the same mark.
  void fill(Reg reg, const Mark& mark) {
    Row& row = mark_lanes(reg, wave_.active);
    for (const unsigned lane : each{wave_.active}) row[lane] = mark;
  }

  /// The active lanes get the marks that they have in another register.
  void copy(Reg to, Reg from) {
    const Mask marked = lanes(from) & wave_.active;
    clear(to);
    if (marked == 0) return;
    const Row& source = *find(from)->marks;
    Row& target = mark_lanes(to, marked);
    if (marked == lanes(to)) {
      target = source;
    } else {
      for (const unsigned lane : each{marked}) target[lane] = source[lane];
    }
  }

 private:
  using Row = std::array<Mark, kLanes>;

  Row& mark_lanes(Reg reg, Mask lanes) {
    if (!entries_) entries_ = shadow_.start(wave_);
    Entry& entry = *find(reg);
    if (!entry.marks) entry.marks = std::make_unique<Row>();
    entry.lanes |= lanes;
    return *entry.marks;
  }

  Entry* find(Reg reg) const { return entries_ ? item_of(entries_, wave_, reg) : nullptr; }

  const Wave& wave_;
  Shadow& shadow_;
  Entry* entries_;  ///< Null until the wave has had a mark.
};

}  // namespace hipemu
