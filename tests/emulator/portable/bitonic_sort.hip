// A sorting network in shared memory.
#include "portable.hpp"

__global__ void sort(uint32_t* data) {
  __shared__ uint32_t keys[512];
  const unsigned t = threadIdx.x;
  keys[t] = data[thread_index()];
  for (unsigned run = 2; run <= 512; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      const unsigned other = t ^ distance;
      if (other > t && (keys[t] > keys[other]) == ((t & run) == 0)) {
        const uint32_t key = keys[t];
        keys[t] = keys[other];
        keys[other] = key;
      }
    }
  }
  __syncthreads();
  data[thread_index()] = keys[t];
}

int main() {
  Array<uint32_t> out(1024, mix);
  sort<<<2, 512>>>(out);
  out.print("bitonic_sort");
  return 0;
}
