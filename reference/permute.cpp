#include "reference/permute.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "reference/arrays.hpp"

namespace reference {
namespace {

/// The sum of each row as a tree of neighbours. The width is a power of two.
Eigen::ArrayXf tree_sums(Rows terms) {
  for (Eigen::Index width = terms.cols() / 2; width >= 1; width /= 2) {
    terms = Rows(terms(Eigen::all, Eigen::seqN(0, width, 2)) +
                 terms(Eigen::all, Eigen::seqN(1, width, 2)));
    round_all(Format::fp32, terms);
  }
  return terms.col(0);
}

}  // namespace

void moe_permute(const Routing& p, const void* x, const std::int64_t* sorted_row_id, void* permuted,
                 std::int32_t* row_id_map) {
  using Bytes = Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::int64_t row_bytes = p.hidden * (p.format == Format::fp32 ? 4 : 2);
  const Eigen::Map<const Bytes> from(static_cast<const std::uint8_t*>(x), p.tokens, row_bytes);
  Eigen::Map<Bytes> to(static_cast<std::uint8_t*>(permuted), p.rows, row_bytes);
  for (std::int64_t row = 0; row < p.rows; ++row) {
    const std::int64_t token = sorted_row_id[row] / p.top_k;
    const std::int64_t slot = sorted_row_id[row] % p.top_k;
    to.row(row) = from.row(token);
    row_id_map[slot * p.tokens + token] = static_cast<std::int32_t>(row);
  }
}

void moe_permute_bwd(const Routing& p, const void* grad_permuted, const std::int64_t* sorted_row_id,
                     void* grad_x) {
  std::vector<std::int64_t> row_of(p.tokens * p.top_k, -1);
  for (std::int64_t row = 0; row < p.rows; ++row) row_of[sorted_row_id[row]] = row;

  Row sum(p.hidden), term(p.hidden);
  for (std::int64_t token = 0; token < p.tokens; ++token) {
    sum.setZero();
    for (const std::int64_t row : std::span(row_of).subspan(token * p.top_k, p.top_k)) {
      if (row < 0) continue;
      load_row(p.format, grad_permuted, row, term);
      sum += term;
      round_all(p.format, sum);
    }
    store_row(p.format, sum, grad_x, token);
  }
}

void moe_unpermute(const Routing& p, const void* permuted, const std::int32_t* row_id_map,
                   const float* probs, void* y) {
  Row sum(p.hidden), term(p.hidden);
  for (std::int64_t token = 0; token < p.tokens; ++token) {
    sum.setZero();
    for (std::int64_t slot = 0; slot < p.top_k; ++slot) {
      const std::int64_t row = row_id_map[slot * p.tokens + token];
      if (row < 0) continue;
      load_row(p.format, permuted, row, term);
      if (probs) {
        term *= rounded(p.format, probs[token * p.top_k + slot]);
        round_all(p.format, term);
      }
      if (slot == 0) {
        sum = term;
      } else {
        sum += term;
        round_all(p.format, sum);
      }
    }
    store_row(p.format, sum, y, token);
  }
}

void moe_unpermute_bwd_rows(const Routing& p, const void* grad_y, const std::int32_t* row_id_map,
                            const float* probs, float* grad_permuted) {
  Row gradient(p.hidden), scaled(p.hidden);
  for (std::int64_t token = 0; token < p.tokens; ++token) {
    load_row(p.format, grad_y, token, gradient);
    for (std::int64_t slot = 0; slot < p.top_k; ++slot) {
      const std::int64_t row = row_id_map[slot * p.tokens + token];
      if (row < 0) continue;
      scaled = gradient * (probs ? rounded(p.format, probs[token * p.top_k + slot]) : 1.0f);
      round_all(p.format, scaled);
      store_row(Format::fp32, scaled, grad_permuted, row);
    }
  }
}

void moe_unpermute_bwd_probs(const Routing& p, std::int64_t tile_columns, const void* grad_y,
                             const void* permuted, const std::int32_t* row_id_map,
                             float* grad_probs) {
  // Columns past the end count as +0, so a tree wider than the row adds nothing but time.
  const auto width = std::min<std::int64_t>(tile_columns, std::bit_ceil<std::uint64_t>(p.hidden));
  Rows tiles = Rows::Zero((p.hidden + width - 1) / width, width);
  Row gradient(p.hidden), value(p.hidden);
  for (std::int64_t token = 0; token < p.tokens; ++token) {
    load_row(p.format, grad_y, token, gradient);
    for (std::int64_t slot = 0; slot < p.top_k; ++slot) {
      float& total = grad_probs[token * p.top_k + slot] = 0;
      const std::int64_t row = row_id_map[slot * p.tokens + token];
      if (row < 0) continue;
      load_row(p.format, permuted, row, value);
      Eigen::Map<Row>(tiles.data(), p.hidden) = gradient * value;
      round_all(p.format, tiles);
      for (const float tile_sum : tree_sums(tiles)) total = rounded(Format::fp32, total + tile_sum);
    }
  }
}

}  // namespace reference
