#include "wavefuzz/call.hpp"

#include <algorithm>
#include <numeric>

#include "fuzz/base/error.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/model/tensor_names.hpp"

namespace wavefuzz {

void* Arguments::address_of(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &Bound::name);
  if (found != tensors.end()) return found->data;
  check_tensor_name(*this, name);
  return nullptr;
}

/// Reading a widened tensor in its own type would give nonsense, and the kernel would be blamed.
void Arguments::check_width(std::string_view name, std::size_t bytes) const {
  const auto found = std::ranges::find(tensors, name, &Bound::name);
  if (found == tensors.end() || !found->widened || bytes == sizeof(double)) return;
  throw input_error("operator {} has an approximate output, so its reference gets \"{}\" as double",
                    op->name, name);
}

std::int64_t Arguments::stride(std::string_view name, std::size_t axis) const {
  dim(name, axis);
  const Bound& bound = *std::ranges::find(tensors, name, &Bound::name);
  if (!bound.strides.empty()) return bound.strides[axis];
  return std::reduce(bound.shape.begin() + axis + 1, bound.shape.end(), std::int64_t{1},
                     std::multiplies{});
}

std::int64_t Arguments::count(std::string_view size, std::int64_t item) const {
  op->index_of(size);
  const auto fold = declared->folds.find(size);
  return fold != declared->folds.end() && item < fold->second.period ? fold->second.repeats : 1;
}

void Arguments::require(bool holds, std::string_view what) const {
  if (!holds) throw BrokenProperty(std::string(what));
}

const Arithmetic& Arguments::arithmetic() const { return op->arithmetic; }

std::int64_t Arguments::dim(std::string_view name, std::size_t axis) const {
  const auto found = std::ranges::find(tensors, name, &Bound::name);
  if (found == tensors.end() || axis >= found->shape.size()) {
    throw input_error("operator {} has no tensor \"{}\" with an axis {}", op->name, name, axis);
  }
  return found->shape[axis];
}

void Call::give(std::string name, void* data, std::vector<std::int64_t> shape,
                std::vector<std::int64_t> strides) {
  given.push_back({std::move(name), data, std::move(shape), std::move(strides)});
}

void Call::on_host() { is_on_host_ = true; }

void Call::check_code(int status) {
  constexpr int not_supported = 801;  // In HIP and CUDA alike.
  if (status == not_supported) {
    decline("the launcher returned hipErrorNotSupported");
  } else if (error == 0) {
    error = status;
  }
}

void Tuner::offer(std::initializer_list<std::pair<std::string_view, std::int64_t>> configuration) {
  auto& offer = offers.emplace_back();
  offer.reserve(configuration.size());
  for (const auto& [name, value] : configuration) {
    const std::size_t index = op->index_of(name);
    const detail::ParameterSpec& spec = op->parameters[index];
    if (is_size(spec) ? value < spec.min || value > spec.max
                      : std::ranges::count(spec.options, value) == 0) {
      throw input_error("a tuner offers {} = {}, which operator {} lacks", name, value, op->name);
    }
    offer.emplace_back(index, value);
  }
}

}  // namespace wavefuzz
