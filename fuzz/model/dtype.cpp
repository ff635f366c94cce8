#include "fuzz/model/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "fuzz/base/error.hpp"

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
    {"bool", {.bytes = 1, .is_signed = false}},
    {"fp4", {.bytes = 1, .is_signed = false, .is_packed = true}},
    {"fp8_e8m0", {.bytes = 1, .is_signed = false}},
}};

constexpr std::array<std::string_view, 5> precision_names{"own", "fp32", "tf32", "fp16", "bf16"};
constexpr std::array<double, 8> fp4_magnitudes{0, 0.5, 1, 1.5, 2, 3, 4, 6};

double from_nibble(unsigned bits) { return fp4_magnitudes[bits % 8] * ((bits & 8) != 0 ? -1 : 1); }

/// For a value that fp4 has.
unsigned to_nibble(double value) {
  const auto* found = std::ranges::lower_bound(fp4_magnitudes, std::min(std::abs(value), 6.0));
  return (found - fp4_magnitudes.begin()) | (std::signbit(value) ? 8 : 0);
}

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

double to_number(DType dtype, std::uint64_t bits) {
  const Format& f = format_of(dtype);
  if (f.kind == Format::integer) return static_cast<double>(f.rank(bits));
  if (f.is_nan(bits)) return NAN;
  if (f.magnitude(bits) > f.largest()) return (bits & f.sign()) != 0 ? -INFINITY : INFINITY;
  return f.value(bits);
}

std::vector<double> read_numbers(DType dtype, std::span<const unsigned char> memory) {
  const int width = size_of(dtype);
  std::vector<double> numbers(memory.size() / width * (dtype == DType::fp4 ? 2 : 1));
  const auto read_each = [&](auto number) {
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = number(i);
  };
  const auto read_native = [&]<class T>(T value) {
    read_each([&](std::size_t i) {
      std::memcpy(&value, &memory[i * sizeof value], sizeof value);
      return value;
    });
  };
  if (dtype == DType::fp64) {
    read_native(0.0);
  } else if (dtype == DType::fp32) {
    read_native(0.0F);
  } else if (dtype == DType::fp4) {
    read_each([&](std::size_t i) { return from_nibble(memory[i / 2] >> (i % 2 * 4)); });
  } else {
    read_each(
        [&](std::size_t i) { return to_number(dtype, load_bits(&memory[i * width], width)); });
  }
  return numbers;
}

std::vector<unsigned char> write_numbers(DType dtype, std::span<const double> numbers) {
  const int width = size_of(dtype);
  std::vector<unsigned char> memory(numbers.size() * width / (dtype == DType::fp4 ? 2 : 1));
  const auto write_each = [&]<class Word>(Word, auto encode) {
    for (std::size_t i = 0; i < memory.size() / sizeof(Word); ++i) {
      const auto word = static_cast<Word>(encode(i));
      std::memcpy(&memory[i * sizeof word], &word, sizeof word);
    }
  };
  const auto same = [&](std::size_t i) { return numbers[i]; };
  const auto bits = [&](std::size_t i) { return to_bits(dtype, numbers[i]); };
  const auto pair = [&](std::size_t i) {
    return to_nibble(numbers[2 * i]) | to_nibble(numbers[2 * i + 1]) << 4;
  };
  dtype == DType::fp64   ? write_each(0.0, same)
  : dtype == DType::fp32 ? write_each(0.0F, same)
  : dtype == DType::fp4  ? write_each(std::uint8_t{}, pair)
  : width == 1           ? write_each(std::uint8_t{}, bits)
  : width == 2           ? write_each(std::uint16_t{}, bits)
  : width == 4           ? write_each(std::uint32_t{}, bits)
                         : write_each(std::uint64_t{}, bits);
  return memory;
}

double roundoff_of(DType dtype) { return std::ldexp(0.5, -format_of(dtype).mantissa); }

double roundoff_of(Precision precision) {
  return std::array{0.0, 0x1p-24, 0x1p-11, 0x1p-11, 0x1p-8}[static_cast<std::size_t>(precision)];
}

std::string_view name_of(Precision precision) {
  return precision_names[static_cast<std::size_t>(precision)];
}

Precision precision_named(std::string_view name) {
  const auto* found = std::ranges::find(precision_names, name);
  if (found == precision_names.end())
    throw input_error("\"{}\" is not a precision; give fp32, tf32, fp16 or bf16", name);
  return static_cast<Precision>(found - precision_names.begin());
}

std::string to_text(DType dtype, std::uint64_t bits) {
  const Format& f = format_of(dtype);
  if (f.is_packed) return fmt::format("({}, {})", from_nibble(bits), from_nibble(bits >> 4));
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
