// A fused multiply-add in a grid-stride loop with a tail.
#include "portable.hpp"

__global__ void saxpy(float a, const float* x, float* y, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) y[i] = fmaf(a, x[i], y[i]);
}

int main() {
  Array<float> x(5003, real);
  Array<float> out(5003, [](uint32_t i) { return real(~i); });
  saxpy<<<7, 96>>>(1.7F, x, out, 5003);
  out.print("saxpy");
  return 0;
}
