// Nested loops that lanes leave at different times, by break, continue and return.
#include "portable.hpp"

__global__ void wander(uint32_t* out) {
  const int i = thread_index();
  uint32_t a = i;
  uint32_t b = 1;
  for (int round = 0; round < i % 11; ++round) {
    for (uint32_t n = mix(a) % 100 + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) {
      if (n % 5 == 0) continue;
      if (n > 2000) break;
      const uint32_t sum = a + b;
      a = b;
      b = sum;
      if (sum % 251 == 0) {
        out[i] = n;
        return;
      }
    }
  }
  out[i] = a ^ b;
}

int main() {
  Array<uint32_t> out(1000);
  wander<<<4, 250>>>(out);
  out.print("divergent_loops");
  return 0;
}
