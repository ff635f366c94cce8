// Follows the values of chosen reads through a wave's registers, to learn whether they ever matter:
// whether they decide an address, reach memory, or decide a branch after which the wave stores.
// A read that races, or that a bound
// cut short, does no harm until then, and correct kernels are full of reads that go unused.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "checkers/checker.hpp"
#include "checkers/row_items.hpp"

namespace hipemu {

/// It must see each instruction before any checker that asks it to follow one.
class Uses : public Checker {
 public:
  /// Names one read by one wave. 0 names none.
  using Id = u64;

  /// Some lanes of a read, with a bit for each byte of their values that is of interest.
  struct Part {
    Id read = 0;
    Mask lanes = 0;
    u8 bytes = 0xFF;
  };
  /// Receives the wave that read, and a lane of it whose value is now being used.
  using Reaction = std::function<void(const Wave&, unsigned lane)>;

  /// Starts to follow the value that a read is about to load.
  Id follow(const Wave& wave, const Instruction& read);

  /// Only recent work is remembered, so a use that comes very late goes unseen.
  bool was_used(Part part);
  void when_used(Part part, Reaction reaction);

  bool watches(Op /*op*/) const override { return false; }
  void instruction(const Wave& wave, const Instruction& in) override;
  void block_ends(const Wave& wave, const Block& block) override;

 private:
  /// A register's value comes from a read, whose Id is odd, or from a Merge, whose Id is even.
  struct Read {
    std::array<Mask, 8> used{};  ///< For each byte.
  };
  struct Merge {
    std::array<Part, 2> inputs;
    bool crosses_lanes = false;  ///< Any lane of the result may hold any lane of the inputs.
    Mask used = 0;
  };

  /// The latest items of an endless sequence, which is numbered from 1.
  template <class Item>
  class Recent {
   public:
    u64 add(const Item& item) {
      if (items_.size() < kKept) items_.emplace_back();
      items_[count_ % kKept] = item;
      return ++count_;
    }
    Item* find(u64 number) {
      return number + kKept > count_ ? &items_[(number - 1) % kKept] : nullptr;
    }

   private:
    static constexpr u64 kKept = 1 << 16;
    std::vector<Item> items_;
    u64 count_ = 0;
  };

  struct Watch {
    Part part;
    Reaction reaction;
  };

  Id merge(Part first) { return merge(first, Part{}); }
  Id merge(Part first, Part second, bool crosses_lanes = false);
  Id result_of(const Wave& wave, const Instruction& in, Id a, Id b, Id c, Id old);
  void use(const Wave& wave, Part part);
  void use_read(const Wave& wave, Part part);

  Recent<Read> reads_;
  Recent<Merge> merges_;
  std::multimap<Id, Watch> watches_;
  RowItems<Id> sources_;
  std::vector<Id>
      steering_;  ///< By resident wave: what has decided its branches since it last stored.
  std::vector<std::pair<Id, Mask>> to_use_;  ///< Lanes of merges.
};

}  // namespace hipemu
