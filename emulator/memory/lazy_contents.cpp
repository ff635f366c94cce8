#include "memory/lazy_contents.hpp"

#include <algorithm>
#include <cstring>

#include "memory/pages.hpp"

namespace hipemu {
namespace {

constexpr std::uint64_t kSmall = 1 << 20;

}  // namespace

std::uint64_t LazyContents::touch(std::uint64_t offset, std::uint64_t bytes) {
  const std::uint64_t before = filled_bytes_;
  if (complete() || bytes == 0) return 0;
  for (std::uint64_t chunk = offset / kChunk; chunk * kChunk < offset + bytes; ++chunk) {
    if (has_chunk(chunk)) continue;
    auto& leaf = present_[chunk / kLeafChunks];
    if (!leaf) leaf = std::make_unique<Leaf>();
    leaf->set(chunk % kLeafChunks);
    const Range range{chunk * kChunk, std::min(kChunk, size_ - chunk * kChunk)};
    fill_(range.offset, range.bytes, base_ + range.offset);
    for (const Pending& pending : pending_) apply(pending, range);
    filled_bytes_ += range.bytes;
  }
  return filled_bytes_ - before;
}

void LazyContents::apply(const Pending& pending, Range range) const {
  const std::uint64_t begin = std::max(pending.begin, range.offset);
  const std::uint64_t end = std::min(pending.end, range.offset + range.bytes);
  if (begin < end) std::memset(base_ + begin, pending.value, end - begin);
}

void LazyContents::set(std::uint64_t offset, std::uint64_t bytes, int value) {
  const Pending pending{offset, offset + bytes, value};
  if (bytes <= kSmall) {
    touch(offset, bytes);
    apply(pending, {offset, bytes});
    return;
  }
  for (const Range range : filled()) apply(pending, range);
  pending_.push_back(pending);
}

bool LazyContents::settle() {
  if (pending_.empty() || complete()) return true;
  if (size_ - filled_bytes_ > 32 * kSmall) return false;
  for (const Pending& pending : pending_) touch(pending.begin, pending.end - pending.begin);
  pending_.clear();
  return true;
}

std::vector<Range> LazyContents::filled() const {
  std::vector<Range> ranges;
  for (std::uint64_t leaf = 0; leaf < present_.size(); ++leaf) {
    for (std::uint64_t bit = 0; present_[leaf] && bit < kLeafChunks; ++bit) {
      if (!(*present_[leaf])[bit]) continue;
      const std::uint64_t offset = (leaf * kLeafChunks + bit) * kChunk;
      if (ranges.empty() || ranges.back().offset + ranges.back().bytes != offset) {
        ranges.push_back({offset, 0});
      }
      ranges.back().bytes += std::min(kChunk, size_ - offset);
    }
  }
  return ranges;
}

void LazyContents::release() const {
  if (size_ > 16 * kSmall) discard_pages(base_, size_);
}

}  // namespace hipemu
