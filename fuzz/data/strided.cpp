#include "fuzz/data/strided.hpp"

#include <algorithm>
#include <cstring>

#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

/// `gap` is the bits of each element that the tensor does not cover.
Bytes scatter(const TensorSpec& spec, const Bytes& dense, std::uint64_t gap) {
  const detail::Storage& storage = *spec.storage;
  const int width = size_of(spec.dtype);
  std::size_t elements = 0;
  for (const Shape& part : storage.parts) {
    std::size_t product = 1;
    for (const Extent& extent : part) product *= extent.folded_size();
    elements += product;
  }
  Bytes stored(elements * width);
  for (std::size_t i = 0; i < elements; ++i) std::memcpy(&stored[i * width], &gap, width);

  std::vector<std::int64_t> coordinate(spec.shape.size());
  std::int64_t place = storage.offset;
  for (std::size_t at = 0; at < dense.size(); at += width) {
    std::memcpy(&stored[place * width], &dense[at], width);
    for (std::size_t axis = coordinate.size(); axis-- > 0;) {
      place += storage.folded_strides[axis];
      if (++coordinate[axis] < spec.shape[axis].folded_size()) break;
      place -= std::exchange(coordinate[axis], 0) * storage.folded_strides[axis];
    }
  }
  return stored;
}

std::uint64_t repeated(unsigned char byte) { return byte * std::uint64_t{0x0101010101010101}; }

void lay_out_image(const TensorSpec& spec, std::uint64_t bytes, std::uint64_t gap, Image& image) {
  image.size = bytes;
  image.blocks = blocks_of(spec, spec.storage->parts);
  for (Bytes* plane : {&image.folded, &image.bounds[0], &image.bounds[1]}) {
    if (!plane->empty()) *plane = scatter(spec, *plane, gap);
  }
  // The emulator would take seconds to pass over gaps that nothing has touched.
  if (!image.specified.empty())
    image.specified = scatter(spec, image.specified, repeated(spec.storage->has_huge_gaps ? 0 : 1));
}

}  // namespace

void broadcast(const TensorSpec& spec, Bytes& folded) {
  if (!spec.storage || spec.storage->strides.front() != 0) return;
  const std::size_t item = folded.size() / spec.shape.front().folded_size();
  for (std::size_t at = item; at < folded.size(); at += item)
    std::memcpy(&folded[at], folded.data(), item);
}

void lay_out(PreparedTensor& tensor) {
  const TensorSpec& spec = tensor.spec;
  if (!spec.storage) return;
  tensor.bytes = static_cast<std::uint64_t>(stored_elements_of(spec)) * size_of(spec.dtype);
  if (!tensor.after) {
    const std::uint64_t gap =
        is_float(spec.dtype) ? to_bits(spec.dtype, NAN) : repeated(poisons[1]);
    if (tensor.before) lay_out_image(spec, tensor.bytes, gap, *tensor.before);
    return;
  }
  Image& after = *tensor.after;
  if (!tensor.before)
    tensor.before = Image{.element_bytes = after.element_bytes,
                          .folded = Bytes(after.folded.size(), poisons[0])};
  if (spec.storage->has_huge_gaps && after.specified.empty())
    after.specified.assign(after.folded.size(), 1);
  lay_out_image(spec, tensor.bytes, repeated(poisons[0]), *tensor.before);
  lay_out_image(spec, tensor.bytes, repeated(poisons[0]), after);
}

}  // namespace wavefuzz
