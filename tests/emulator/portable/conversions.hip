// Between integers and reals of each width.
#include "portable.hpp"

__global__ void convert(int64_t* out) {
  const int i = thread_index();
  const uint64_t big = (uint64_t{mix(i)} << 32 | mix(~i)) >> i % 40;
  out[5 * i] = __float_as_int(static_cast<float>(big));
  out[5 * i + 1] = __double_as_longlong(static_cast<double>(static_cast<int64_t>(big)));
  out[5 * i + 2] = static_cast<int64_t>(real(i) * 1e12F);
  out[5 * i + 3] = static_cast<uint32_t>(fabsf(real(i)) * 3e7F);
  out[5 * i + 4] = __float2int_rn(real(i)) ^ __float_as_int(static_cast<float>(mix(i)));
}

int main() {
  Array<int64_t> out(5 * 1024);
  convert<<<4, 256>>>(out);
  out.print("conversions");
  return 0;
}
