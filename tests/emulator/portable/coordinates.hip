// Every coordinate and extent of a three-dimensional launch.
#include "portable.hpp"

__global__ void locate(uint32_t* out) {
  const int group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[group * blockDim.x * blockDim.y * blockDim.z + thread] =
      mix(threadIdx.x + 8 * threadIdx.y + 64 * threadIdx.z) ^
      mix(blockIdx.x + 8 * blockIdx.y + 64 * blockIdx.z + 512 * gridDim.z);
}

int main() {
  Array<uint32_t> out(2 * 3 * 4 * 5 * 7 * 3);
  locate<<<dim3(2, 3, 4), dim3(5, 7, 3)>>>(out);
  out.print("coordinates");
  return 0;
}
