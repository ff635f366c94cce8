// Atomics in shared memory, then in global memory.
#include "portable.hpp"

__global__ void count(const uint8_t* in, unsigned* out, int n) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i]], 1U);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

int main() {
  Array<uint8_t> in(20000, mix);
  Array<unsigned> out(256);
  count<<<6, 256>>>(in, out, 20000);
  out.print("histogram");
  return 0;
}
