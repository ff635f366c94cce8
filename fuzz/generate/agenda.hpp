// The boundaries that each kernel has yet to meet. Chance alone would find the cheap ones again and
// again, and the dear ones never.
#pragma once

#include <deque>

#include "fuzz/base/random.hpp"
#include "fuzz/generate/pace.hpp"
#include "fuzz/model/case.hpp"

namespace wavefuzz {

/// The cheapest call that was found near `start` with over 2^power elements of the tensor.
std::optional<Plan> cheapest_past(const Params& start, const std::string& tensor, int power,
                                  const Pace& pace, Rng& rng);

class Agenda {
 public:
  /// Takes a small case that has passed, and that was the first to launch some kernel.
  void add(const Case& c, const Plan& plan);

  /// The next huge case that can be had, if any is left.
  std::optional<Case> take(const Pace& pace, Rng& rng);

  /// Whether some tensor has not yet been tried at some boundary, on any kernel.
  bool is_urgent() const { return urgent_ > 0; }

 private:
  struct Item {
    Case c;
    std::string tensor;
    int power;
  };
  std::deque<Item> items_;
  std::vector<std::string> met_;
  std::size_t urgent_ = 0;
};

}  // namespace wavefuzz
