// A launcher chooses its kernel by comparing sizes with constants, such as `n <= 6144`, and a bug
// there shows at only a few sizes. Bisecting on which kernels get launched finds those sizes.
#pragma once

#include <deque>
#include <set>

#include "fuzz/shrink/search.hpp"

namespace wavefuzz {

class Thresholds {
 public:
  using Kernels = std::vector<const void*>;

  /// Plans a search along each size of the case's last call.
  void add(const Case& c);

  /// The next case to run. What it launched must go to `record` before another is taken.
  std::optional<Case> take();
  void record(const Kernels& launched);

 private:
  /// Sizes are counted in steps, so that the choice of a vector's width stays the same.
  static constexpr std::int64_t step = 16;

  struct End {
    std::int64_t steps;
    std::optional<Kernels> kernels{};
  };
  struct Range {
    Case base;
    Slot slot;
    End low, high;

    std::int64_t middle() const;
    std::optional<Case> at(std::int64_t size) const;
  };

  void plan_beside(const Range& range);

  std::deque<Range> ranges_;
  std::deque<Case> beside_;  ///< Cases at a threshold that has been found.
  std::set<std::tuple<std::size_t, Kernels, Kernels>> found_;
  bool is_probing_ = false;  ///< The last case taken belongs to the first range.
};

}  // namespace wavefuzz
