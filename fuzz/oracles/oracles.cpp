#include "fuzz/oracles/oracles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "fuzz/model/dtype.hpp"
#include "fuzz/model/layout.hpp"

namespace wavefuzz {
namespace {

/// Where memory is not laid out as the shape says, elements are counted along the storage.
std::vector<std::int64_t> storage_shape(const PreparedTensor& tensor) {
  const std::int64_t elements = tensor.bytes / size_of(tensor.spec.dtype);
  std::vector<std::int64_t> shape = sizes_of(tensor.spec.shape);
  if (std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{}) == elements) {
    return shape;
  }
  return {elements};
}

std::string contract_text(const PreparedTensor& tensor) {
  const Contract& c = tensor.contract;
  if (!tensor.after) return "bit for bit";
  if (c.kind != Contract::bounded) {
    return c.kind == Contract::exact ? "bit for bit, but for the sign of zero" : "bit for bit";
  }
  if (tensor.spec.is_approximate) return "within the error budget";
  return fmt::format("within {} + {} × |expected|", tensor.spec.absolute_error,
                     tensor.spec.relative_error);
}

Difference difference_of(const PreparedTensor& tensor, const Check& check, std::uint64_t expected) {
  const DType dtype = tensor.spec.dtype;
  Difference d{.shape = storage_shape(tensor)};
  d.coordinate.resize(d.shape.size());
  std::int64_t rest = check.mismatches.first;
  for (std::size_t axis = d.shape.size(); axis-- > 0; rest /= d.shape[axis]) {
    d.coordinate[axis] = rest % d.shape[axis];
  }
  d.place = check.mismatches.first;
  if (tensor.spec.storage) {
    if (auto coordinate = coordinate_at(tensor.spec, static_cast<std::int64_t>(d.place))) {
      d.shape = sizes_of(tensor.spec.shape);
      d.coordinate = std::move(*coordinate);
    }
  }
  if (tensor.contract.kind == Contract::bounded) {
    std::uint64_t low = 0, high = 0;
    tensor.after->read_bounds(d.place * size_of(dtype), size_of(dtype), &low, &high);
    d.low = to_text(dtype, low);
    d.high = to_text(dtype, high);
  }
  d.dtype = name_of(dtype);
  d.contract = contract_text(tensor);
  d.expected_bits = to_hex(dtype, expected);
  d.expected = to_text(dtype, expected);
  d.actual_bits = to_hex(dtype, check.first_actual);
  d.actual = to_text(dtype, check.first_actual);
  d.count = check.mismatches.count;
  d.compared = check.compared;
  d.picture.assign(check.mismatches.picture,
                   check.mismatches.picture + std::min(check.picture.rows, Mismatches::bands));
  d.picture_columns = std::min(check.picture.columns, Mismatches::bands);
  return d;
}

}  // namespace

std::optional<Failure> judge_offer(const Target& target, const Tensors& tensors,
                                   const std::optional<std::string>& declined) {
  const bool must_offer = tensors.needs_offer && target.tune != nullptr;
  if (!declined && !must_offer) return std::nullopt;
  const bool offered = is_offered(offers_for(target, tensors), tensors);
  if (declined && (offered || !tensors.declinable)) {
    return Failure{FailureKind::refused,
                   fmt::format("the target refused a call that {}: {}",
                               offered ? "its own tuner offers" : "is valid", *declined)};
  }
  if (must_offer && !offered) {
    return Failure{FailureKind::withheld,
                   "the tuner does not offer this configuration, which is valid"};
  }
  return std::nullopt;
}

std::optional<Failure> judge_returned(const PreparedTensor& tensor, const Call::Given* given,
                                      std::uint64_t bytes) {
  const std::string& name = tensor.spec.name;
  if (given == nullptr)
    return Failure{FailureKind::shape, fmt::format("{} was not returned", name), name};
  const std::vector<std::int64_t> shape = sizes_of(tensor.spec.shape);
  if (given->shape != shape) {
    return Failure{FailureKind::shape,
                   fmt::format("{} is reported with shape [{}], and must have [{}]", name,
                               fmt::join(given->shape, ", "), fmt::join(shape, ", ")),
                   name};
  }
  if (bytes < tensor.bytes) {
    return Failure{
        FailureKind::allocation,
        fmt::format("{} has {} bytes from hipMalloc, and needs {}", name, bytes, tensor.bytes),
        name};
  }

  // No index multiplies the stride of an axis of one item, or any stride of an empty tensor.
  std::vector<std::int64_t> strides(shape.size());
  bool agree = given->strides.size() == shape.size();
  std::int64_t elements = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; elements *= shape[axis]) {
    strides[axis] = elements;
    agree = agree && (shape[axis] == 1 || given->strides[axis] == elements);
  }
  if (agree || elements == 0) return std::nullopt;
  return Failure{FailureKind::stride,
                 fmt::format("{} is reported with strides ({}), and must have ({})", name,
                             fmt::join(given->strides, ", "), fmt::join(strides, ", ")),
                 name};
}

std::optional<Failure> judge_canary(const Check& check, const Evidence::Buffer& owner) {
  if (check.mismatches.count == 0) return std::nullopt;
  const std::int64_t offset = check.expected.data + check.mismatches.first - owner.data;
  return Failure{
      FailureKind::out_of_bounds,
      fmt::format("{} bytes were written outside {}, which has {}; the first at offset {}",
                  check.mismatches.count, owner.name, owner.bytes, offset),
      owner.name};
}

Check check_for(const PreparedTensor& tensor, const Contents& initial) {
  const std::vector<std::int64_t> shape = storage_shape(tensor);
  const std::uint64_t elements = tensor.bytes / size_of(tensor.spec.dtype);
  const std::uint64_t columns = std::max<std::int64_t>(shape.empty() ? 1 : shape.back(), 1);
  Check check{
      .expected = {initial.data, tensor.bytes, tensor.after ? &*tensor.after : initial.image},
      .contract = tensor.contract,
      .picture = {elements / columns, columns}};
  if (tensor.after) check.initial = initial;
  return check;
}

std::optional<Failure> judge_contents(const PreparedTensor& tensor, const Check& check, int run,
                                      Order order) {
  if (check.mismatches.count == 0) return std::nullopt;
  const int width = size_of(tensor.spec.dtype);
  std::uint64_t expected = 0, initial = 0;
  check.expected.read(check.mismatches.first * width, width, &expected);
  const std::string& name = tensor.spec.name;
  Failure failure{.tensor = name, .difference = difference_of(tensor, check, expected)};
  if (!tensor.after) {
    failure.kind = FailureKind::input_modified;
    failure.message = fmt::format("the input {} was changed", name);
    return failure;
  }
  if (tensor.spec.storage &&
      !coordinate_at(tensor.spec, static_cast<std::int64_t>(check.mismatches.first))) {
    return Failure{
        FailureKind::out_of_bounds,
        fmt::format(
            "{} has strides ({}), and element {} of its buffer, which lies in a gap, was written",
            name, fmt::join(tensor.spec.storage->strides, ", "), check.mismatches.first),
        name};
  }
  failure.kind = run == 0 ? FailureKind::mismatch : FailureKind::nondeterministic;
  failure.message = fmt::format("{} differs from the reference", name);
  if (run > 0) {
    failure.message +=
        fmt::format(" in a second run, with {}other addresses and other bytes in unwritten memory",
                    order == Order::reversed ? "the workgroups in reverse order, " : "");
  }

  const Format& format = format_of(tensor.spec.dtype);
  check.initial->read(check.mismatches.first * width, width, &initial);
  if (check.first_actual == initial) {
    failure.notes.emplace_back("that element still holds what it did before the call");
  } else if (format.kind != Format::integer &&
             format.magnitude(expected | check.first_actual) == 0 &&
             !format.is_nan(expected | check.first_actual)) {
    failure.notes.emplace_back("that element differs only in the sign of zero");
  } else if (format.kind != Format::integer && tensor.contract.kind != Contract::bounded &&
             (expected + 1 == check.first_actual || expected == check.first_actual + 1)) {
    failure.notes.emplace_back("that element is off by one last place, as from another rounding");
  }
  return failure;
}

}  // namespace wavefuzz
