// A sum by shuffles, shared memory and an atomic, for any wave size.
#include "portable.hpp"

__global__ void sum(const uint32_t* in, uint32_t* out, int n) {
  __shared__ uint32_t parts[32];
  const int i = thread_index();
  uint32_t value = i < n ? in[i] : 0;
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down(value, distance);
  if (threadIdx.x % warpSize == 0) parts[threadIdx.x / warpSize] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned wave = 1; wave < blockDim.x / warpSize; ++wave) value += parts[wave];
  atomicAdd(out, value);
}

int main() {
  Array<uint32_t> in(10000, mix);
  Array<uint32_t> out(1);
  sum<<<10, 1024>>>(in, out, 10000);
  out.print("reduction");
  return 0;
}
