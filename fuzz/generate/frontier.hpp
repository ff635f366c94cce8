// Coverage feedback for large cases. They are too few to be left to chance, and too slow for a
// corpus, so each is grown from the small case whose code has least often met a huge tensor.
#pragma once

#include <optional>

#include "fuzz/generate/edge_counter.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {

/// A small case of one call, and the tensor of it to make huge.
struct Growth {
  Case c;
  std::string tensor;
};

class Frontier {
 public:
  explicit Frontier(const std::vector<EdgeCounter>& counters);

  /// Takes a small case that has just passed, while the counters still hold its edges.
  void consider(const Case& c, const Plan& plan);

  /// The best since the last time. It counts as one try, unless `charge` follows.
  std::optional<Growth> take();
  /// What the case grown from it cost to check. Cheap ones are worth trying more often.
  void charge(double seconds);

 private:
  struct Choice {
    std::vector<float>* tries = nullptr;
    std::vector<std::size_t> edges{};
    float novelty = 0;

    void add(double count) const;
  };

  std::vector<const std::uint8_t*> counters_;
  std::map<std::string, std::vector<float>> tries_;  ///< By tensor and edge.
  std::optional<Growth> growth_;
  Choice best_, taken_;
};

}  // namespace wavefuzz
