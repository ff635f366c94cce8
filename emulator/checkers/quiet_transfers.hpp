// Between two barriers, the waves of a correct kernel rarely touch a shared word that another one
// writes. Until they do, nothing can race, and their transfers need only be kept for later.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "checkers/ordering.hpp"
#include "checkers/reach.hpp"
#include "checkers/uses.hpp"

namespace hipemu {

/// What all lanes of one read, write or atomic in shared memory have in common.
struct Transfer {
  const Instruction* instruction;
  u64 time;
  Uses::Id read;
  u8 wave;
  bool is_atomic;
};

/// Which of its workgroup's shared variables a region is.
inline std::size_t variable_index(const Workgroup& group, const Region& region) {
  std::size_t index = 0;
  while (&group.shared[index].region != &region) ++index;
  return index;
}

/// Those of one workgroup since its last barrier.
class QuietTransfers {
 public:
  void barrier_opens() {
    count_ = 0;
    ++interval_;
    is_quiet_ = true;
    for (Claims& claims : claims_) {
      claims.written = claims.put_off_reach = {};
      claims.put_off.clear();
    }
  }

  /// Keeps the wave's transfer, unless it or an earlier one may race.
  bool keep(const Wave& wave, const Transfer& transfer) {
    const Access& access = wave.access;
    if (access.lanes() == 0) return true;
    is_quiet_ = is_quiet_ && access.region && access.partial == 0 && count_ < kMostKept;
    if (!is_quiet_) return false;
    if (kept_.size() == count_) kept_.emplace_back();
    Kept& kept = kept_[count_];
    const Instruction& in = *transfer.instruction;
    kept.transfer = transfer;
    kept.variable = variable_index(*wave.group, *access.region);
    kept.lanes = access.whole;
    kept.reach = reach_of(access, in);
    const u64 origin = reinterpret_cast<u64>(access.region->host) - in.imm;
    as_lanes(kept.offsets.data()) =
        __builtin_convertvector(as_lanes(access.host.data()) - origin, Lanes<u32>);
    if (in.op == Op::write) {
      for (const unsigned lane : each{kept.lanes})
        kept.changed[lane] = changed_bytes(wave, in, lane);
    }
    is_quiet_ = stays_quiet(kept, access.region->size);
    count_ += is_quiet_;
    return is_quiet_;
  }

  /// Calls `visit(transfer, variable, lane, word)` for all that was kept, in order, and drops it.
  void hand_over(auto visit) {
    for (const Kept& kept : std::span(kept_).first(std::exchange(count_, 0))) {
      const Instruction& in = *kept.transfer.instruction;
      for (const unsigned lane : each{kept.lanes}) {
        for_each_word(kept.offsets[lane], in.size, in.op == Op::write ? kept.changed[lane] : 0,
                      [&](Touched word) { visit(kept.transfer, kept.variable, lane, word); });
      }
    }
  }

 private:
  static constexpr std::size_t kMostKept = 2048;
  static constexpr u32 kSeveral = 0xFF;

  struct Kept {
    alignas(64) std::array<u32, kLanes> offsets;
    std::array<u8, kLanes> changed;
    Transfer transfer;
    std::size_t variable;
    Mask lanes;
    Reach reach;
  };

  /// On a word: the interval in the upper half, then the wave that has read it and the one that has
  /// written it, counted from 1. An old claim whose interval comes round only ends the quiet early.
  using Claim = u32;

  /// On one variable. A read claims nothing until it comes near a write.
  struct Claims {
    std::vector<Claim> words;
    Reach written;
    std::vector<std::size_t> put_off;  ///< Those reads, among `kept_`.
    Reach put_off_reach;
  };

  bool stays_quiet(const Kept& kept, u64 variable_bytes) {
    if (claims_.size() <= kept.variable) claims_.resize(kept.variable + 1);
    Claims& claims = claims_[kept.variable];
    if (claims.words.empty()) claims.words.resize(variable_bytes / 4 + 1);
    if (kept.transfer.instruction->op != Op::read) {
      claims.written.extend(kept.reach);
      if (kept.reach.overlaps(claims.put_off_reach)) {
        for (const std::size_t read : claims.put_off) {
          if (!claim(claims.words.data(), kept_[read])) return false;
        }
        claims.put_off.clear();
        claims.put_off_reach = {};
      }
    } else if (!kept.reach.overlaps(claims.written)) {
      claims.put_off.push_back(count_);
      claims.put_off_reach.extend(kept.reach);
      return true;
    }
    return claim(claims.words.data(), kept);
  }

  /// Returns whether no other wave has a claim that conflicts.
  bool claim(Claim* claims, const Kept& kept) const {
    const Instruction& in = *kept.transfer.instruction;
    const u32 own = kept.transfer.wave + 1, interval = interval_;
    const bool writes = in.op != Op::read;
    u32 conflicts = 0;
    const auto claim_word = [&](u64 word) {
      const Claim old = claims[word] >> 16 == interval ? claims[word] : 0;
      const u32 reader = old >> 8 & 0xFF, writer = old & 0xFF;
      const bool others_read = reader != 0 && reader != own;
      conflicts |= (writer != 0 && writer != own) || (writes && others_read);
      claims[word] = interval << 16 |
                     (writes ? reader << 8 | own : (others_read ? kSeveral : own) << 8 | writer);
    };
    // The compiler makes SIMD code of the loop over a whole run.
    if (kept.reach.is_dense) {
      const u64 end = (kept.reach.end + 3) / 4;
      for (u64 word = kept.reach.begin / 4; word < end; ++word) claim_word(word);
    } else {
      for (const unsigned lane : each{kept.lanes}) {
        const u32 offset = kept.offsets[lane], end = (offset + in.size + 3) / 4;
#pragma clang loop vectorize(disable)
        for (u32 word = offset / 4; word < end; ++word) claim_word(word);
      }
    }
    return conflicts == 0;
  }

  std::vector<Claims> claims_;  ///< By variable.
  std::vector<Kept> kept_;
  std::size_t count_ = 0;  ///< How many of those are in use.
  u16 interval_ = 0;
  bool is_quiet_ = true;
};

}  // namespace hipemu
