// Number formats, converted to and from fp32, which holds every value of each exactly.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace reference {

enum class Format : std::uint8_t { fp32, fp16, bf16 };

Format format_named(std::string_view name);

/// These read or write the elements of `array` from `first` on. Rounding is to nearest even,
/// unless for `store` the target has declared another.
void load(Format format, const void* array, std::int64_t first, std::span<float> values);
void store(Format format, std::span<const float> values, void* array, std::int64_t first);
void round_to(Format format, std::span<float> values);

/// sums[i] = fma(terms[i], factor, sums[i]), rounded once on every machine.
void add_product(std::span<float> sums, std::span<const float> terms, float factor);
void add_product(std::span<float> sums, std::span<const float> terms,
                 std::span<const float> factors);

/// A byte with a sign, `exponent_bits`, and subnormals, but no infinity or NaN.
float decode_finite_fp8(std::uint8_t byte, int exponent_bits, int bias);
float decode_e4m3fn(std::uint8_t byte);
float decode_e4m3fnuz(std::uint8_t byte);
float decode_e2m1(std::uint8_t nibble);
float decode_e8m0(std::uint8_t byte);

}  // namespace reference
