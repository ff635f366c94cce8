#include "fuzz/core/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fuzz/core/error.hpp"

namespace wavefuzz {
namespace {

struct Entry {
  std::string_view name;
  Format format;
};

// In the order of DType.
constexpr std::array<Entry, dtype_count> entries{{
    {"fp32", {Format::ieee, 4, 23, 127}},
    {"fp16", {Format::ieee, 2, 10, 15}},
    {"bf16", {Format::ieee, 2, 7, 127}},
    {"fp64", {Format::ieee, 8, 52, 1023}},
    {"fp8_e4m3fn", {Format::finite, 1, 3, 7}},
    {"fp8_e4m3fnuz", {Format::fnuz, 1, 3, 8}},
    {"fp8_e5m2", {Format::ieee, 1, 2, 15}},
    {"fp8_e5m2fnuz", {Format::fnuz, 1, 2, 16}},
    {"int8", {Format::integer, 1}},
    {"uint8", {.bytes = 1, .is_signed = false}},
    {"int16", {Format::integer, 2}},
    {"int32", {Format::integer, 4}},
    {"uint32", {.bytes = 4, .is_signed = false}},
    {"int64", {Format::integer, 8}},
}};

/// To nearest, with ties to even. Past the format's range it goes on counting binades.
std::uint64_t rounded_magnitude(const Format& f, double value) {
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  const int field = std::max(static_cast<int>(bits >> 52), 1);
  const std::uint64_t significand = bits - (static_cast<std::uint64_t>(field - 1) << 52);
  const int exponent = std::max(field - 1023, 1 - f.bias);
  const int dropped = std::min(52 - f.mantissa + exponent - (field - 1023), 54);
  if (dropped == 0) return bits;
  const std::uint64_t under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t digits = (significand + under_half + (significand >> dropped) % 2) >> dropped;
  // Digits that round up to the next binade carry into the exponent by themselves.
  return (static_cast<std::uint64_t>(exponent + f.bias - 1) << f.mantissa) + digits;
}

}  // namespace

const Format& format_of(DType dtype) { return entries[static_cast<std::size_t>(dtype)].format; }
int size_of(DType dtype) { return format_of(dtype).bytes; }
std::string_view name_of(DType dtype) { return entries[static_cast<std::size_t>(dtype)].name; }

DType dtype_named(std::string_view name) {
  const auto* entry = std::ranges::find(entries, name, &Entry::name);
  if (entry == entries.end()) throw input_error("\"{}\" is not an element type", name);
  return static_cast<DType>(entry - entries.begin());
}

std::uint64_t to_bits(DType dtype, double value) {
  const Format& f = format_of(dtype);
  if (f.kind == Format::integer) return std::llrint(value) & (2 * f.sign() - 1);

  const std::uint64_t nan = f.kind == Format::fnuz ? f.sign() : f.sign() - 1;
  if (std::isnan(value)) return nan;
  const std::uint64_t magnitude = rounded_magnitude(f, value);
  if (magnitude > f.largest() && f.kind != Format::ieee) return nan;
  if (magnitude == 0 && f.kind == Format::fnuz) return 0;
  const std::uint64_t sign = std::bit_cast<std::uint64_t>(value) >> 63 << (8 * f.bytes - 1);
  return std::min(magnitude, f.largest() + 1) | sign;
}

std::string to_text(DType dtype, std::uint64_t bits) {
  const Format& f = format_of(dtype);
  if (!f.is_signed) return fmt::to_string(bits);
  if (f.kind == Format::integer) {
    return fmt::to_string(static_cast<std::int64_t>((bits ^ f.sign()) - f.sign()));
  }
  if (f.is_nan(bits)) return "nan";
  if (f.magnitude(bits) > f.largest()) return (bits & f.sign()) != 0 ? "-inf" : "inf";
  if (dtype == DType::fp64) return fmt::to_string(f.value(bits));
  return fmt::to_string(static_cast<float>(f.value(bits)));
}

std::string to_hex(DType dtype, std::uint64_t bits) {
  return fmt::format("0x{:0{}x}", bits, 2 * size_of(dtype));
}

}  // namespace wavefuzz
