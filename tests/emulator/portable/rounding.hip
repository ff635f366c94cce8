// Each way of rounding to an integer, at ties too.
#include "portable.hpp"

__global__ void round_all(float* out) {
  const int i = thread_index();
  const float x = i % 2 ? real(i) : static_cast<float>(i - 512) / 4;
  out[5 * i] = floorf(x);
  out[5 * i + 1] = ceilf(x);
  out[5 * i + 2] = truncf(x);
  out[5 * i + 3] = rintf(x);
  out[5 * i + 4] = roundf(x);
}

int main() {
  Array<float> out(5 * 1024);
  round_all<<<4, 256>>>(out);
  out.print("rounding");
  return 0;
}
