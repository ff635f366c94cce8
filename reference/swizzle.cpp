#include "reference/swizzle.hpp"

#include <Eigen/Core>
#include <algorithm>

namespace reference {

void scale_swizzle(std::span<const std::int64_t> group_rows, std::int64_t columns,
                   std::int64_t element_bytes, const void* in, void* out) {
  using Bytes = Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::int64_t row_bytes = columns * element_bytes;
  const std::int64_t tile_width = 4 * element_bytes;
  const auto* from = static_cast<const std::uint8_t*>(in);
  auto* to = static_cast<std::uint8_t*>(out);

  for (const std::int64_t rows : group_rows) {
    const Eigen::Map<const Bytes> group(from, rows, row_bytes);
    from += group.size();
    for (std::int64_t top = 0; top < rows; top += 128) {
      for (std::int64_t left = 0; left < row_bytes; left += tile_width) {
        // A tile is its four bands of 32 rows, laid side by side.
        Eigen::Map<Bytes> tile(to, 32, 4 * tile_width);
        to += tile.size();
        const std::int64_t width = std::min(tile_width, row_bytes - left);
        for (std::int64_t band = 0; band < 4 && top + 32 * band < rows; ++band) {
          const std::int64_t height = std::min<std::int64_t>(32, rows - top - 32 * band);
          tile.block(0, band * tile_width, height, width) =
              group.block(top + 32 * band, left, height, width);
        }
      }
    }
  }
}

}  // namespace reference
