// Every finite half to float, and floats around each of them back to half.
#include "portable.hpp"

__global__ void convert(uint32_t* out) {
  const int i = thread_index();
  if ((i & 0x7C00) == 0x7C00) return;
  const uint32_t bits = __float_as_uint(__half2float(__ushort_as_half(i)));
  out[2 * i] = bits;
  out[2 * i + 1] = __half_as_ushort(__float2half(__uint_as_float(bits + 0x1000))) << 16 |
                   __half_as_ushort(__float2half(__uint_as_float(bits + mix(i) % 0x2000)));
}

int main() {
  Array<uint32_t> out(2 * 65536);
  convert<<<256, 256>>>(out);
  out.print("half_conversions");
  return 0;
}
