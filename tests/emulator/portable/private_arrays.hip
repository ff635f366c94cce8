// Insertion sort in each thread's own array.
#include "portable.hpp"

__global__ void sort(uint32_t* out) {
  const int i = thread_index();
  uint32_t values[24];
  const int count = 1 + i % 24;
  for (int j = 0; j < count; ++j) {
    const uint32_t value = mix(24 * i + j);
    int at = j;
    for (; at > 0 && values[at - 1] > value; --at) values[at] = values[at - 1];
    values[at] = value;
  }
  for (int j = 0; j < count; ++j) out[24 * i + j] = values[j];
}

int main() {
  Array<uint32_t> out(24 * 200);
  sort<<<2, 100>>>(out);
  out.print("private_arrays");
  return 0;
}
