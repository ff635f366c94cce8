// A tiled product, summed in ascending k.
#include "portable.hpp"

constexpr int kSide = 48;

__global__ void multiply(const float* a, const float* b, float* c) {
  __shared__ float left[16][16];
  __shared__ float right[16][16];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const unsigned row = 16 * blockIdx.y + y;
  const unsigned column = 16 * blockIdx.x + x;
  float sum = 0;
  for (int k = 0; k < kSide; k += 16) {
    left[y][x] = a[row * kSide + k + x];
    right[y][x] = b[(k + y) * kSide + column];
    __syncthreads();
#pragma unroll
    for (int j = 0; j < 16; ++j) sum = fmaf(left[y][j], right[j][x], sum);
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

int main() {
  Array<float> a(kSide * kSide, real);
  Array<float> b(kSide * kSide, [](uint32_t i) { return real(~i); });
  Array<float> out(kSide * kSide);
  multiply<<<dim3(3, 3), dim3(16, 16)>>>(a, b, out);
  out.print("matrix_product");
  return 0;
}
