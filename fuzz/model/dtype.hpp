#pragma once

#include <span>
#include <string>
#include <vector>

#include "fuzz/model/element.hpp"
#include "wavefuzz/dtype.hpp"

namespace wavefuzz {

inline constexpr std::size_t dtype_count = 17;

const Format& format_of(DType dtype);

inline bool is_float(DType dtype) { return format_of(dtype).kind != Format::integer; }

/// Infinities and NaN too.
double to_number(DType dtype, std::uint64_t bits);

/// All the numbers in some memory, of which a byte of fp4 has two, and the reverse.
std::vector<double> read_numbers(DType dtype, std::span<const unsigned char> memory);
std::vector<unsigned char> write_numbers(DType dtype, std::span<const double> numbers);

/// Half a last place of 1.
double roundoff_of(DType dtype);
double roundoff_of(Precision precision);
std::string_view name_of(Precision precision);
Precision precision_named(std::string_view name);

/// The shortest decimal that names the element, or "nan", "inf" or "-inf".
std::string to_text(DType dtype, std::uint64_t bits);

/// Such as 0x3f80: every digit of the element.
std::string to_hex(DType dtype, std::uint64_t bits);

}  // namespace wavefuzz
