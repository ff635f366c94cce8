#include <limits>

#include "reference/gemm.hpp"
#include "tests/catch.hpp"
#include "tests/reference/matrices.hpp"

using reference::Activation;
using reference::Encoding;
using reference::Format;

namespace {

constexpr int kDepth = 64;

/// bf16 rows that are zero but for their first element.
Bytes first_column(const Floats& values) {
  Floats matrix(values.size() * kDepth);
  for (std::size_t row = 0; row < values.size(); ++row) matrix[row * kDepth] = values[row];
  return encoded(Format::bf16, matrix);
}

/// Stage 1 for one slot, with gates and ups that come from the bias alone.
Floats activated(Activation activation, const Floats& bias, bool interleaved = false) {
  const Bytes zeros(bias.size() * kDepth * 2);
  const std::int32_t zero = 0;
  Floats out(bias.size() / 2);
  reference::moe_gemm_stage1({.activations = {Encoding::bf16, zeros.data(), 1},
                              .weights = {Encoding::bf16, zeros.data(), std::ssize(bias)},
                              .depth = kDepth,
                              .bias = bias.data()},
                             {&zero, nullptr, &zero, 1, 1, 1, 1, 1}, activation, interleaved,
                             out.data());
  return out;
}

float activated(Activation activation, float gate, float up) {
  Floats bias(16, gate);
  bias.resize(32, up);
  return activated(activation, bias)[0];
}

}  // namespace

TEST_CASE("SiLU follows the true function", "[reference]") {
  for (int step = -160; step <= 160; ++step) {
    const float x = step * 0.1234f;
    const double expected = 3 * double{x} / (1 + std::exp(-double{x}));
    CHECK(std::abs(activated(Activation::silu, x, 3) - expected) <= 2e-6 * std::abs(expected));
  }
  CHECK(activated(Activation::silu, 1e30f, 1) == 1e30f);
  CHECK(same(activated(Activation::silu, -1e30f, 1), -0.0f));
  CHECK(activated(Activation::silu, kInfinity, 1) == kInfinity);
  CHECK(std::isnan(activated(Activation::silu, std::nanf(""), 1)));
}

TEST_CASE("SwiGLU clamps the gate above and the up value on both sides", "[reference]") {
  const auto is_near = [](float gate, float up, double expected) {
    return std::abs(activated(Activation::swiglu, gate, up) / expected - 1) < 2e-6;
  };
  CHECK(is_near(100, 100, 7 / (1 + std::exp(-1.702 * 7)) * 8));
  CHECK(is_near(-9, -100, -9 / (1 + std::exp(1.702 * 9)) * -6));
  CHECK(is_near(1, 2, 1 / (1 + std::exp(-1.702)) * 3));
  CHECK(std::isnan(activated(Activation::swiglu, 1, std::nanf(""))));
}

TEST_CASE("gate and up rows come in halves, or alternate by 16", "[reference]") {
  // SiLU passes a gate this large unchanged.
  Floats bias(64);
  for (int i = 0; i < 64; ++i) bias[i] = 100 + i;
  CHECK(activated(Activation::silu, bias, false)[17] == 117 * 149);
  CHECK(activated(Activation::silu, bias, true)[17] == 133 * 149);
  CHECK(activated(Activation::silu, bias, true)[2] == 102 * 118);
}

TEST_CASE("stage 1 follows the routing tables past padding and empty experts", "[reference]") {
  // Blocks of 2. Expert 0 has three slots, expert 1 none and expert 2 one. The fourth is unused.
  constexpr int kSlot1 = 1 << 24;
  constexpr int kPadding = 2 << 24 | 2;
  const std::int32_t sorted_ids[] = {0, 1, kSlot1 | 1, kPadding, kSlot1, kPadding, 0, 0};
  const std::int32_t expert_ids[] = {0, 0, 2, 1};
  const float sorted_weights[] = {1, 2, 3, 99, 4, 99, 99, 99};
  Floats rows;
  for (const float value : {64, 1, 99, 99, 128, 5}) rows.resize(rows.size() + 16, value);
  const Bytes x = first_column({1, 2});
  const Bytes w = preshuffled(first_column(rows), 2 * kDepth);
  Floats out(4 * 16);
  reference::moe_gemm_stage1(
      {{Encoding::bf16, x.data(), 2}, {Encoding::bf16, w.data(), 96}, kDepth},
      {sorted_ids, sorted_weights, expert_ids, 6, 2, 2, 2, 3}, Activation::silu, false, out.data());
  CHECK(Floats{out[0], out[16], out[32], out[63]} == Floats{64, 128 * 5 * 4, 256 * 2, 256 * 3});
}

TEST_CASE("stage 2 rounds each term, and in atomic mode each sum", "[reference]") {
  // The terms are 257, 1 and 1. bf16 steps by 2 from 256, and ties go to 256.
  const std::int32_t sorted_ids[] = {2 << 24, 0, 1 << 24};
  const std::int32_t expert_ids[] = {0, 1, 2};
  const float sorted_weights[] = {0.25, 128.5, 1};
  Floats rows;
  for (const float value : {1.0f, 2.0f, 0.5f}) rows.resize(rows.size() + 16, value);
  const Bytes x = first_column({1, 2, 4});
  const Bytes w = preshuffled(first_column(rows), 2 * kDepth);
  const auto sum = [&](Format format, bool atomic) {
    Bytes out(16 * width_of(format));
    reference::moe_gemm_stage2({.activations = {Encoding::bf16, x.data(), 3},
                                .weights = {Encoding::bf16, w.data(), 48},
                                .depth = kDepth,
                                .output = format},
                               {sorted_ids, sorted_weights, expert_ids, 3, 1, 1, 3, 3}, atomic,
                               out.data());
    return decoded(format, out)[9];
  };
  CHECK(sum(Format::fp32, false) == 259);
  CHECK(sum(Format::bf16, false) == 258);
  CHECK(sum(Format::bf16, true) == 256);
}
