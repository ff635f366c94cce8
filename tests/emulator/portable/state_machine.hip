// A switch that falls through, and a loop with two entries.
#include "portable.hpp"

__global__ void run(uint32_t* out) {
  const int i = thread_index();
  uint32_t x = i;
  int steps = 0;
  if (i % 3 == 0) goto middle;
top:
  switch (mix(x) % 6) {
    case 0: x += 7; [[fallthrough]];
    case 1: x *= 3; break;
    case 4: x = ~x; break;
    default: x ^= steps;
  }
middle:
  x += x >> 3;
  if (++steps < i % 13) goto top;
  out[i] = x;
}

int main() {
  Array<uint32_t> out(512);
  run<<<4, 128>>>(out);
  out.print("state_machine");
  return 0;
}
