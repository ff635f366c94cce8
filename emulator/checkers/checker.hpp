// How a checker observes the executor. It reports a fault with object_to, which may return.
#pragma once

#include <memory>
#include <vector>

#include "executor/wave.hpp"

namespace hipemu {

/// Lives for one launch. Each call comes before the event takes effect.
class Checker {
 public:
  virtual ~Checker() = default;
  /// The instructions that it sees in every wave. It sees the rest in the waves that it follows.
  virtual bool watches(Op /*op*/) const { return true; }
  /// Whether it can do without every instruction that is in no chain to an address.
  virtual bool only_watches_addresses() const { return false; }
  virtual void workgroup_starts(const Workgroup& /*group*/) {}
  virtual void instruction(const Wave& /*wave*/, const Instruction& /*instruction*/) {}
  /// For the waves that it follows, and for any that comes to a barrier.
  virtual void block_ends(const Wave& /*wave*/, const Block& /*block*/) {}
  virtual void barrier_opens(const Workgroup& /*group*/) {}

  /// Until the wave ends. A checker that tracks values calls this when a wave first holds one.
  void follow_wave(const Wave& wave) const { wave.followers |= bit_; }
  bool follows(const Wave& wave) const { return wave.followers & bit_; }

 private:
  friend class Checkers;
  u32 bit_ = 0;
};

/// Those of one launch, which see each event in the order that they were added in.
class Checkers {
 public:
  void add(std::unique_ptr<Checker> checker);

  void workgroup_starts(const Workgroup& group) const {
    for (const auto& checker : all_) checker->workgroup_starts(group);
  }
  void instruction(const Wave& wave, const Instruction& in, bool is_in_address_chain) const {
    const u32 wanted = watchers_[static_cast<u8>(in.op)] | wave.followers;
    for (const unsigned i : each{is_in_address_chain ? wanted : wanted & ~address_watchers_})
      all_[i]->instruction(wave, in);
  }
  void block_ends(const Wave& wave, const Block& block) const {
    const Mask wanted = block.exit == Exit::barrier ? low_bits(all_.size()) : wave.followers;
    for (const unsigned i : each{wanted}) all_[i]->block_ends(wave, block);
  }
  void barrier_opens(const Workgroup& group) const {
    for (const auto& checker : all_) checker->barrier_opens(group);
  }

 private:
  std::vector<std::unique_ptr<Checker>> all_;
  std::array<u32, 256> watchers_{};  ///< For each Op, a bit for each checker.
  u32 address_watchers_ = 0;
};

/// Tells the resident waves apart, and is reused.
inline std::size_t resident_index(const Wave& wave) {
  constexpr std::size_t kMostWavesOfGroup = 32;
  return wave.group->slot * kMostWavesOfGroup + wave.index;
}

class Uses;

std::unique_ptr<Checker> make_wrap_checker();
std::unique_ptr<Checker> make_barrier_checker();
std::unique_ptr<Checker> make_shared_race_checker(Uses& uses);
std::unique_ptr<Checker> make_global_race_checker(Uses& uses);
std::unique_ptr<Checker> make_direct_load_checker(Uses& uses);
std::unique_ptr<Checker> make_undefined_value_checker();
std::unique_ptr<Checker> make_dropped_read_watcher(Uses& uses);

void add_all_checkers(Launch& launch);

/// From its next instruction on, follows what a wave does with the reads that get no data. Unless
/// all checkers are on, the other waves stay unobserved, and so keep their speed.
void watch_dropped_reads(Wave& wave);

}  // namespace hipemu
