#include "reference/gemm.hpp"

#include "tests/catch.hpp"
#include "tests/reference/matrices.hpp"

using reference::Encoding;
using reference::Format;
using reference::Gemm;
using reference::Scaling;

namespace {

Floats run(const Gemm& gemm) {
  Bytes out(gemm.activations.rows * gemm.weights.rows * width_of(gemm.output));
  reference::preshuffle_gemm(gemm, out.data());
  return decoded(gemm.output, out);
}

}  // namespace

TEST_CASE("preshuffled weights are read through their layout", "[reference]") {
  // Row r of the activations picks column 5 + 29 r of the weights, whose elements are all distinct.
  Floats a(2 * 64), w(32 * 64);
  a[5] = a[64 + 34] = 1;
  for (int i = 0; i < 32 * 64; ++i) w[i] = i;
  const Bytes activations = encoded(Format::fp16, a);
  const Bytes weights = preshuffled(encoded(Format::fp16, w), 128);
  const Floats out =
      run({{Encoding::fp16, activations.data(), 2}, {Encoding::fp16, weights.data(), 32}, 64});
  for (int n = 0; n < 32; ++n) {
    CHECK(out[n] == 64 * n + 5);
    CHECK(out[32 + n] == 64 * n + 34);
  }
}

TEST_CASE("products are added in ascending depth, then scaled, then biased", "[reference]") {
  // fp32 steps by 2 from 2^24: ones that come first add up, and ones that come after are lost.
  Floats w(16 * 64);
  w[0] = w[1] = w[64 + 1] = w[64 + 2] = 1;
  w[2] = w[64] = 0x1p24f;
  const Bytes activations = encoded(Format::bf16, Floats(64, 1));
  const Bytes weights = preshuffled(encoded(Format::bf16, w), 128);
  Gemm gemm{{Encoding::bf16, activations.data(), 1}, {Encoding::bf16, weights.data(), 16}, 64};
  CHECK(run(gemm)[0] == 0x1p24f + 2);
  CHECK(run(gemm)[1] == 0x1p24f);

  // The activation's scale comes first, and overflows before the weight's can bring it back.
  float activation_scale = 0x1p110f;
  const Floats weight_scales(16, 0x1p-40f), bias(16, 3);
  gemm.scaling = Scaling::row;
  gemm.activations.scales = &activation_scale;
  gemm.weights.scales = weight_scales.data();
  gemm.bias = bias.data();
  CHECK(std::isinf(run(gemm)[1]));
  activation_scale = 0x1p17f;
  CHECK(run(gemm)[1] == 5);
}

TEST_CASE("int8 sums are exact beyond fp32", "[reference]") {
  // 2048 * 127 * 127 is past 2^24, where adding the odd 16129 in fp32 would round every time.
  const Bytes values(16 * 2048, 127);
  CHECK(run({{Encoding::int8, values.data(), 1}, {Encoding::int8, values.data(), 16}, 2048})[7] ==
        33'032'192);
}

TEST_CASE("int4 is packed after it is shuffled", "[reference]") {
  // Element 21 of row 3 is shuffled to place 256 + 48 + 5: run 38, the high nibble of its byte 1.
  Bytes weights(16 * 32), activations(64);
  weights[38 * 4 + 1] = 0x83;
  activations[21] = 0xFE;
  activations[17] = 10;
  Floats expected(16);
  expected[3] = -8 * -2 + 3 * 10;
  CHECK(run({{Encoding::int8, activations.data(), 1}, {Encoding::int4, weights.data(), 16}, 64}) ==
        expected);
}

TEST_CASE("block scales are transposed for activations and tiled for weights", "[reference]") {
  const Bytes halves(256 * 256, 0x38);  // 0.5 in FNUZ, so each block sums to 32.
  const Floats activation_scales{1, 2, 10, 20}, weight_scales{1, 100, 3, 0.5};
  const Floats out = run({{Encoding::e4m3fnuz, halves.data(), 2, activation_scales.data()},
                          {Encoding::e4m3fnuz, halves.data(), 256, weight_scales.data()},
                          256,
                          Scaling::block});
  CHECK(out[127] == 32 * (1 * 1 + 10 * 100));
  CHECK(out[128] == 32 * (1 * 3 + 10 * 0.5));
  CHECK(out[256] == 32 * (2 * 1 + 20 * 100));
}

TEST_CASE("fp4 has its even element low, and e8m0 scales in tiles", "[reference]") {
  // Row 49, depth 428 and 429, is block 13. With 16 blocks a row, its scale lies at
  // 32 * 16 + 256 + 1 * 64 + 1 * 4 + 1 * 2 + 1 = 839. For row 0 it lies at 322.
  Bytes activations(448), plain(64 * 224), activation_scales(512, 127), weight_scales(1024, 127);
  activations[428] = 0x38;       // 1
  activations[429] = 0x50;       // 8
  plain[49 * 224 + 214] = 0xB7;  // 6, then -1.5
  weight_scales[839] = 130;
  activation_scales[322] = 125;
  const Bytes weights = preshuffled(plain, 224);
  Floats expected(64);
  expected[49] = (6 - 12) * 8 * 0.25;
  CHECK(run({{Encoding::e4m3fn, activations.data(), 1, activation_scales.data()},
             {Encoding::fp4, weights.data(), 64, weight_scales.data()},
             448,
             Scaling::mx}) == expected);
}

TEST_CASE("split-K rounds each split away from zero and each sum to even", "[reference]") {
  // bf16 steps by 2 from 256. The three thirds of the depth sum to 257 with the bias, 1 and 1.
  Floats b(16 * 192);
  b[0] = 256;
  b[64] = b[191] = 1;
  const Bytes a = encoded(Format::bf16, Floats(192, 1));
  const Bytes bias = encoded(Format::bf16, Floats(16, 1));
  const bool shuffle = GENERATE(false, true);
  const Bytes weights =
      shuffle ? preshuffled(encoded(Format::bf16, b), 384) : encoded(Format::bf16, b);
  const auto first_output = [&](std::int64_t splits, Format format) {
    Bytes out(16 * width_of(format));
    reference::splitk_gemm(
        {a.data(), weights.data(), bias.data(), 1, 16, 192, splits, shuffle, format}, out.data());
    return decoded(format, out)[0];
  };
  CHECK(first_output(3, Format::fp32) == 259);
  CHECK(first_output(1, Format::bf16) == 260);
  CHECK(first_output(2, Format::bf16) == 260);  // 258 + 2. Had 257 gone to even, it would be 258.
  CHECK(first_output(3, Format::bf16) == 260);  // 258 + 1 goes up to 260, and 260 + 1 back down.
}
