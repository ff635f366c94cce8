// Correctly rounded operations, subnormal results included.
#include "portable.hpp"

__global__ void compute(float* out) {
  const int i = thread_index();
  const float a = ldexpf(real(i), -(i % 140));
  const float b = real(~i);
  out[5 * i] = a / b;
  out[5 * i + 1] = sqrtf(fabsf(a));
  out[5 * i + 2] = a * b;
  out[5 * i + 3] = fmaxf(a, b) - fminf(a, -b);
  out[5 * i + 4] = fmodf(b * 1024, copysignf(3.7F, a));
}

int main() {
  Array<float> out(5 * 2048);
  compute<<<8, 256>>>(out);
  out.print("float_arithmetic");
  return 0;
}
