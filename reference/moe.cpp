// The two GEMMs of a mixture of experts.
#include <cmath>
#include <numbers>
#include <optional>

#include "reference/product.hpp"

namespace reference {
namespace {

/// 2^x: Taylor's series to degree 6 around the nearest integer, by Horner's rule in fp32.
Row power_of_two(const Row& unbounded) {
  const Row x = (unbounded > -126).select((unbounded < 128).select(unbounded, 128), -126);
  const Row whole = x.unaryExpr([](float value) { return std::nearbyint(value); });
  Row series = Row::Zero(x.size());
  for (int degree = 6; degree >= 0; --degree) {
    const double coefficient = std::pow(std::numbers::ln2, degree) / std::tgamma(degree + 1);
    series = series * (x - whole) + static_cast<float>(coefficient);
  }
  return series * whole.unaryExpr([](float n) { return std::ldexp(1.0f, static_cast<int>(n)); });
}

Row sigmoid(const Row& x) { return 1 / (1 + power_of_two(x * -std::numbers::log2e_v<float>)); }

Row activate(Activation activation, const Row& gate, const Row& up) {
  if (activation == Activation::silu) return gate * sigmoid(gate) * up;
  const Row limited_gate = (gate > 7).select(7, gate);
  const Row limited_up = (up > 7).select(7, (up < -7).select(-7, up));
  return limited_gate * sigmoid(1.702f * limited_gate) * (limited_up + 1);
}

/// Calls `visit(product, token, flat_slot, weight)` for each slot, with its expert's product.
template <class Visit>
void for_each_slot(const Gemm& gemm, const SortedSlots& slots, Visit visit) {
  const std::int64_t expert_rows = gemm.weights.rows / slots.experts;
  std::optional<Product> product;
  std::int64_t current = -1;
  for (std::int64_t entry = 0; entry < slots.entries_in_use; ++entry) {
    const std::int64_t token = slots.sorted_ids[entry] % (1 << 24);
    const std::int64_t slot = slots.sorted_ids[entry] / (1 << 24);
    if (token >= slots.tokens) continue;
    const std::int64_t expert = slots.expert_ids[entry / slots.block_rows];
    if (expert != current) product.emplace(gemm, expert * expert_rows, expert_rows);
    current = expert;
    visit(*product, token, token * slots.top_k + slot,
          slots.sorted_weights ? slots.sorted_weights[entry] : 1.0f);
  }
}

}  // namespace

void moe_gemm_stage1(const Gemm& gemm, const SortedSlots& slots, Activation activation,
                     bool interleaved, void* out) {
  const std::int64_t width = gemm.weights.rows / slots.experts / 2;
  const std::int64_t run = interleaved ? 16 : width;
  Row gate(width), up(width);
  for_each_slot(gemm, slots, [&](const Product& product, auto token, auto flat_slot, float weight) {
    const Row both = product.times(token);
    for (std::int64_t left = 0; left < width; left += run) {
      gate.segment(left, run) = both.segment(2 * left, run);
      up.segment(left, run) = both.segment(2 * left + run, run);
    }
    store_row(gemm.output, activate(activation, gate, up) * weight, out, flat_slot);
  });
}

void moe_gemm_stage2(const Gemm& gemm, const SortedSlots& slots, bool atomic, void* out) {
  const std::int64_t width = gemm.weights.rows / slots.experts;
  Rows terms(slots.tokens * slots.top_k, width);
  for_each_slot(gemm, slots, [&](const Product& product, auto, auto flat_slot, float weight) {
    terms.row(flat_slot) = product.times(flat_slot) * weight;
  });
  round_all(gemm.output, terms);

  Row sum(width);
  for (std::int64_t token = 0; token < slots.tokens; ++token) {
    sum.setZero();
    for (std::int64_t slot = 0; slot < slots.top_k; ++slot) {
      sum += terms.row(token * slots.top_k + slot);
      round_all(atomic ? gemm.output : Format::fp32, sum);
    }
    store_row(gemm.output, sum, out, token);
  }
}

}  // namespace reference
