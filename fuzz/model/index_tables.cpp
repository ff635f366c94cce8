// Declaring tables of indices. Stored cases depend on every choice made here.
#include <algorithm>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

Tensor Tensors::indices(std::string name, DType dtype, Extent count, Extent below) {
  const Picks chosen = picks(name, count, below);
  return input(std::move(name), dtype, {count}).formula([chosen](std::int64_t i) {
    return chosen.at(i);
  });
}

Tensor Tensors::unique_indices(std::string name, DType dtype, const Shape& shape, Extent below) {
  const Extent row = shape.empty() ? Extent(1) : shape.back();
  if (row.repeats > 1 || below.repeats > 1) {
    throw input_error(
        "\"{}\": unique indices cannot lie along or point into a repeating size, as a permutation "
        "can",
        name);
  }
  if (row.size() > below.size()) {
    throw input_error("\"{}\": there are no {} different indices below {}; add a rule", name,
                      row.size(), below.size());
  }
  const Extent first = shape.size() > 1 ? shape.front() : Extent(1);
  std::uint64_t inner = 1;
  for (std::size_t axis = 1; axis + 1 < shape.size(); ++axis) inner *= shape[axis].size();
  const std::uint64_t own_seed = hash_text(name, seed);
  return input(std::move(name), dtype, shape).formula([=](std::int64_t i) {
    const std::uint64_t number = i / row.size();
    const std::uint64_t folded =
        first.fold(static_cast<std::int64_t>(number / inner)) * inner + number % inner;
    return Shuffle(mix(own_seed, folded), below, 0).at(i % row.size());
  });
}

Tensor Tensors::permutation(std::string name, DType dtype, Extent n) {
  if (slicing.step != 0 && n.repeats > 1)
    throw input_error("\"{}\" permutes a sliced size, and would reach outside its slice", name);
  const Shuffle order = shuffle(name, n);
  return input(std::move(name), dtype, {n}).formula([order](std::int64_t i) {
    return order.at(i);
  });
}

Tensor Tensors::page_table(std::string name, DType dtype, std::span<const std::int64_t> lengths,
                           std::int64_t page_size, std::int64_t pages, std::int64_t unused) {
  if (page_size < 1) throw input_error("\"{}\": a page holds 1 item or more", name);
  std::vector<std::int64_t> starts{0};
  std::int64_t width = 1;
  for (const std::int64_t length : lengths) {
    const std::int64_t needed = (length + page_size - 1) / page_size;
    starts.push_back(starts.back() + needed);
    width = std::max(width, needed);
  }
  if (starts.back() > pages) {
    throw input_error("\"{}\": the sequences need {} pages, and there are {}; add a rule", name,
                      starts.back(), pages);
  }
  const Shuffle order = shuffle(name, pages);
  return input(std::move(name), dtype, {std::ssize(lengths), width}).formula([=](std::int64_t i) {
    const std::int64_t place = starts[i / width] + i % width;
    return place < starts[i / width + 1] ? order.at(place) : unused;
  });
}

Tensor Tensor::sentinel(std::int64_t value) {
  if (!spec_->formula) throw input_error("\"{}\": only indices have a sentinel", spec_->name);
  Extent count = spec_->shape.empty() ? Extent(1) : spec_->shape.front();
  for (std::size_t axis = 1; axis < spec_->shape.size(); ++axis) {
    // The generator declares sizes of any magnitude, only to find them too large.
    if (static_cast<double>(count.size()) * static_cast<double>(spec_->shape[axis].size()) > 0x1p62)
      return *this;
    count = count * spec_->shape[axis].size();
  }
  const Picks places(hash_text(spec_->name, spec_->seed), count, 1);
  const std::int64_t percent = std::array{0, 10, 30, 90}[mix(spec_->seed) % 4];
  return formula([=, index = spec_->formula](std::int64_t i) {
    return places.among(i, percent) ? value : index(i);
  });
}

}  // namespace wavefuzz
