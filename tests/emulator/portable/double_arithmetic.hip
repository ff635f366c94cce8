// Correctly rounded operations in double.
#include "portable.hpp"

__global__ void compute(const float* in, double* out) {
  const int i = thread_index();
  const double a = in[i] / 3.0;
  const double b = sqrt(fabs(a));
  int exponent = 0;
  const double mantissa = frexp(a, &exponent);
  out[3 * i] = fma(a, b, -a);
  out[3 * i + 1] = ldexp(mantissa, exponent - 1050);
  out[3 * i + 2] = static_cast<float>(a / b);
}

int main() {
  Array<float> in(1024, real);
  Array<double> out(3 * 1024);
  compute<<<4, 256>>>(in, out);
  out.print("double_arithmetic");
  return 0;
}
