#include "fuzz/model/layout.hpp"

#include <algorithm>
#include <numeric>

#include "fuzz/base/error.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

using detail::ParameterSpec;
using detail::Storage;
using detail::TensorSpec;

ParameterSpec layout_parameter(const std::string& tensor, bool is_input) {
  ParameterSpec spec{.name = tensor + "_layout",
                     .kind = ParameterSpec::Kind::word,
                     .default_value = {0},
                     .is_layout = true};
  spec.words.assign(layout_names.begin(), layout_names.end());
  for (std::int64_t i = 0; i < std::ssize(layout_names); ++i) {
    if (is_input || static_cast<Layout>(i) != Layout::broadcast) spec.options.push_back(i);
  }
  return spec;
}

/// For a buffer of the shape `stored`, whose first axes are the tensor's.
Storage dense_storage(const Shape& stored, std::size_t rank) {
  Storage storage{{stored},
                  0,
                  std::vector<std::int64_t>(stored.size()),
                  std::vector<std::int64_t>(stored.size())};
  std::int64_t stride = 1, folded = 1;
  for (std::size_t axis = stored.size(); axis-- > 0;) {
    storage.strides[axis] = std::exchange(stride, stride * stored[axis].size());
    storage.folded_strides[axis] = std::exchange(folded, folded * stored[axis].folded_size());
  }
  storage.strides.resize(rank);
  storage.folded_strides.resize(rank);
  return storage;
}

Storage swapped_storage(Shape shape, std::size_t axis) {
  std::swap(shape[axis], shape[axis + 1]);
  Storage storage = dense_storage(shape, shape.size());
  std::swap(storage.strides[axis], storage.strides[axis + 1]);
  std::swap(storage.folded_strides[axis], storage.folded_strides[axis + 1]);
  return storage;
}

/// With three rows or more the stride itself fits 32 bits, and only its multiples do not.
std::optional<Storage> far_storage(const Shape& shape) {
  constexpr std::int64_t most_rows = 1024, period = 64;
  const std::int64_t rows = shape.front().size();
  const auto repeats = [](const Extent& extent) { return extent.repeats > 1; };
  if (shape.size() < 2 || rows < 2 || rows > most_rows || std::ranges::any_of(shape, repeats))
    return std::nullopt;
  Storage storage = dense_storage(shape, shape.size());
  const std::int64_t row = storage.strides.front();
  const std::int64_t stride = ((std::int64_t{1} << 31) / (rows - 1) / period + 1) * period;
  if (stride < row + 2 * period) return std::nullopt;
  const Extent gap(period, (stride - row) / period, (stride - row) % period);
  storage.parts = {{row}};
  for (std::int64_t i = 1; i < rows; ++i) storage.parts.insert(storage.parts.end(), {{gap}, {row}});
  storage.strides.front() = stride;
  storage.folded_strides.front() = row + gap.folded_size();
  storage.has_huge_gaps = true;
  return storage;
}

std::optional<Storage> storage_for(const TensorSpec& spec, Layout layout) {
  Shape shape = spec.shape;
  const std::size_t rank = shape.size();
  switch (layout) {
    case Layout::contiguous: break;
    case Layout::padded:
      if (rank < 2) break;
      shape.back().tail += 16 - shape.back().size() % 16;
      return dense_storage(shape, rank);
    case Layout::transposed:
      if (rank < 2) break;
      return swapped_storage(shape, rank - 2);
    case Layout::permuted:
      if (rank < 3) break;
      return swapped_storage(shape, rank - 3);
    case Layout::sliced: shape.emplace_back(2); return dense_storage(shape, rank);
    case Layout::broadcast: {
      if (spec.role != TensorSpec::Role::input || spec.formula || spec.writer) break;
      shape.front() = 1;
      Storage storage = dense_storage(shape, rank);
      storage.strides.front() = storage.folded_strides.front() = 0;
      return storage;
    }
    case Layout::unaligned: {
      Storage storage = dense_storage(shape, rank);
      storage.parts.insert(storage.parts.begin(), Shape{1});
      storage.offset = 1;
      return storage;
    }
    case Layout::huge_stride: return far_storage(shape);
  }
  return std::nullopt;
}

bool may_be_strided(const Tensors& tensors, const TensorSpec& spec) {
  const bool is_folded = tensors.folded != static_cast<const Params&>(tensors);
  // Tables and slices are not held as folded tensors, which is what a layout is applied to.
  if (is_folded && (spec.formula || (tensors.slicing.step != 0 && is_written(spec)))) return false;
  const double elements = elements_of(spec);
  return spec.has_any_layout && !spec.returned && !spec.has_property && !spec.shape.empty() &&
         spec.parts.size() == 1 && elements > 0 && elements < 0x1p56;
}

}  // namespace

void complete_definition(detail::OperatorSpec& op) {
  constexpr int draws = 48;
  detail::OperatorSpec searched = op;
  searched.parameters.push_back(layout_parameter("", true));
  Rng rng(1);
  for (int draw = 0; draw < draws; ++draw) {
    Params params(searched);
    for (std::size_t p = 0; draw > 0 && p + 1 < params.values.size(); ++p) redraw(params, p, rng);
    std::optional<Tensors> tensors;
    try {
      if (const std::optional<Params> valid = repair(params)) tensors = declare(*valid, 0);
    } catch (const Error&) {
      continue;  // A mistake in the operator is reported when a real case meets it.
    }
    if (!tensors) continue;
    for (const TensorSpec& spec : tensors->specs) {
      op.has_bounds = op.has_bounds || spec.is_approximate || spec.has_tolerance();
      if (!spec.has_any_layout || spec.returned) continue;
      ParameterSpec added = layout_parameter(spec.name, spec.role == TensorSpec::Role::input);
      const auto same = std::ranges::find(op.parameters, added.name, &ParameterSpec::name);
      if (same == op.parameters.end()) {
        op.parameters.push_back(std::move(added));
      } else if (!same->is_layout) {
        throw input_error("operator {}: the parameter name \"{}\" is taken", op.name, added.name);
      }
    }
  }
}

void assign_storage(Tensors& tensors) {
  const std::vector<ParameterSpec>& parameters = tensors.op->parameters;
  for (TensorSpec& spec : tensors.specs) {
    if (!spec.has_any_layout || !may_be_strided(tensors, spec)) continue;
    const auto found = std::ranges::find(parameters, spec.name + "_layout", &ParameterSpec::name);
    if (found == parameters.end()) continue;
    spec.storage =
        storage_for(spec, static_cast<Layout>(tensors.values[found - parameters.begin()][0]));
  }
}

void make_contiguous(Params& params, std::optional<Layout> from) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    if (params.op->parameters[p].is_layout &&
        (!from || *from == static_cast<Layout>(params.values[p][0])))
      params.values[p] = {0};
  }
}

std::optional<std::vector<std::int64_t>> coordinate_at(const TensorSpec& spec, std::int64_t place) {
  const std::vector<std::int64_t>& strides = spec.storage->strides;
  std::vector<std::size_t> axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater{}, [&](std::size_t axis) { return strides[axis]; });
  std::vector<std::int64_t> coordinate(strides.size());
  place -= spec.storage->offset;
  for (const std::size_t axis : axes) {
    if (strides[axis] == 0 || place < 0) continue;
    coordinate[axis] = std::min(place / strides[axis], spec.shape[axis].size() - 1);
    place -= coordinate[axis] * strides[axis];
  }
  return place == 0 ? std::optional(coordinate) : std::nullopt;
}

}  // namespace wavefuzz
