// Counting, finding and reversing bits.
#include "portable.hpp"

__global__ void count(uint64_t* out) {
  const int i = thread_index();
  const uint32_t x = i % 50 ? mix(i) >> i % 32 << i % 7 : 0;
  const unsigned long long y = uint64_t{x} << i % 33;
  out[3 * i] = __popc(x) | __clz(x) << 8 | __ffs(x) << 16;
  out[3 * i + 1] = __popcll(y) | __clzll(y) << 8 | __ffsll(y) << 16;
  out[3 * i + 2] = __brevll(y) + __brev(x);
}

int main() {
  Array<uint64_t> out(3 * 1024);
  count<<<8, 128>>>(out);
  out.print("bit_counts");
  return 0;
}
