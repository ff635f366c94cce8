// The grouped 128x4 scale layout. docs/operators/swizzle.md gives the contract.
#pragma once

#include <cstdint>
#include <span>

namespace reference {

/// Writes only the elements that hold data. `out` has room for every group padded to whole tiles.
void scale_swizzle(std::span<const std::int64_t> group_rows, std::int64_t columns,
                   std::int64_t element_bytes, const void* in, void* out);

}  // namespace reference
