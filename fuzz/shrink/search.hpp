// The state that the shrinker's passes share.
#pragma once

#include <map>
#include <string>

#include "fuzz/shrink/shrink.hpp"

namespace wavefuzz {

/// The one definition of "simpler": fewer calls, then shorter lists, earlier options, fewer sizes
/// above their minimum, smaller sizes in the order declared, and plainer data.
bool simpler(const Case& a, const Case& b);

/// Judged by its last call.
bool is_small(const Case& c);

/// Every call made valid, if that can be done.
std::optional<Case> repaired(Case c);

/// One integer of a case, in one call or in all.
struct Slot {
  static constexpr std::size_t every_call = ~std::size_t{0};
  std::size_t call, parameter, item;

  /// The largest over its calls, or -1 if no list is that long. The passes that lower sizes
  /// therefore leave negative ones alone.
  std::int64_t value_in(const Case& c) const;
  Case set(Case c, std::int64_t value) const;
  /// Sets it only where it is larger.
  Case lowered(Case c, std::int64_t value) const;
};

/// The sizes of a case. A long list gives only its first items that are above the minimum.
std::vector<Slot> size_slots(const Case& c, std::size_t call);

/// The valid case that is one step smaller at `slot`.
std::optional<Case> step_down(const Case& c, const Slot& slot);

class Search {
 public:
  Search(Case start, Verdict verdict, const Evaluate& evaluate, int most_evaluations)
      : start_(start),
        best_(std::move(start)),
        verdict_(std::move(verdict)),
        evaluate_(&evaluate),
        most_evaluations_(most_evaluations) {}

  const Case& best() const { return best_; }
  const Verdict& verdict() const { return verdict_; }
  int evaluations() const { return static_cast<int>(known_.size()); }

  /// Goes on with another judge, who also gets the cases that this one has passed over.
  void hand_over(const Evaluate& evaluate);

  /// Adopts the candidate if, once repaired, it is simpler and fails alike.
  bool attempt(Case candidate, bool must_be_simpler = true);

  /// Evaluates a valid case once at most. Past the limit every case is skipped, and so is one that
  /// is far dearer than the first.
  const Verdict& verdict_on(const Case& c);
  bool fails_alike(const Case& c);

 private:
  Case start_, best_;
  Verdict verdict_;
  const Evaluate* evaluate_;
  int most_evaluations_;
  std::map<std::string, Verdict> known_;
};

// The passes, from the boldest to the finest.
void return_to_usual_sizes(Search& search);
void drop_calls(Search& search);
void shorten_lists(Search& search);
void drop_all_sizes(Search& search);
void drop_sizes(Search& search);
void simplify_options(Search& search);
void trade_sizes(Search& search);
void lower_sizes(Search& search);
void raise_negative_sizes(Search& search);
void swap_triggers(Search& search);
/// Returns whether some value that matters has moved, so that sizes may shrink further.
bool isolate_values(Search& search);
void flatten_values(Search& search);
void lighten(Search& search);

}  // namespace wavefuzz
