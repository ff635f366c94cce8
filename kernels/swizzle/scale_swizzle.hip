// A block reads its rows along the input, and writes them along the output, through shared memory.
#include "kernels/swizzle/scale_swizzle.hpp"

#include "kernels/common/launch.hpp"

namespace kernels {
namespace {

constexpr int kTileRows = 128;

/// Four consecutive columns, which stay together.
template <class T>
struct alignas(4 * sizeof(T)) Quad {
  T at[4];
};

/// The last group that starts by `padded_row`. Empty groups start there too, but come before it.
__device__ int group_of(const GroupedScales& in, std::int64_t padded_row) {
  int low = 0;
  for (int high = in.groups; high - low > 1;) {
    const int middle = (low + high) / 2;
    (in.output_offsets[middle] <= padded_row ? low : high) = middle;
  }
  return low;
}

template <class T>
__global__ __launch_bounds__(kTileRows) void swizzle_tiles(GroupedScales in, Quad<T>* out,
                                                           int block_quads, bool aligned) {
  extern __shared__ uint4 shared_memory[];
  auto* staged = reinterpret_cast<Quad<T>*>(shared_memory);
  const int pitch = block_quads + 1;  // Spreads a column over the banks.

  // The grid covers the worst case, because only the device knows the groups' sizes.
  const std::int64_t padded_row = grid_row() * kTileRows;
  if (padded_row >= in.output_offsets[in.groups]) return;
  const int group = group_of(in, padded_row);
  const std::int64_t first_row = in.input_offsets[group] + padded_row - in.output_offsets[group];
  const int rows = min(in.input_offsets[group + 1] - first_row, std::int64_t{kTileRows});

  const std::int64_t row_quads = ceil_div(in.columns, 4);
  const std::int64_t first_quad = std::int64_t{blockIdx.x} * block_quads;
  const int quads = min(row_quads - first_quad, std::int64_t{block_quads});
  const int columns = in.columns - 4 * first_quad;

  const T* from = static_cast<const T*>(in.data) + first_row * in.columns + 4 * first_quad;
  for (int i = threadIdx.x; i < rows * quads; i += kTileRows) {
    const int row = i / quads;
    const int quad = i % quads;
    const T* source = from + row * in.columns + 4 * quad;
    Quad<T> values{};
    if (aligned) {
      values = *reinterpret_cast<const Quad<T>*>(source);
    } else {
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        if (4 * quad + c < columns) values.at[c] = source[c];
      }
    }
    staged[row * pitch + quad] = values;
  }
  __syncthreads();

  // A tile is [32][4] quads, indexed by row % 32 and row / 32.
  const int row = threadIdx.x / 4 + threadIdx.x % 4 * 32;
  if (row >= rows) return;
  Quad<T>* to = out + padded_row * row_quads + first_quad * kTileRows + threadIdx.x;
  for (int quad = 0; quad < quads; ++quad, to += kTileRows) {
    const Quad<T>& values = staged[row * pitch + quad];
    if (4 * quad + 4 <= columns) {
      *to = values;
    } else {
      for (int c = 0; 4 * quad + c < columns; ++c) to->at[c] = values.at[c];
    }
  }
}

std::vector<std::int64_t> contiguous_strides(const std::vector<std::int64_t>& shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t elements = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = elements;
    elements *= shape[axis];
  }
  return strides;
}

template <class T>
void launch(const GroupedScales& in, std::int64_t padded_rows, int block_quads, void* out,
            hipStream_t stream) {
  const dim3 grid = tall_grid(ceil_div(in.columns, 4 * block_quads), padded_rows / kTileRows);
  const std::size_t shared_bytes = kTileRows * (block_quads + 1) * sizeof(Quad<T>);
  const bool aligned = in.columns % 4 == 0 && is_aligned(in.data, sizeof(Quad<T>));
  swizzle_tiles<<<grid, kTileRows, shared_bytes, stream>>>(in, static_cast<Quad<T>*>(out),
                                                           block_quads, aligned);
}

}  // namespace

hipError_t scale_swizzle(const GroupedScales& in, std::int64_t tile_columns, DeviceTensor& out,
                         hipStream_t stream) {
  // Consumers are told the logical shape, but every group may need 127 rows of padding.
  const std::vector<std::int64_t> logical{in.rows, in.columns};
  const std::vector<std::int64_t> padded{in.rows + (kTileRows - 1) * in.groups,
                                         round_up(in.columns, 4)};
  if (in.rows < 0 || in.groups < 1 || padded[0] > INT32_MAX || in.columns < 1 ||
      in.columns > (1 << 24) || !is_power_of_two(in.element_bytes) || in.element_bytes > 4) {
    return hipErrorInvalidValue;
  }
  if (!is_power_of_two(tile_columns) || tile_columns < 4 || tile_columns > 64) {
    return hipErrorNotSupported;
  }

  out.shape = logical;
  out.strides = contiguous_strides(out.shape);
  const hipError_t status = hipMalloc(&out.data, padded[0] * padded[1] * in.element_bytes);
  if (status != hipSuccess || in.rows == 0) return status;

  const int block_quads = tile_columns / 4;
  switch (in.element_bytes) {
    case 1: launch<std::uint8_t>(in, padded[0], block_quads, out.data, stream); break;
    case 2: launch<std::uint16_t>(in, padded[0], block_quads, out.data, stream); break;
    default: launch<std::uint32_t>(in, padded[0], block_quads, out.data, stream); break;
  }
  return hipGetLastError();
}

}  // namespace kernels
