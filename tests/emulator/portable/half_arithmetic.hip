// Half and packed half arithmetic. A fused multiply-add rounds once.
#include "portable.hpp"

__global__ void compute(__half2* out) {
  const int i = thread_index();
  const __half2 a = __floats2half2_rn(real(i), real(i + 1) / 4096);
  const __half2 b = __floats2half2_rn(real(~i), real(3 * i) / 4096);
  const __half2 c = __floats2half2_rn(real(5 * i) / 65536, real(7 * i) / 256);
  out[3 * i] = __hfma2(a, b, c);
  out[3 * i + 1] = __hmul2(a, c);
  out[3 * i + 2] =
      __halves2half2(__hadd(__low2half(a), __high2half(c)), __hsub(__high2half(b), __low2half(c)));
}

int main() {
  Array<__half2> out(3 * 65536);
  compute<<<256, 256>>>(out);
  out.print("half_arithmetic");
  return 0;
}
