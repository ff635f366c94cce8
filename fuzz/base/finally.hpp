#pragma once

#include <functional>

namespace wavefuzz {

/// Acts when its scope is left, in whatever way.
class Finally {
 public:
  explicit Finally(std::function<void()> action) : action_(std::move(action)) {}
  ~Finally() { action_(); }
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;

 private:
  std::function<void()> action_;
};

}  // namespace wavefuzz
