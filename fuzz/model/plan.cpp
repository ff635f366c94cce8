#include "fuzz/model/plan.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/model/layout.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

/// A larger call repeats. Stored cases depend on this number.
constexpr double most_elements_without_period = 1 << 20;

Tensors declare(const Params& params, std::uint64_t seed, bool periodic) {
  Tensors tensors(params, seed, periodic);
  params.op->tensors(tensors);
  assign_storage(tensors);
  return tensors;
}

double total_elements(const Tensors& tensors) {
  double total = 0;
  for (const TensorSpec& spec : tensors.specs) total += elements_of(spec);
  return total;
}

double elements_in(const TensorSpec& spec, const std::vector<Shape>& parts) {
  double total = 0;
  for (const Shape& part : parts) {
    double product = 1;
    for (const Extent& extent : part) {
      if (extent.size() < 0) throw input_error("tensor \"{}\" has a negative size", spec.name);
      product *= static_cast<double>(extent.size());
    }
    total += product;
  }
  return total;
}

}  // namespace

double elements_of(const TensorSpec& spec) { return elements_in(spec, spec.parts); }

double stored_elements_of(const TensorSpec& spec) {
  return elements_in(spec, spec.storage ? spec.storage->parts : spec.parts);
}

bool admits(const TensorSpec& spec, double value) {
  const auto low = static_cast<double>(spec.low), high = static_cast<double>(spec.high);
  switch (spec.draw) {
    case TensorSpec::Draw::integers:
      if (spec.nonzeros > 0) return value == 0;
      return value == std::floor(value) && low <= value && value <= high;
    case TensorSpec::Draw::powers_of_two:
      return value > 0 && value == std::exp2(std::logb(value)) && low <= std::logb(value) &&
             std::logb(value) <= high;
    case TensorSpec::Draw::recipe:
      if (spec.dtype == DType::boolean) return value == 0 || value == 1;
      if (std::isnan(value))
        return !spec.is_finite && std::isinf(spec.least) && std::isinf(spec.most);
      return spec.least <= value && value <= spec.most && (std::isfinite(value) || !spec.is_finite);
    default: return false;
  }
}

std::vector<std::int64_t> sizes_of(const Shape& shape) {
  std::vector<std::int64_t> sizes(shape.size());
  std::ranges::transform(shape, sizes.begin(), &Extent::size);
  return sizes;
}

std::string Measure::name() const {
  switch (kind) {
    case elements: return fmt::format("elements of {}", subject);
    case bytes: return fmt::format("bytes of {}", subject);
    case row_offset: return fmt::format("last row offset in {}", subject);
    case axis: return fmt::format("axis {} of {}", index, subject);
    default: return subject;
  }
}

double Measure::of(const Tensors& tensors) const {
  if (kind == declared) {
    for (const auto& [name, value] : tensors.measures) {
      if (name == subject) return static_cast<double>(value);
    }
    return 0;
  }
  const auto spec = std::ranges::find(tensors.specs, subject, &TensorSpec::name);
  if (spec == tensors.specs.end()) return 0;
  const Shape& shape = spec->shape;
  if (kind == axis) return index < shape.size() ? static_cast<double>(shape[index].size()) : 0;
  if (kind == bytes) return elements_of(*spec) * size_of(spec->dtype);
  const double row = kind == row_offset && !shape.empty() ? shape.back().size() : 0;
  return std::max(elements_of(*spec) - row, 0.0);
}

std::vector<Measure> measures_of(const Tensors& tensors) {
  std::vector<Measure> measures;
  measures.reserve(tensors.measures.size() + 5 * tensors.specs.size());
  for (const auto& [name, value] : tensors.measures) measures.push_back({Measure::declared, name});
  for (const TensorSpec& spec : tensors.specs) {
    measures.push_back({Measure::elements, spec.name});
    if (size_of(spec.dtype) > 1) measures.push_back({Measure::bytes, spec.name});
    if (spec.shape.size() < 2) continue;
    measures.push_back({Measure::row_offset, spec.name});
    for (std::size_t i = 0; i < spec.shape.size(); ++i) {
      measures.push_back({Measure::axis, spec.name, i});
    }
  }
  return measures;
}

Tensors declare(const Params& params, std::uint64_t seed) { return declare(params, seed, false); }

Plan::Plan(const Params& params, std::uint64_t seed, bool always_repeats)
    : full(declare(params, seed)) {
  if (always_repeats || total_elements(full) > most_elements_without_period) {
    full = declare(params, seed, true);
    if (full.folded != params) {
      folded_tensors = declare(full.folded, seed, true);
      folded_tensors->folds = std::move(full.folds);
      folded_tensors->longest_sum = full.longest_sum;
    }
    full.folds.clear();
  }
  for (const TensorSpec& spec : full.specs) {
    const double count = elements_of(spec);
    elements += count;
    bytes += stored_elements_of(spec) * size_of(spec.dtype);
    if (spec.formula) table_elements += count;
  }
  work = std::max(full.declared_work, elements);
  folded_elements = total_elements(folded());
  folded_work = std::max(folded().declared_work, folded_elements);
  // An error budget runs the reference several times, and converts each element each time.
  if (is_approximate()) folded_work = 4 * folded_work + 100 * folded_elements;
  if (is_sliced()) {  // The slices come to a few periods, or more where items are small.
    const double periods = std::max(4.0, 0x1p18 / folded_elements);
    folded_elements *= periods;
    folded_work *= periods;
  }
}

bool Plan::is_approximate() const {
  return std::ranges::any_of(full.specs, &TensorSpec::is_approximate);
}

}  // namespace wavefuzz
