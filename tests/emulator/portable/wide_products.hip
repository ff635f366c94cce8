// The high halves of products, and byte permutations.
#include "portable.hpp"

__global__ void multiply(uint64_t* out) {
  const int i = thread_index();
  const uint32_t a = mix(i);
  const uint32_t b = mix(~i);
  const uint64_t x = uint64_t{a} << 32 | b;
  out[4 * i] = __umul64hi(x, ~x * 3);
  out[4 * i + 1] = __mul64hi(x, ~x * 3);
  out[4 * i + 2] = uint64_t{__umulhi(a, b)} << 32 | static_cast<uint32_t>(__mulhi(a, b));
  out[4 * i + 3] = static_cast<uint64_t>(__umul24(a, b)) << 32 | __byte_perm(a, b, mix(a) & 0x7777);
}

int main() {
  Array<uint64_t> out(4 * 512);
  multiply<<<4, 128>>>(out);
  out.print("wide_products");
  return 0;
}
