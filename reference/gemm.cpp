#include "reference/gemm.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "reference/product.hpp"

namespace reference {
namespace {

template <class Enum>
Enum named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("unknown option " + std::string(name));
  return static_cast<Enum>(found - names.begin());
}

using Bytes = std::vector<std::uint8_t>;

/// One signed byte for each value. Four bytes hold eight values: the low nibbles, then the high.
Bytes unpack_int4(const Bytes& packed) {
  Bytes values;
  values.reserve(2 * packed.size());
  for (std::size_t run = 0; run < packed.size(); run += 4) {
    for (const int shift : {0, 4}) {
      for (std::size_t i = run; i < run + 4; ++i)
        values.push_back(((packed[i] >> shift & 15) ^ 8) - 8);
    }
  }
  return values;
}

/// Deals the bytes back out to their rows, 16 to each of 16 rows in turn.
Bytes unshuffle(const Bytes& shuffled, std::int64_t rows) {
  Bytes plain(shuffled.size());
  const std::int64_t row_bytes = std::ssize(plain) / rows;
  const std::uint8_t* from = shuffled.data();
  for (std::int64_t top = 0; top < rows; top += 16) {
    for (std::int64_t left = 0; left < row_bytes; left += 16) {
      for (std::int64_t row = top; row < top + 16; ++row, from += 16) {
        std::memcpy(&plain[row * row_bytes + left], from, 16);
      }
    }
  }
  return plain;
}

std::array<float, 256> table_of(float (*decode)(std::uint8_t)) {
  std::array<float, 256> table{};
  for (int code = 0; code < 256; ++code) table[code] = decode(code);
  return table;
}

const std::array<float, 256>& byte_values(Encoding encoding) {
  static const auto fnuz = table_of(decode_e4m3fnuz);
  static const auto ocp = table_of(decode_e4m3fn);
  static const auto low_fp4 = table_of([](std::uint8_t code) { return decode_e2m1(code % 16); });
  static const auto integers = table_of([](std::uint8_t code) { return (code ^ 128) - 128.0f; });
  switch (encoding) {
    case Encoding::e4m3fnuz: return fnuz;
    case Encoding::e4m3fn: return ocp;
    case Encoding::fp4: return low_fp4;
    default: return integers;
  }
}

/// The scales are a [rows / 32][blocks / 8][4][16][2][2] array.
float mx_scale(const void* scales, std::int64_t depth, std::int64_t row, std::int64_t block) {
  const std::pair<std::int64_t, std::int64_t> extents_and_indices[] = {
      {(depth / 32 + 7) / 8, block / 8},
      {4, block % 4},
      {16, row % 16},
      {2, block % 8 / 4},
      {2, row % 32 / 16}};
  std::int64_t offset = row / 32;
  for (const auto& [extent, index] : extents_and_indices) offset = offset * extent + index;
  return decode_e8m0(static_cast<const std::uint8_t*>(scales)[offset]);
}

}  // namespace

Encoding encoding_named(std::string_view name) {
  return named<Encoding>(name,
                         {"bf16", "fp16", "fp8_e4m3fnuz", "fp8_e4m3fn", "int8", "int4", "fp4"});
}

Scaling scaling_named(std::string_view name) {
  return named<Scaling>(name, {"none", "row", "block", "mx"});
}

int bits_of(Encoding encoding) {
  if (encoding == Encoding::bf16 || encoding == Encoding::fp16) return 16;
  return encoding == Encoding::int4 || encoding == Encoding::fp4 ? 4 : 8;
}

Rows decode_rows(const Matrix& matrix, std::int64_t depth, std::int64_t first, std::int64_t count,
                 bool preshuffled) {
  const Encoding encoding = matrix.encoding;
  const std::int64_t row_bytes = depth * bits_of(encoding) / 8;
  const auto* start = static_cast<const std::uint8_t*>(matrix.data) + first * row_bytes;
  Bytes bytes(start, start + count * row_bytes);
  if (encoding == Encoding::int4) bytes = unpack_int4(bytes);
  if (preshuffled) bytes = unshuffle(bytes, count);

  Rows rows(count, depth);
  if (bits_of(encoding) == 16) {
    load(encoding == Encoding::fp16 ? Format::fp16 : Format::bf16, bytes.data(), 0,
         values_of(rows));
    return rows;
  }
  const auto& values = byte_values(encoding);
  float* to = rows.data();
  for (const std::uint8_t byte : bytes) {
    *to++ = values[byte];
    if (encoding == Encoding::fp4) *to++ = values[byte / 16];
  }
  return rows;
}

void add_products(Row& sums, const Rows& activations, const Rows& by_depth, std::int64_t begin,
                  std::int64_t end) {
  const bool is_narrow = Computing::current().accumulator.value_or(Format::fp32) != Format::fp32;
  for (std::int64_t k = begin; k < end; ++k) {
    add_product(values_of(sums), std::span(&by_depth(k, 0), sums.size()), activations(k));
    if (is_narrow) round_all(Format::fp32, sums);
  }
}

Product::Product(const Gemm& gemm, std::int64_t first_weight_row, std::int64_t weight_rows)
    : gemm_(gemm),
      first_(first_weight_row),
      block_depth_(gemm.scaling == Scaling::mx      ? 32
                   : gemm.scaling == Scaling::block ? 128
                                                    : gemm.depth),
      by_depth_(decode_rows(gemm.weights, gemm.depth, first_, weight_rows, true).transpose()) {
  if (gemm.scaling == Scaling::none) return;
  weight_scales_ = Rows::NullaryExpr(
      gemm.depth / block_depth_, weight_rows,
      [&](Eigen::Index block, Eigen::Index row) { return weight_scale(first_ + row, block); });
}

float Product::activation_scale(std::int64_t row, std::int64_t block) const {
  const Matrix& matrix = gemm_.activations;
  if (gemm_.scaling == Scaling::mx) return mx_scale(matrix.scales, gemm_.depth, row, block);
  return static_cast<const float*>(matrix.scales)[block * matrix.rows + row];
}

float Product::weight_scale(std::int64_t row, std::int64_t block) const {
  const void* scales = gemm_.weights.scales;
  if (gemm_.scaling == Scaling::mx) return mx_scale(scales, gemm_.depth, row, block);
  const bool by_row = gemm_.scaling == Scaling::row;
  return static_cast<const float*>(scales)[by_row ? row : row / 128 * (gemm_.depth / 128) + block];
}

Row Product::times(std::int64_t activation_row) const {
  const Rows activations = decode_rows(gemm_.activations, gemm_.depth, activation_row, 1, false);
  const Eigen::Index width = by_depth_.cols();
  const auto sum_over = [&](std::int64_t begin, std::int64_t end) {
    Row sums = Row::Zero(width);
    add_products(sums, activations, by_depth_, begin, end);
    return sums;
  };

  Row total = Row::Zero(width);
  if (gemm_.activations.encoding == Encoding::int8) {
    const Computing in_integers({});
    // 1,024 products of int8 stay within 2^24, so fp32 adds them exactly.
    Eigen::Array<std::int32_t, 1, Eigen::Dynamic> exact = total.cast<std::int32_t>();
    for (std::int64_t k = 0; k < gemm_.depth; k += 1024) {
      exact += sum_over(k, std::min(k + 1024, gemm_.depth)).cast<std::int32_t>();
    }
    total = exact.cast<float>();
  } else if (gemm_.scaling == Scaling::block || gemm_.scaling == Scaling::mx) {
    for (std::int64_t block = 0; block < weight_scales_.rows(); ++block) {
      const Row sums = sum_over(block * block_depth_, (block + 1) * block_depth_);
      const Row scales = weight_scales_.row(block) * activation_scale(activation_row, block);
      add_product(values_of(total), values_of(sums), values_of(scales));
      round_all(Format::fp32, total);
    }
  } else {
    total = sum_over(0, gemm_.depth);
  }

  if (gemm_.scaling == Scaling::row) {
    total = total * activation_scale(activation_row, 0) * weight_scales_.row(0);
  }
  if (gemm_.bias) total += Eigen::Map<const Row>(gemm_.bias + first_, width);
  return total;
}

void preshuffle_gemm(const Gemm& gemm, void* out) {
  const Product product(gemm, 0, gemm.weights.rows);
  for (std::int64_t row = 0; row < gemm.activations.rows; ++row) {
    store_row(gemm.output, product.times(row), out, row);
  }
}

void splitk_gemm(const SplitK& p, void* out) {
  const Rows by_depth =
      decode_rows({Encoding::bf16, p.b, p.n}, p.k, 0, p.n, p.preshuffled).transpose();
  Row bias = Row::Zero(p.n);
  if (p.bias) load_row(Format::bf16, p.bias, 0, bias);
  const std::int64_t share = p.k / 64 / p.splits * 64;

  Row total(p.n), partial(p.n);
  for (std::int64_t row = 0; row < p.m; ++row) {
    const Rows a = decode_rows({Encoding::bf16, p.a, p.m}, p.k, row, 1, false);
    total.setZero();
    partial = bias;
    for (std::int64_t split = 0; split < p.splits; ++split, partial.setZero()) {
      add_products(partial, a, by_depth, split * share,
                   split + 1 == p.splits ? p.k : (split + 1) * share);
      if (p.output == Format::bf16) hold(p.output, values_of(partial), Rounding::nearest_away);
      if (p.splits == 1) {
        total = partial;
      } else {
        total += partial;
        round_all(p.output, total);
      }
    }
    store_row(p.output, total, out, row);
  }
}

}  // namespace reference
