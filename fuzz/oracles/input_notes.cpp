#include "fuzz/oracles/input_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

std::string element_text(const PreparedTensor& tensor, std::vector<std::int64_t> coordinate) {
  const detail::TensorSpec& spec = tensor.spec;
  std::int64_t place = spec.storage ? spec.storage->offset : 0, stride = 1;
  for (std::size_t axis = coordinate.size(); axis-- > 0; stride *= spec.shape[axis].size())
    place += coordinate[axis] * (spec.storage ? spec.storage->strides[axis] : stride);
  std::uint64_t bits = 0;
  tensor.before->read(place * size_of(spec.dtype), size_of(spec.dtype), &bits);
  return to_text(spec.dtype, bits);
}

std::string all_elements_text(const PreparedTensor& tensor) {
  const std::vector<std::int64_t> shape = sizes_of(tensor.spec.shape);
  std::vector<std::string> items;
  for (std::int64_t i = 0; static_cast<double>(i) < elements_of(tensor.spec); ++i) {
    std::vector<std::int64_t> coordinate(shape.size());
    for (std::int64_t rest = i, axis = std::ssize(shape); axis-- > 0; rest /= shape[axis])
      coordinate[axis] = rest % shape[axis];
    items.push_back(element_text(tensor, coordinate));
  }
  return fmt::format("{} = [{}]", tensor.spec.name, fmt::join(items, ", "));
}

/// The gaps of a strided input always hold NaN, so only infinities count there.
bool holds_non_finite(const PreparedTensor& tensor) {
  return is_float(tensor.spec.dtype) &&
         std::ranges::any_of(read_numbers(tensor.spec.dtype, tensor.before->folded), [&](double x) {
           return std::isinf(x) || (std::isnan(x) && !tensor.spec.storage);
         });
}

}  // namespace

void describe_inputs(const CaseCall& call, const PreparedCall& prepared, Failure& failure) {
  constexpr double few = 8;
  const Difference& d = failure.difference;
  std::vector<std::string> non_finite;
  for (const PreparedTensor& tensor : prepared.tensors) {
    const detail::TensorSpec& spec = tensor.spec;
    if (!is_read(spec) || elements_of(spec) == 0) continue;
    if (!d.low.empty() && holds_non_finite(tensor)) non_finite.push_back(spec.name);
    const auto listed = call.values.find(spec.name);
    const bool is_listed = listed != call.values.end();
    const bool is_plain = spec.parts.size() == 1 && spec.parts.front().size() == spec.shape.size();
    if (is_plain && elements_of(spec) <= few &&
        (is_listed ? !listed->second.runs.empty() : d.count > 0)) {
      failure.inputs.push_back(all_elements_text(tensor));
    } else if (is_listed) {
      failure.inputs.push_back(listing_text(listed->second, spec));
    } else if (is_plain && d.count > 0 && sizes_of(spec.shape) == d.shape) {
      failure.inputs.push_back(fmt::format("{}[{}] = {}, among others", spec.name,
                                           fmt::join(d.coordinate, ", "),
                                           element_text(tensor, d.coordinate)));
    }
  }
  if (non_finite.empty()) return;
  failure.notes.push_back(
      fmt::format("the truth is finite in spite of the infinities or NaN in {}. If the kernel need "
                  "not take them, "
                  "declare finite=True there, or in C++ .finite()",
                  fmt::join(non_finite, " and ")));
}

}  // namespace wavefuzz
