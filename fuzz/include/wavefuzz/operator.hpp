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
  std::function<void(const Arguments&)> check{};
  std::vector<std::string> examples{};
  Arithmetic arithmetic{};
  /// What a reference can compute in, where an output is approximate.
  enum class Types : std::uint8_t { fp64, any, own };
  Types reference_types = Types::fp64;
  bool reference_is_on_device = false;
  bool has_bounds = false;  ///< Some output is approximate, or within a tolerance.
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
  Parameter one_of(std::string name, std::initializer_list<double> numbers);
  /// A real number. Fuzzing tries both ends and some values between; a case may give any other.
  Parameter real(std::string name, double low, double high);
  Parameter flag(std::string name);

  void rules(std::function<void(Rules&)> apply) { spec_->rules = std::move(apply); }

  /// `declare` runs many times for each case, on sizes of any magnitude, so it must only describe:
  /// anything that grows with a size belongs in `formula` or `written_by`.
  void tensors(std::function<void(Tensors&)> declare) { spec_->tensors = std::move(declare); }

  /// If any output is approximate, `compute` gets as `double` every input and output of fp16 or
  /// wider, and every approximate output of fp8.
  void reference(std::function<void(const Arguments&)> compute) {
    spec_->reference = std::move(compute);
  }

  /// As `reference`, for one that launches kernels. Its tensors have their own types, on the
  /// device.
  void reference_on_device(std::function<void(const Arguments&)> compute);

  /// States a property of the outputs with Arguments::require, where several answers are right.
  /// `test` gets the inputs and the target's `checked` outputs, in host memory.
  void check(std::function<void(const Arguments&)> test) { spec_->check = std::move(test); }

  /// A call that runs first and that fuzzing varies, as in a case file: R"({"rows": 4})".
  void example(std::string call) { spec_->examples.push_back(std::move(call)); }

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
