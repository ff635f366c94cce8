// Through a padded shared tile, whose edges stay uninitialized.
#include "portable.hpp"

__global__ void transpose(const uint16_t* in, uint16_t* out, unsigned rows, unsigned columns) {
  __shared__ uint16_t tile[16][17];
  const unsigned row = 16 * blockIdx.y;
  const unsigned column = 16 * blockIdx.x;
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  if (row + y < rows && column + x < columns) tile[y][x] = in[(row + y) * columns + column + x];
  __syncthreads();
  if (row + x < rows && column + y < columns) out[(column + y) * rows + row + x] = tile[x][y];
}

int main() {
  Array<uint16_t> in(45 * 70, mix);
  Array<uint16_t> out(45 * 70);
  transpose<<<dim3(5, 3), dim3(16, 16)>>>(in, out, 45, 70);
  out.print("transpose");
  return 0;
}
