#include <hip/hip_runtime.h>

#include <numeric>

namespace {

__device__ void put(int* out, int i) {
  out[i] = i * i;  // Line 8.
}

__global__ void squares(int* out) {
  put(out, threadIdx.x);  // Line 12.
}

}  // namespace

extern "C" int sum_of_squares(int count, int threads) {
  int* values = nullptr;
  if (hipMallocManaged(&values, count * sizeof(int)) != hipSuccess) return -1;
  squares<<<1, threads>>>(values);
  if (hipDeviceSynchronize() != hipSuccess) return -1;
  const int sum = std::accumulate(values, values + count, 0);
  return hipFree(values) == hipSuccess ? sum : -1;
}
