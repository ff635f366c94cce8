// What a checker keeps for each row of registers of each resident wave.
#pragma once

#include <span>
#include <vector>

#include "checkers/checker.hpp"

namespace hipemu {

template <class Item>
class RowItems {
 public:
  /// To be called before `of`, for each new wave. Its items are still those of the last wave that
  /// had its place.
  std::span<Item> start(const Wave& wave) {
    look_up(wave);
    return waves_[resident_index(wave)];
  }

  /// They must be asked for anew after a call.
  Item* of(const Wave& wave) {
    if (&wave != recent_ || wave.stack.size() != recent_rows_) [[unlikely]]
      look_up(wave);
    return recent_items_;
  }

 private:
  [[gnu::noinline]] void look_up(const Wave& wave) {
    const std::size_t index = resident_index(wave), rows = kWaveRows + wave.stack.size();
    if (waves_.size() <= index) waves_.resize(index + 1);
    if (waves_[index].size() < rows) waves_[index].resize(rows);
    recent_ = &wave;
    recent_rows_ = wave.stack.size();
    recent_items_ = waves_[index].data();
  }

  std::vector<std::vector<Item>> waves_;
  /// A wave runs many instructions before the next one has its turn.
  const Wave* recent_ = nullptr;
  std::size_t recent_rows_ = 0;
  Item* recent_items_ = nullptr;
};

/// Among the items of a wave. Null for a register that no instruction writes.
template <class Item>
Item* item_of(Item* items, const Wave& wave, Reg reg) {
  if (reg.bank() == Bank::frame) return items + kWaveRows + wave.frame.first_row + reg.row();
  return reg.bank() == Bank::wave ? items + reg.row() : nullptr;
}

}  // namespace hipemu
