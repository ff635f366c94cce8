// The tensors of one call, and how their data is drawn and compared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavefuzz/extent.hpp"
#include "wavefuzz/params.hpp"

namespace wavefuzz {

/// One tensor's data under the case's seed and recipe, for a layout that the operator writes.
class Values {
 public:
  Values(std::uint64_t seed, int recipe) : seed_(seed), recipe_(recipe) {}

  /// An element, as bits. Depending on the recipe, floats include ties, subnormals and NaN.
  std::uint64_t bits(DType dtype, std::int64_t row, std::int64_t column) const;

  /// 64 uniform bits, whatever the recipe.
  std::uint64_t random(std::int64_t row, std::int64_t column = 0) const;

 private:
  std::uint64_t seed_;
  int recipe_;
};

namespace detail {

/// Where the elements of a tensor that is not contiguous lie in its buffer.
struct Storage {
  std::vector<Shape> parts{};  ///< The buffer, with its gaps.
  std::int64_t offset = 0;     ///< Of the first element.
  std::vector<std::int64_t> strides{}, folded_strides{};
  bool has_huge_gaps = false;
};

struct TensorSpec {
  enum class Role : std::uint8_t { input, output, inout, scratch };
  enum class Draw : std::uint8_t { recipe, integers, powers_of_two, constant, writer, formula };
  std::string name{};
  Role role = Role::input;
  DType dtype = DType::fp32;
  Shape shape{};
  std::vector<Shape> parts{};  ///< What memory holds. The shape alone unless `stored_as`.
  std::int64_t alignment = 256;
  Draw draw = Draw::recipe;
  std::int64_t low = 0, high = 0, nonzeros = 0;
  double constant = 0;
  std::function<void(std::span<std::byte>, const Values&)> writer{};
  std::function<std::int64_t(std::int64_t)> formula{};
  bool padded = false, returned = false;
  bool any_strides = false;  ///< Of what a Python target returns in place of writing it.
  double absolute_error = 0, relative_error = 0;
  bool is_exact = false, is_approximate = false;
  Precision precision = Precision::own;
  bool has_property = false;  ///< The operator's check judges it.
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool is_finite = false, may_change = false, has_any_layout = false;
  std::optional<Storage> storage{};
  std::uint64_t seed = 0;  ///< Of its call.

  bool has_tolerance() const { return absolute_error > 0 || relative_error > 0; }
};

}  // namespace detail

/// Refines a tensor that was just declared. It is row-major and contiguous, unless `any_layout`.
class Tensor {
 public:
  explicit Tensor(detail::TensorSpec& spec) : spec_(&spec) {}

  /// The least alignment of its base that the contract promises, in bytes; otherwise 256.
  Tensor aligned(std::int64_t bytes);

  /// Adds the parameter NAME_layout: contiguous, padded, transposed, permuted, sliced, broadcast,
  /// unaligned or huge_stride. The target reads Arguments::stride.
  Tensor any_layout();

  /// Its memory is these arrays end to end, in place of one array of its shape.
  Tensor stored_as(std::vector<Shape> parts);

  // Data. Without any of these, an input follows the case's recipe.

  /// Keeps the recipe's values between these. Either may be infinite.
  Tensor range(double least, double most);
  /// Never infinite or NaN.
  Tensor finite();
  /// For indices: some of them are this instead, such as -1 for "none".
  Tensor sentinel(std::int64_t value);
  /// An input that the target may overwrite.
  Tensor may_change();
  /// Whole numbers from `low` to `high`, for the exact contract.
  Tensor integers(std::int64_t low, std::int64_t high);
  /// With `integers`: at most this many along the last axis are not zero, in places that rotate.
  Tensor nonzeros_per_row(std::int64_t count);
  /// From 2^low to 2^high, for scales under the exact contract.
  Tensor powers_of_two(std::int64_t low, std::int64_t high);
  Tensor filled_with(double value);
  /// `write` gets all of its zeroed bytes. In a huge case it writes the folded tensor only.
  Tensor written_by(std::function<void(std::span<std::byte>, const Values&)> write);
  /// A table of integers that does not repeat, such as indices or offsets: element i is `value(i)`.
  /// On an output it gives the expected contents in a huge case, where the reference cannot.
  Tensor formula(std::function<std::int64_t(std::int64_t)> value);

  // Outputs.

  /// Elements that the reference does not write are unspecified, and not compared.
  Tensor padded();
  /// The target allocates it, and hands it over with Call::give.
  Tensor returned();
  /// As Tensors::exact, for this output alone.
  Tensor exact();
  /// The bounded contract: |actual - expected| <= absolute + relative * |expected|.
  Tensor within(double absolute, double relative);
  /// Each element may be as far from the truth as a few roundings of the inputs would move it.
  Tensor approximate(Precision precision = Precision::own);
  /// The operator's check judges it, so the reference need not write it.
  Tensor checked();

 private:
  detail::TensorSpec* spec_;
};

/// Collects what an operator says about one call. For a huge case the operator is asked again, with
/// the folded parameters, for the tensors that its reference will see.
class Tensors : public Params {
 public:
  Tensors(Params params, std::uint64_t seed, bool periodic);

  Tensor input(std::string name, DType dtype, Shape shape);
  Tensor output(std::string name, DType dtype, Shape shape);
  /// An output that starts with data. With `formula`, it starts as `filled_with` says.
  Tensor inout(std::string name, DType dtype, Shape shape);
  Tensor scratch(std::string name, DType dtype, Shape shape);
  /// An input of indices into an axis.
  Tensor indices(std::string name, DType dtype, Extent count, Extent below);
  /// As `indices`, with no index twice along the last axis.
  Tensor unique_indices(std::string name, DType dtype, const Shape& shape, Extent below);
  /// Each of 0 to n - 1 once. `n` may repeat.
  Tensor permutation(std::string name, DType dtype, Extent n);
  /// A row for each sequence of `lengths`, with the pages that hold it and then `unused`. No page
  /// is given twice.
  Tensor page_table(std::string name, DType dtype, std::span<const std::int64_t> lengths,
                    std::int64_t page_size, std::int64_t pages, std::int64_t unused = 0);

  /// A size along which outputs are independent, `step` items at a time, so that it may repeat.
  Extent repeating(std::string_view name, std::int64_t step = 1, std::size_t item = 0);
  /// As `repeating`, for a size that outputs sum over. The reference weighs each item with
  /// Arguments::count.
  Extent reduced(std::string_view name);
  /// In place of any repeating size, where outputs also depend on their position. In a huge case
  /// the reference then gets a few slices of each axis of this size, in whole steps, with the
  /// parameter set to the slice's length. Only those slices are compared.
  SlicedExtent sliced(std::string_view name, std::int64_t step = 1);

  Picks picks(std::string_view name, Extent count, Extent below) const;
  Shuffle shuffle(std::string_view name, Extent items, std::int64_t dropped_percent = 0) const;
  Values values_for(std::string_view name) const;  ///< Under the ordinary recipe.

  /// The exact contract: the order of accumulation is free, so the sign of zero is too.
  void exact() { is_exact = true; }
  /// The target may decline this configuration, unless its own tuner offers it.
  void may_decline() { declinable = true; }
  /// As `may_decline`, for a call that no target need support. Declining it is then a right answer,
  /// so a stored case can check that the target refuses it and does not compute something wrong.
  void should_decline();
  /// A tuner that does not offer this configuration is at fault.
  void must_be_offered() { needs_offer = true; }
  /// Arithmetic operations, where they far outnumber the elements. It paces the generator.
  void work(double operations) { declared_work = operations; }
  /// A quantity whose boundaries matter, beside the tensors' own dimensions and sizes.
  void measure(std::string name, std::int64_t value);

  // For the engine.
  /// Odd and prime, so that no offset that is wrong by a power of two lands on equal data.
  static constexpr std::int64_t period_in_steps = 31;
  struct Slicing {
    std::size_t parameter = 0;
    std::int64_t step = 0, start = 0, total = 0;  ///< With no sliced size, the step is 0.
  };
  Slicing slicing;
  std::deque<detail::TensorSpec> specs;
  std::vector<std::pair<std::string, std::int64_t>> measures;
  Params folded;
  /// For folded tensors, how each size repeats in the whole call.
  std::map<std::string, Extent, std::less<>> folds;
  double longest_sum = 0;  ///< As far as folded tensors cannot show it.
  std::uint64_t seed;
  bool periodic;
  bool is_exact = false, declinable = false, needs_offer = false, has_repeating = false;
  double declared_work = 0;
  bool refusal_is_right = false;
};

}  // namespace wavefuzz
