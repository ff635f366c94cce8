// Workgroups that all wait for one another, twice.
#include "portable.hpp"

__device__ void wait_for_all(unsigned* arrivals, unsigned round) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1U);
    while (atomicAdd(arrivals, 0U) < round * gridDim.x) {
    }
    __threadfence();
  }
  __syncthreads();
}

__global__ void rotate(volatile uint32_t* data, unsigned* arrivals) {
  const int i = thread_index();
  data[i] = mix(data[i]);
  wait_for_all(arrivals, 1);
  const uint32_t opposite = data[gridDim.x * blockDim.x - 1 - i];
  wait_for_all(arrivals, 2);
  data[i] = opposite + i;
}

int main() {
  Array<uint32_t> out(24 * 128, mix);
  Array<unsigned> arrivals(1);
  rotate<<<24, 128>>>(out, arrivals);
  out.print("grid_barrier");
  return 0;
}
