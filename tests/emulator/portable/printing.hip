// printf from one thread, after an assertion that holds.
#include "portable.hpp"

__global__ void print(const float* in) {
  assert(in[threadIdx.x] < 128);
  if (threadIdx.x != 37) return;
  printf("printing %d %5u %llx %c %s %.3f %e 100%%\n", -static_cast<int>(threadIdx.x), mix(1) % 99,
         1ULL << 40, 'x', "text", in[0], in[1]);
}

int main() {
  Array<float> in(64, real);
  print<<<1, 64>>>(in);
  check(hipDeviceSynchronize());
  return 0;
}
