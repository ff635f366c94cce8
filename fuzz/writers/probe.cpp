#include <algorithm>

#include "fuzz/model/dtype.hpp"
#include "fuzz/writers/writers.hpp"

namespace wavefuzz {

std::optional<Probe> probe_for(const PreparedCall& call, const Failure& failure) {
  const Difference& d = failure.difference;
  const auto found = std::ranges::find_if(call.tensors, [&](const PreparedTensor& t) {
    if (d.count > 0 ? t.spec.name != failure.tensor : !t.after) return false;
    return t.bytes > 0 && (t.after || t.before);
  });
  if (found == call.tensors.end()) return std::nullopt;
  const detail::TensorSpec& spec = found->spec;
  const std::uint64_t width = size_of(spec.dtype);
  std::vector<std::int64_t> shape = sizes_of(spec.shape);
  if (!spec.storage &&
      elements_of(spec) * static_cast<double>(width) != static_cast<double>(found->bytes))
    shape = {static_cast<std::int64_t>(found->bytes / width)};

  Probe probe{&*found};
  const bool is_named = d.count > 0 && d.coordinate.size() == shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_last = !is_named || d.coordinate[axis] + 1 == d.shape[axis];
    const std::int64_t i =
        is_last ? shape[axis] - 1 : std::min(d.coordinate[axis], shape[axis] - 1);
    probe.coordinate.push_back(i);
    probe.place = spec.storage ? probe.place + i * spec.storage->strides[axis]
                               : probe.place * shape[axis] + i;
  }
  if (spec.storage) probe.place += spec.storage->offset;

  const Image& image = found->after ? *found->after : found->before.value();
  image.read(probe.place * width, width, &probe.expected);
  probe.low = probe.high = probe.expected;
  if (!image.bounds[0].empty())
    image.read_bounds(probe.place * width, width, &probe.low, &probe.high);
  if (!image.specified.empty()) {
    std::uint64_t marks = 0;
    image.read_specified(probe.place * width, width, &marks);
    probe.is_specified = marks != 0;
  }
  return probe;
}

}  // namespace wavefuzz
