#include "reference/numbers.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "reference/arithmetic.hpp"

namespace reference {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

template <class T>
auto array_of(T* data, std::size_t size) {
  using Plain = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data, size);
}

template <class Body>
void with_scalar(Format format, Body body) {
  switch (format) {
    case Format::fp32: return body(float{});
    case Format::fp16: return body(Eigen::half{});
    case Format::bf16: return body(Eigen::bfloat16{});
  }
}

float decode_small_float(bool negative, int magnitude, int mantissa_bits, int bias) {
  const int exponent = magnitude >> mantissa_bits;
  const int mantissa = magnitude - (exponent << mantissa_bits);
  const int significand = exponent == 0 ? 2 * mantissa : mantissa + (1 << mantissa_bits);
  const float value = std::ldexp(static_cast<float>(significand), exponent - bias - mantissa_bits);
  return negative ? -value : value;
}

// Eigen fuses only when the whole build assumes FMA hardware, so this loop picks at run time.
#ifdef __x86_64__
[[gnu::target_clones("fma", "default")]]
#endif
void fused_loop(float* sums, const float* terms, float factor, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] = __builtin_fmaf(terms[i], factor, sums[i]);
}

}  // namespace

Format format_named(std::string_view name) {
  if (name == "fp32") return Format::fp32;
  if (name == "fp16") return Format::fp16;
  if (name == "bf16") return Format::bf16;
  throw std::invalid_argument("unknown format " + std::string(name));
}

void load(Format format, const void* array, std::int64_t first, std::span<float> values) {
  with_scalar(format, [&]<class T>(T) {
    array_of(values.data(), values.size()) =
        array_of(static_cast<const T*>(array) + first, values.size()).template cast<float>();
  });
}

void store(Format format, std::span<const float> values, void* array, std::int64_t first) {
  const std::optional<Rounding> declared = Computing::current().rounding;
  with_scalar(format, [&]<class T>(T) {
    const auto from = array_of(values.data(), values.size());
    auto to = array_of(static_cast<T*>(array) + first, values.size());
    if (declared) {
      to = from.unaryExpr([&](float v) { return T(narrowed(format, *declared, v)); });
    } else {
      to = from.template cast<T>();
    }
  });
}

void round_to(Format format, std::span<float> values) {
  if (format == Format::fp32) return;
  with_scalar(format, [&]<class T>(T) {
    auto array = array_of(values.data(), values.size());
    array = array.template cast<T>().template cast<float>();
  });
}

void add_product(std::span<float> sums, std::span<const float> terms, float factor) {
  fused_loop(sums.data(), terms.data(), factor, sums.size());
}

void add_product(std::span<float> sums, std::span<const float> terms,
                 std::span<const float> factors) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = std::fma(terms[i], factors[i], sums[i]);
}

float decode_finite_fp8(std::uint8_t byte, int exponent_bits, int bias) {
  return decode_small_float(byte >= 128, byte % 128, 7 - exponent_bits, bias);
}

float decode_e4m3fn(std::uint8_t byte) {
  return byte % 128 == 127 ? kNaN : decode_finite_fp8(byte, 4, 7);
}

float decode_e4m3fnuz(std::uint8_t byte) {
  return byte == 128 ? kNaN : decode_finite_fp8(byte, 4, 8);
}

float decode_e2m1(std::uint8_t nibble) { return decode_small_float(nibble >= 8, nibble % 8, 1, 1); }

float decode_e8m0(std::uint8_t byte) { return byte == 255 ? kNaN : std::ldexp(1.0f, byte - 127); }

}  // namespace reference
