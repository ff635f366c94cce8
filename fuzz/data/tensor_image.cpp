#include "fuzz/data/tensor_image.hpp"

#include <algorithm>
#include <cstring>

#include "fuzz/base/error.hpp"

namespace wavefuzz {
namespace {

void unfold(const std::vector<Block>& blocks, const Bytes& folded, std::uint64_t offset,
            std::uint64_t bytes, void* to) {
  auto* out = static_cast<unsigned char*>(to);
  auto block = std::ranges::upper_bound(blocks, offset, {},
                                        [](const Block& b) { return b.offset + b.bytes; });
  while (bytes > 0) {
    if (offset == block->offset + block->bytes) ++block;
    const Block::Run run = block->locate(offset - block->offset);
    std::uint64_t n = std::min(run.bytes, bytes);
    std::memcpy(out, folded.data() + run.source, n);
    // Short periods would cost a division each, so what has been written is doubled instead.
    const std::uint64_t period = block->axes[block->rank - 1].period;
    const std::uint64_t end = n == period ? std::min(period * (run.again + 1), bytes) : n;
    for (std::uint64_t more = 0; n < end; n += more) {
      more = std::min(n, end - n);
      std::memcpy(out + n, out, more);
    }
    out += n;
    offset += n;
    bytes -= n;
  }
}

}  // namespace

void Image::read(std::uint64_t offset, std::uint64_t bytes, void* to) const {
  if (!formula) return unfold(blocks, folded, offset, bytes, to);
  for (std::uint64_t at = 0; at < bytes; at += element_bytes) {
    const std::int64_t value = formula(static_cast<std::int64_t>((offset + at) / element_bytes));
    std::memcpy(static_cast<unsigned char*>(to) + at, &value, element_bytes);
  }
}

void Image::read_specified(std::uint64_t offset, std::uint64_t bytes, void* to) const {
  unfold(blocks, specified, offset, bytes, to);
}

void Image::read_bounds(std::uint64_t offset, std::uint64_t bytes, void* low, void* high) const {
  unfold(blocks, bounds[0], offset, bytes, low);
  unfold(blocks, bounds[1], offset, bytes, high);
}

std::uint64_t Image::skip_unspecified(std::uint64_t offset) const {
  if (specified.empty() || sliced_bytes > 0) return offset;
  auto block = std::ranges::upper_bound(blocks, offset, {}, &Block::offset);
  const std::uint64_t end = block == blocks.end() ? specified.size() : block->source;
  --block;
  const bool matters =
      std::any_of(specified.data() + block->source, specified.data() + end, std::identity{});
  return matters ? offset : block->offset + block->bytes;
}

std::vector<Block> blocks_of(const detail::TensorSpec& spec, const std::vector<Shape>& parts) {
  std::vector<Block> blocks;
  std::uint64_t offset = 0, source = 0;
  for (const Shape& part : parts) {
    Block block{offset, 1, source, 1, {{1, 1, 0}}};
    std::uint64_t folded_bytes = 1;
    const auto add = [&](const Extent& extent) {
      Block::Axis& last = block.axes[block.rank - 1];
      if (extent.repeats == 1) {  // An axis that does not repeat widens the one outside it.
        last.period *= extent.size();
        last.tail *= extent.size();
      } else if (block.rank == Block::max_rank) {
        throw input_error("tensor \"{}\" repeats along too many axes", spec.name);
      } else {
        block.rank += block.bytes == 1 ? 0 : 1;
        block.axes[block.rank - 1] = {static_cast<std::uint64_t>(extent.period),
                                      static_cast<std::uint64_t>(extent.repeats),
                                      static_cast<std::uint64_t>(extent.tail)};
      }
      block.bytes *= extent.size();
      folded_bytes *= extent.folded_size();
    };
    std::ranges::for_each(part, add);
    add(size_of(spec.dtype));
    if (block.bytes > 0) blocks.push_back(block);
    offset += block.bytes;
    source += folded_bytes;
  }
  return blocks;
}

}  // namespace wavefuzz
