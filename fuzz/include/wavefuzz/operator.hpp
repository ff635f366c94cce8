#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "wavefuzz/call.hpp"
#include "wavefuzz/params.hpp"
#include "wavefuzz/tensors.hpp"

namespace wavefuzz {

namespace detail {

struct OperatorSpec {
  std::string name{};
  std::string summary{};
  std::vector<ParameterSpec> parameters{};
  std::function<void(Rules&)> rules{};
  std::function<void(Tensors&)> tensors{};
  std::function<void(const Arguments&)> reference{};
  Arithmetic arithmetic{};
  bool is_thread_safe = false;

  std::size_t index_of(std::string_view parameter) const;
};

}  // namespace detail

/// A contract: parameters, preconditions, tensors and the reference. The engine does the rest.
class Operator {
 public:
  explicit Operator(detail::OperatorSpec& spec) : spec_(&spec) {}

  void summary(std::string line) { spec_->summary = std::move(line); }

  Parameter size(std::string name, std::int64_t min, std::int64_t max);
  /// List options simplest first: the shrinker prefers earlier ones.
  Parameter one_of(std::string name, std::initializer_list<const char*> words);
  Parameter one_of(std::string name, std::initializer_list<int> numbers);
  Parameter flag(std::string name);

  void rules(std::function<void(Rules&)> apply) { spec_->rules = std::move(apply); }

  /// `declare` runs many times for each case, on sizes of any magnitude, so it must only describe:
  /// anything that grows with a size belongs in `formula` or `written_by`.
  void tensors(std::function<void(Tensors&)> declare) { spec_->tensors = std::move(declare); }

  void reference(std::function<void(const Arguments&)> compute) {
    spec_->reference = std::move(compute);
  }

  /// Lets other cores make cases and run the reference while a GPU checks earlier ones. The rules,
  /// the tensors and the reference must then share no mutable state, with each other or a target.
  void thread_safe() { spec_->is_thread_safe = true; }

 private:
  detail::OperatorSpec* spec_;
};

namespace detail {
bool register_operator(const char* name, void (*define)(Operator&));
}

}  // namespace wavefuzz
