// What a reference, a target and a tuner are given.
#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "wavefuzz/params.hpp"
#include "wavefuzz/tensors.hpp"

namespace wavefuzz {

/// How a target says that it computes. An empty word stands for the operator's own way.
struct Arithmetic {
  std::string accumulator{};  ///< fp32, fp16 or bf16.
  std::string rounding{};     ///< nearest_even, nearest_away or toward_zero.
};

/// Parameters and tensors. For a reference they are in host memory, and in a huge case folded or
/// sliced.
class Arguments : public Params {
 public:
  explicit Arguments(Params params) : Params(std::move(params)) {}

  /// Null for a tensor that only other calls have. A name that no call has is an error.
  template <class T = void>
  T* data(std::string_view name) const {
    if constexpr (!std::is_void_v<T>) check_width(name, sizeof(T));
    return static_cast<T*>(address_of(name));
  }
  std::int64_t dim(std::string_view name, std::size_t axis) const;
  /// In elements. Only a target sees other strides than the contiguous ones.
  std::int64_t stride(std::string_view name, std::size_t axis) const;

  /// For a reference: how many items of a repeating size its item `item` stands for.
  std::int64_t count(std::string_view size, std::int64_t item) const;
  /// For a check: the target is wrong unless this holds.
  void require(bool holds, std::string_view what) const;

  /// For a reference with a sliced size: where this slice starts, and the size of the whole.
  std::int64_t start() const { return slicing.start; }
  std::int64_t total() const { return slicing.total; }
  /// For a reference that can follow it.
  const Arithmetic& arithmetic() const;

  // For the engine.
  Tensors::Slicing slicing;
  struct Bound {
    std::string_view name;
    void* data;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides{};  ///< Empty if it is contiguous.
    std::optional<DType> widened{};       ///< The type that it has in place of its own.
  };
  std::vector<Bound> tensors;
  const Tensors* declared = nullptr;
  /// For a reference that can follow them: the type to compute in, and the relative noise to put
  /// on each intermediate value.
  std::optional<DType> real_type;
  double noise = 0;
  std::uint64_t noise_seed = 0;

 private:
  void* address_of(std::string_view name) const;
  void check_width(std::string_view name, std::size_t bytes) const;
};

/// One call of a target, with its tensors in device memory. What it gets from hipMalloc is guarded
/// and poisoned as they are.
class Call : public Arguments {
 public:
  Call(Params params, std::shared_ptr<void>& state)
      : Arguments(std::move(params)), state_(&state) {}

  /// The instance of the target: made on first use, kept through a case's calls, then destroyed.
  template <class T>
  T& state() {
    if (!*state_) *state_ = std::make_shared<T>();
    return *static_cast<T*>(state_->get());
  }

  /// Takes a launcher's hipError_t. hipErrorNotSupported declines; any other error is a finding.
  template <class Status>
  void check(Status status) {
    check_code(static_cast<int>(status));
  }
  void decline(std::string why) { declined = std::move(why); }

  /// Says that the target is meant to launch no device code. Otherwise a run of one that launches
  /// none ends with status 3.
  void on_host();
  /// Hands over a returned tensor, from hipMalloc, for the engine to free. Strides count elements.
  void give(std::string name, void* data, std::vector<std::int64_t> shape,
            std::vector<std::int64_t> strides);

  // For the engine.
  struct Given {
    std::string name;
    void* data;
    std::vector<std::int64_t> shape, strides;
  };
  std::vector<Given> given;
  std::vector<std::string> notes;  ///< For the report, should the call fail.
  std::optional<std::string> declined;
  int error = 0;
  bool is_on_host() const { return is_on_host_; }

 private:
  void check_code(int status);

  std::shared_ptr<void>* state_;
  bool is_on_host_ = false;
};

/// Asks a target which configurations it would try for a problem.
class Tuner : public Params {
 public:
  explicit Tuner(Params params) : Params(std::move(params)) {}

  /// Values for configuration parameters that are sizes, numbers or flags.
  void offer(std::initializer_list<std::pair<std::string_view, std::int64_t>> configuration);

  // For the engine.
  std::vector<std::vector<std::pair<std::size_t, std::int64_t>>> offers;
};

namespace detail {
bool register_target(const char* operator_name, const char* name, void (*launch)(Call&));
bool register_tuner(const char* target_name, void (*tune)(Tuner&));
bool register_rules(const char* target_name, void (*apply)(Rules&));
}  // namespace detail

}  // namespace wavefuzz
