// A prefix sum of floats in dynamic shared memory, double-buffered.
#include "portable.hpp"

__global__ void scan(const float* in, float* out) {
  extern __shared__ float buffers[];
  float* from = buffers;
  float* to = buffers + blockDim.x;
  const unsigned t = threadIdx.x;
  from[t] = in[thread_index()];
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    to[t] = t >= distance ? from[t] + from[t - distance] : from[t];
    float* spent = from;
    from = to;
    to = spent;
  }
  out[thread_index()] = from[t];
}

int main() {
  Array<float> in(3 * 300, real);
  Array<float> out(3 * 300);
  scan<<<3, 300, 2 * 300 * sizeof(float)>>>(in, out);
  out.print("scan");
  return 0;
}
