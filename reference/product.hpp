// What the GEMM references share: decoded operands, and one output row at a time.
#pragma once

#include "reference/arrays.hpp"
#include "reference/gemm.hpp"

namespace reference {

/// Rows [first, first + count) of a matrix, as fp32. `first` and `count` are multiples of 16 if it
/// is preshuffled.
Rows decode_rows(const Matrix& matrix, std::int64_t depth, std::int64_t first, std::int64_t count,
                 bool preshuffled);

/// For k from `begin` to `end` in turn: sums = fma(activations[k], row k of by_depth, sums).
void add_products(Row& sums, const Rows& activations, const Rows& by_depth, std::int64_t begin,
                  std::int64_t end);

/// Multiplies rows of activations by a range of weight rows, with scales and bias.
class Product {
 public:
  Product(const Gemm& gemm, std::int64_t first_weight_row, std::int64_t weight_rows);

  Row times(std::int64_t activation_row) const;

 private:
  float activation_scale(std::int64_t row, std::int64_t block) const;
  float weight_scale(std::int64_t row, std::int64_t block) const;

  Gemm gemm_;
  std::int64_t first_;
  std::int64_t block_depth_;
  Rows by_depth_;
  Rows weight_scales_;  ///< A row for each block of depth.
};

}  // namespace reference
