// The contents of a buffer, made a chunk at a time when first touched. Page protection cannot do
// this, because the kernel limits the number of differently protected ranges.
#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <vector>

#include "hipemu/control.hpp"

namespace hipemu {

class LazyContents {
 public:
  static constexpr std::uint64_t kChunk = 4096;

  LazyContents(std::byte* base, std::uint64_t size, Fill fill)
      : base_(base),
        size_(size),
        fill_(std::move(fill)),
        present_(size / kChunk / kLeafChunks + 2) {}

  bool complete() const { return filled_bytes_ == size_; }

  bool has_chunk(std::uint64_t chunk) const {
    const auto& leaf = present_[chunk / kLeafChunks];
    return leaf && (*leaf)[chunk % kLeafChunks];
  }

  /// Fills whatever is missing of a range. Returns how many bytes that was.
  std::uint64_t touch(std::uint64_t offset, std::uint64_t bytes);

  /// Like memset, but a large range is only set as its chunks are touched.
  void set(std::uint64_t offset, std::uint64_t bytes, int value);

  /// Carries out what `set` has put off. False if that would take too much memory.
  bool settle();

  std::vector<Range> filled() const;

  /// Gives the filled pages back to the system, unless they are too few to be worth a system call.
  void release() const;

 private:
  static constexpr std::uint64_t kLeafChunks = 4096;
  struct Pending {
    std::uint64_t begin, end;
    int value;
  };
  void apply(const Pending& pending, Range range) const;

  std::byte* base_;
  std::uint64_t size_;
  Fill fill_;
  std::uint64_t filled_bytes_ = 0;
  /// A bit for each chunk, in leaves that are made as needed.
  using Leaf = std::bitset<kLeafChunks>;
  std::vector<std::unique_ptr<Leaf>> present_;
  std::vector<Pending> pending_;
};

}  // namespace hipemu
