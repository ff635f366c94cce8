// Embedding lookup over a batch of quantized tables. docs/operators/embedding.md has the contract.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <vector>

#include "kernels/common/element.hpp"

namespace kernels {

enum class RowType : std::uint8_t { fp32, fp16, fp8, int8, int4, int2 };
enum class Pooling : std::uint8_t { sum, mean, none };
enum class BagOutput : std::uint8_t { fp32, fp16, bf16, int8 };

inline RowType row_type(std::string_view name) {
  return enum_named<RowType>(name, {"fp32", "fp16", "fp8", "int8", "int4", "int2"});
}
inline Pooling pooling_mode(std::string_view name) {
  return enum_named<Pooling>(name, {"sum", "mean", "none"});
}
inline BagOutput bag_output(std::string_view name) {
  return enum_named<BagOutput>(name, {"fp32", "fp16", "bf16", "int8"});
}

constexpr int kMaxTables = 32;

struct EmbeddingTable {
  RowType type;
  std::int64_t dim;
  std::int64_t rows;
};

struct BagLookup {
  const std::uint8_t* weights = nullptr;  ///< The tables, end to end. Aligned to 16 bytes.
  const void* indices = nullptr;          ///< -1 for a pruned row.
  const void* offsets = nullptr;          ///< [tables * batch + 1]
  const float* sample_weights = nullptr;  ///< Parallel to `indices`, or null.
  void* out = nullptr;
  std::int64_t batch = 0;
  std::int64_t index_count = 0;
  bool wide_indices = false;  ///< Whether indices and offsets are int64.
  Pooling pooling = Pooling::sum;
  BagOutput output = BagOutput::fp32;
  int row_alignment = 16;  ///< A multiple of 16.
  int fp8_exponent_bits = 4;
  int fp8_bias = 7;
};

struct BagConfig {
  bool packed = false;              ///< Lets bags of narrow rows share a wave.
  std::int64_t rows_in_flight = 4;  ///< Rows of each bag staged in one pass, from 1 to 8.
};

hipError_t nbit_embedding_bag(const std::vector<EmbeddingTable>& tables, const BagLookup& lookup,
                              const BagConfig& config, hipStream_t stream = nullptr);

}  // namespace kernels
