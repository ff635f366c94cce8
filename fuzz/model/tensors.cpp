// Declaring tensors.
#include "wavefuzz/tensors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "fuzz/model/dtype.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

using detail::TensorSpec;
using Draw = TensorSpec::Draw;
using Role = TensorSpec::Role;

namespace {

Tensor add(Tensors& tensors, std::string name, Role role, DType dtype, Shape shape) {
  if (std::ranges::count(tensors.specs, name, &TensorSpec::name) != 0) {
    throw input_error("operator {} declares \"{}\" twice", tensors.op->name, name);
  }
  TensorSpec& spec = tensors.specs.emplace_back();
  spec.name = std::move(name);
  spec.role = role;
  spec.seed = tensors.seed;
  spec.dtype = dtype;
  spec.parts = {shape};
  spec.shape = std::move(shape);
  return Tensor(spec);
}

Error sliced_with_others(const Tensors& tensors) {
  return input_error("operator {}: a sliced size must be the only one that is sliced or repeats",
                     tensors.op->name);
}

Extent fold_size(Tensors& t, std::size_t index, std::int64_t step, std::size_t item) {
  const std::int64_t length = t.values[index].at(item), period = Tensors::period_in_steps * step;
  if (!t.periodic || length < period) return length;
  const Extent extent(period, length / period, length % period);
  t.folded.values[index][item] = extent.folded_size();
  t.folds[t.op->parameters[index].name] = extent;
  return extent;
}

}  // namespace

Tensor Tensor::aligned(std::int64_t bytes) {
  if (!std::has_single_bit(static_cast<std::uint64_t>(bytes)) || bytes > 4096) {
    throw input_error("\"{}\": an alignment is a power of two up to 4096", spec_->name);
  }
  spec_->alignment = std::max<std::int64_t>(bytes, size_of(spec_->dtype));
  return *this;
}

Tensor Tensor::any_layout() {
  spec_->has_any_layout = true;
  return *this;
}

Tensor Tensor::range(double least, double most) {
  if (!(least <= most)) throw input_error("\"{}\": {} to {} is empty", spec_->name, least, most);
  if (!is_float(spec_->dtype)) {
    const Format& f = format_of(spec_->dtype);
    const double top = std::min(std::ldexp(1, 8 * f.bytes - f.is_signed) - 1, 0x1p53);
    return integers(std::llround(std::ceil(std::max(least, f.is_signed ? -top - 1 : 0))),
                    std::llround(std::floor(std::min(most, top))));
  }
  spec_->least = least;
  spec_->most = most;
  return *this;
}

Tensor Tensor::finite() {
  spec_->is_finite = true;
  return *this;
}

Tensor Tensor::may_change() {
  spec_->may_change = true;
  return *this;
}

Tensor Tensor::approximate(Precision precision) {
  spec_->is_approximate = true;
  spec_->precision = precision;
  return *this;
}

Tensor Tensor::checked() {
  spec_->has_property = spec_->padded = true;
  return *this;
}

Tensor Tensor::stored_as(std::vector<Shape> parts) {
  spec_->parts = std::move(parts);
  return *this;
}

Tensor Tensor::integers(std::int64_t low, std::int64_t high) {
  if (low > high) throw input_error("\"{}\": {} to {} is empty", spec_->name, low, high);
  spec_->draw = Draw::integers;
  spec_->low = low;
  spec_->high = high;
  return *this;
}

Tensor Tensor::nonzeros_per_row(std::int64_t count) {
  spec_->nonzeros = count;
  return *this;
}

Tensor Tensor::powers_of_two(std::int64_t low, std::int64_t high) {
  integers(low, high);
  spec_->draw = Draw::powers_of_two;
  return *this;
}

Tensor Tensor::filled_with(double value) {
  spec_->draw = Draw::constant;
  spec_->constant = value;
  return *this;
}

Tensor Tensor::written_by(std::function<void(std::span<std::byte>, const Values&)> write) {
  spec_->draw = Draw::writer;
  spec_->writer = std::move(write);
  return *this;
}

Tensor Tensor::formula(std::function<std::int64_t(std::int64_t)> value) {
  if (spec_->role == Role::input) spec_->draw = Draw::formula;
  spec_->formula = std::move(value);
  return *this;
}

Tensor Tensor::padded() {
  spec_->padded = true;
  return *this;
}

Tensor Tensor::returned() {
  spec_->returned = true;
  return *this;
}

Tensor Tensor::exact() {
  spec_->is_exact = true;
  return *this;
}

Tensor Tensor::within(double absolute, double relative) {
  if (!(absolute >= 0 && relative >= 0 && std::isfinite(absolute + relative)))
    throw input_error("\"{}\": a bound is two finite numbers, neither below 0", spec_->name);
  spec_->absolute_error = absolute;
  spec_->relative_error = relative;
  return *this;
}

Tensors::Tensors(Params params, std::uint64_t seed, bool periodic)
    : Params(params), folded(std::move(params)), seed(seed), periodic(periodic) {}

Tensor Tensors::input(std::string name, DType dtype, Shape shape) {
  return add(*this, std::move(name), Role::input, dtype, std::move(shape));
}

Tensor Tensors::output(std::string name, DType dtype, Shape shape) {
  return add(*this, std::move(name), Role::output, dtype, std::move(shape));
}

Tensor Tensors::inout(std::string name, DType dtype, Shape shape) {
  return add(*this, std::move(name), Role::inout, dtype, std::move(shape));
}

Tensor Tensors::scratch(std::string name, DType dtype, Shape shape) {
  return add(*this, std::move(name), Role::scratch, dtype, std::move(shape));
}

Extent Tensors::repeating(std::string_view name, std::int64_t step, std::size_t item) {
  if (slicing.step != 0) throw sliced_with_others(*this);
  has_repeating = true;
  return fold_size(*this, op->index_of(name), step, item);
}

Extent Tensors::reduced(std::string_view name) {
  const Extent extent = repeating(name);
  longest_sum = std::max(longest_sum, static_cast<double>(extent.size()));
  return extent;
}

SlicedExtent Tensors::sliced(std::string_view name, std::int64_t step) {
  const std::size_t index = op->index_of(name);
  if (op->parameters[index].is_list || step < 1)
    throw input_error("\"{}\": only a single size can be sliced, in steps of 1 or more", name);
  if (has_repeating || (slicing.step != 0 && slicing.parameter != index))
    throw sliced_with_others(*this);
  slicing = {index, step, 0, values[index].front()};
  return {fold_size(*this, index, step, 0)};
}

Picks Tensors::picks(std::string_view name, Extent count, Extent below) const {
  if (slicing.step != 0 && below.repeats > 1)
    throw input_error("\"{}\" indexes a sliced size, and would reach outside its slice", name);
  return {hash_text(name, seed), count, below};
}

Shuffle Tensors::shuffle(std::string_view name, Extent items, std::int64_t dropped_percent) const {
  return {hash_text(name, seed), items, dropped_percent};
}

Values Tensors::values_for(std::string_view name) const { return {hash_text(name, seed), 0}; }

void Tensors::should_decline() { declinable = refusal_is_right = true; }

void Tensors::measure(std::string name, std::int64_t value) {
  measures.emplace_back(std::move(name), value);
}

}  // namespace wavefuzz
