// Quantized embedding bags. docs/operators/embedding.md gives the contract.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reference/numbers.hpp"

namespace reference {

/// How a row stores its elements. Integer rows begin with an fp16 scale and an fp16 bias.
struct RowFormat {
  int bits;
  bool is_integer;

  static RowFormat named(std::string_view name);
  std::int64_t bytes(std::int64_t dim) const { return (is_integer ? 4 : 0) + dim * bits / 8; }
};

struct Table {
  RowFormat format;
  std::int64_t dim;
  std::int64_t stride;
  const std::uint8_t* rows;
};

struct Bags {
  enum class Pooling : std::uint8_t { sum, mean, none };

  std::vector<Table> tables{};
  std::vector<std::int64_t> indices{};
  std::vector<std::int64_t> offsets{};  ///< Table-major.
  const float* sample_weights = nullptr;
  Pooling pooling = Pooling::sum;
  std::optional<Format> output = Format::fp32;  ///< None for int8.
  int fp8_exponent_bits = 4;
  int fp8_bias = 7;
};

void embedding_bags(const Bags& bags, void* out);

}  // namespace reference
