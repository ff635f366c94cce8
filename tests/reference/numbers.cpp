#include "reference/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "reference/arithmetic.hpp"
#include "tests/catch.hpp"
#include "tests/reference/values.hpp"

using reference::Format;

namespace {

/// The magnitudes of a format in code order, by counting up: the step doubles with each binade
/// after the first two.
std::vector<double> ladder(int codes, int mantissa_bits, double smallest) {
  std::vector<double> values{0};
  for (double step = smallest; std::ssize(values) < codes;) {
    const int code = static_cast<int>(values.size()) - 1;
    if (code >= 2 << mantissa_bits && code % (1 << mantissa_bits) == 0) step *= 2;
    values.push_back(values.back() + step);
  }
  return values;
}

struct Wide {
  Format format;
  int mantissa_bits;
  double smallest;
  int infinity;
};
constexpr Wide kFp16{Format::fp16, 10, 0x1p-24, 0x7C00};
constexpr Wide kBf16{Format::bf16, 7, 0x1p-133, 0x7F80};

int code_of(Format format, float value) {
  std::uint16_t code = 0;
  reference::store(format, {&value, 1}, &code, 0);
  return code;
}

float away(float value) {
  return reference::narrowed(Format::bf16, reference::Rounding::nearest_away, value);
}

}  // namespace

TEST_CASE("every 16-bit code decodes to its value", "[reference]") {
  const Wide f = GENERATE(kFp16, kBf16);
  const auto magnitudes = ladder(f.infinity, f.mantissa_bits, f.smallest);
  std::vector<std::uint16_t> codes(65536);
  std::iota(codes.begin(), codes.end(), 0);
  std::vector<float> values(codes.size());
  reference::load(f.format, codes.data(), 0, values);

  int wrong = 0;
  for (const int code : codes) {
    const int index = code % 0x8000;
    float expected = index == f.infinity ? kInfinity : std::nanf("");
    if (index < f.infinity) expected = static_cast<float>(magnitudes[index]);
    wrong += !same(values[code], code >= 0x8000 ? -expected : expected);
  }
  CHECK(wrong == 0);
}

TEST_CASE("every 16-bit interval rounds to nearest, and its tie to even", "[reference]") {
  const Wide f = GENERATE(kFp16, kBf16);
  // The rung past the largest value decides where overflow begins.
  const auto magnitudes = ladder(f.infinity + 1, f.mantissa_bits, f.smallest);
  int wrong = 0;
  for (int code = 0; code < f.infinity; ++code) {
    const auto tie = static_cast<float>((magnitudes[code] + magnitudes[code + 1]) / 2);
    const std::pair<float, int> probes[] = {{static_cast<float>(magnitudes[code]), code},
                                            {std::nextafter(tie, 0.0f), code},
                                            {tie, code + code % 2},
                                            {std::nextafter(tie, kInfinity), code + 1}};
    for (auto [value, expected] : probes) {
      wrong += code_of(f.format, value) != expected;
      wrong += code_of(f.format, -value) != expected + 0x8000;
      reference::round_to(f.format, {&value, 1});
      wrong += value != (expected == f.infinity ? kInfinity : magnitudes[expected]);
    }
  }
  CHECK(wrong == 0);
  CHECK(code_of(f.format, kInfinity) == f.infinity);
  CHECK(code_of(f.format, std::bit_cast<float>(0x7F800001)) % 0x8000 > f.infinity);
}

TEST_CASE("every bf16 tie can round away from zero", "[reference]") {
  const auto magnitudes = ladder(kBf16.infinity + 1, 7, kBf16.smallest);
  int wrong = 0;
  for (int code = 0; code < kBf16.infinity; ++code) {
    const auto tie = static_cast<float>((magnitudes[code] + magnitudes[code + 1]) / 2);
    const double above = code + 1 == kBf16.infinity ? kInfinity : magnitudes[code + 1];
    wrong += away(tie) != above;
    wrong += away(-tie) != -above;
    wrong += away(std::nextafter(tie, 0.0f)) != magnitudes[code];
  }
  CHECK(wrong == 0);
  CHECK(std::isnan(away(std::nanf(""))));
}

TEST_CASE("every e4m3 code decodes to its value", "[reference]") {
  const auto ocp = ladder(128, 3, 0x1p-9);
  REQUIRE(ocp[126] == 448);
  for (int code = 0; code < 256; ++code) {
    CAPTURE(code);
    const auto value = static_cast<float>(code < 128 ? ocp[code] : -ocp[code - 128]);
    CHECK(same(reference::decode_e4m3fn(code), code % 128 == 127 ? std::nanf("") : value));
    CHECK(same(reference::decode_e4m3fnuz(code), code == 128 ? std::nanf("") : value / 2));
  }
  CHECK(reference::decode_e4m3fnuz(0x7F) == 240);
}

TEST_CASE("every finite fp8 code decodes to its value", "[reference]") {
  int wrong = 0;
  for (int exponent_bits = 1; exponent_bits <= 7; ++exponent_bits) {
    for (int bias = 0; bias <= 63; ++bias) {
      const int mantissa_bits = 7 - exponent_bits;
      const auto values = ladder(128, mantissa_bits, std::pow(2.0, 1 - bias - mantissa_bits));
      for (int code = 0; code < 256; ++code) {
        const auto value = static_cast<float>(code < 128 ? values[code] : -values[code - 128]);
        wrong += !same(reference::decode_finite_fp8(code, exponent_bits, bias), value);
      }
    }
  }
  CHECK(wrong == 0);
  CHECK(reference::decode_finite_fp8(0x7F, 4, 7) == 480);
}

TEST_CASE("every e2m1 and e8m0 code decodes to its value", "[reference]") {
  const float magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (int code = 0; code < 8; ++code) {
    CHECK(same(reference::decode_e2m1(code), magnitudes[code]));
    CHECK(same(reference::decode_e2m1(code + 8), -magnitudes[code]));
  }
  double power = 0x1p-127;
  for (int code = 0; code < 255; ++code, power *= 2) CHECK(reference::decode_e8m0(code) == power);
  CHECK(std::isnan(reference::decode_e8m0(255)));
}

TEST_CASE("a declared rounding decides every 16-bit interval, while it is in force",
          "[reference]") {
  using enum reference::Rounding;
  const Wide f = GENERATE(kFp16, kBf16);
  const auto magnitudes = ladder(f.infinity + 1, f.mantissa_bits, f.smallest);
  int wrong = 0;
  for (int code = 0; code < f.infinity; ++code) {
    const auto tie = static_cast<float>((magnitudes[code] + magnitudes[code + 1]) / 2);
    const int even = code + code % 2;
    for (const auto& [rounding, at_tie, past_tie] : {std::tuple{nearest_even, even, code + 1},
                                                     {nearest_away, code + 1, code + 1},
                                                     {toward_zero, code, code}}) {
      const reference::Computing computing({.rounding = rounding});
      wrong += code_of(f.format, std::nextafter(tie, 0.0f)) != code;
      wrong += code_of(f.format, -tie) != 0x8000 + at_tie;
      wrong += code_of(f.format, std::nextafter(tie, kInfinity)) != past_tie;
    }
    wrong += code_of(f.format, tie) != even;
  }
  CHECK(wrong == 0);
}
