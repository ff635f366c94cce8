// Each atomic whose final result does not depend on the order.
#include "portable.hpp"

struct Totals {
  unsigned long long wide;
  double real_sum;
  float halves;
  int least, greatest;
  unsigned all, any, parity, up, down, difference, product;
};

__global__ void update(Totals* totals) {
  const uint32_t x = mix(thread_index());
  atomicAdd(&totals->wide, static_cast<unsigned long long>(x) << 9);
  atomicAdd(&totals->real_sum, static_cast<double>(x));
  atomicAdd(&totals->halves, x % 2 ? 0.5F : -2.0F);
  atomicMin(&totals->least, static_cast<int>(x));
  atomicMax(&totals->greatest, static_cast<int>(x));
  atomicAnd(&totals->all, x | 0xF0F0);
  atomicOr(&totals->any, x & 0x0FF0);
  atomicXor(&totals->parity, x);
  atomicInc(&totals->up, 76U);
  atomicDec(&totals->down, 52U);
  atomicSub(&totals->difference, x);
  unsigned seen = 0;
  for (unsigned expected = 1;
       (seen = atomicCAS(&totals->product, expected, expected * (x | 1))) != expected;)
    expected = seen;
}

int main() {
  Array<Totals> out(1, [](uint32_t) { return Totals{0, 0, 0, 0, 0, ~0U, 0, 0, 0, 0, 0, 1}; });
  update<<<3, 128>>>(out);
  out.print("atomics");
  return 0;
}
