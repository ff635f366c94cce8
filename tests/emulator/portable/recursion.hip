// Calls that cannot be inlined, to a depth that differs by lane.
#include "portable.hpp"

__device__ __noinline__ uint32_t walk(uint32_t x, int depth, uint32_t* visits) {
  ++*visits;
  if (depth == 0) return x;
  uint32_t below = 0;
  const uint32_t left = walk(mix(x), depth - 1, &below);
  *visits += below;
  return x % 2 ? left : left * 3 + walk(~x, depth / 2, visits);
}

__global__ void recurse(uint32_t* out) {
  const int i = thread_index();
  out[2 * i] = walk(i, i % 7, &out[2 * i + 1]);
}

int main() {
  Array<uint32_t> out(2 * 256);
  recurse<<<2, 128>>>(out);
  out.print("recursion");
  return 0;
}
