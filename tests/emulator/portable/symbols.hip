// Constant and device variables, from both sides.
#include "portable.hpp"

__constant__ int weights[16];
__device__ int primes[4] = {2, 3, 5, 7};
__device__ int* chosen = &primes[2];
__device__ int total;

__global__ void weigh(int* out) {
  const int i = thread_index();
  out[i] = weights[i % 16] * primes[i % 4] + *chosen;
  atomicAdd(&total, out[i]);
}

int main() {
  int values[16];
  for (int i = 0; i < 16; ++i) values[i] = i * i - 40;
  check(hipMemcpyToSymbol(HIP_SYMBOL(weights), values, sizeof values));
  Array<int> out(128);
  weigh<<<2, 64>>>(out);
  out.print("symbols");
  check(hipMemcpyFromSymbol(values, HIP_SYMBOL(total), sizeof(int)));
  std::printf("symbols %d\n", values[0]);
  return 0;
}
