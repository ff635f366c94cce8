// What the two pooling kernels share: a bag's indices, and adding up its rows.
#pragma once

#include "kernels/embedding/rows.hpp"

namespace kernels {

constexpr int kBagWavesPerBlock = 4;

struct Bag {
  std::int64_t start;  ///< In `indices`.
  int length;
};

__device__ inline Bag find_bag(const BagLookup& lookup, const TableView& table, std::int64_t bag) {
  const std::int64_t entry = table.number * lookup.batch + bag;
  const std::int64_t start = load_index(lookup, lookup.offsets, entry);
  return {start, static_cast<int>(load_index(lookup, lookup.offsets, entry + 1) - start)};
}

/// What every lane needs of a staged row, besides its own words.
struct RowNote {
  std::uint32_t header;
  float weight;
};

/// One lane's sums for one word of a bag's rows.
template <RowType kType>
struct WordSums : WordValues<kType> {
  __device__ void add(std::uint32_t word, RowNote note, const BagLookup& lookup) {
    const WordValues<kType> values = decode_word<kType>(word, note.header, lookup);
#pragma unroll
    for (int i = 0; i < WordValues<kType>::kCount; ++i) {
      this->at[i] = fmaf(values.at[i], note.weight, this->at[i]);
    }
  }

  __device__ void finish(Pooling pooling, int length) {
    const float factor = pooling == Pooling::mean ? 1.0f / max(length, 1) : 1.0f;
#pragma unroll
    for (float& sum : this->at) sum *= factor;
  }
};

}  // namespace kernels
