#pragma once

#include <string>

#include "fuzz/model/element.hpp"
#include "wavefuzz/dtype.hpp"

namespace wavefuzz {

inline constexpr std::size_t dtype_count = 14;

const Format& format_of(DType dtype);

/// The shortest decimal that names the element, or "nan", "inf" or "-inf".
std::string to_text(DType dtype, std::uint64_t bits);

/// Such as 0x3f80: every digit of the element.
std::string to_hex(DType dtype, std::uint64_t bits);

}  // namespace wavefuzz
