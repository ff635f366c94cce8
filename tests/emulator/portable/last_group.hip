// The workgroup that finishes last adds up what the others wrote.
#include "portable.hpp"

__global__ void finish(const float* in, volatile float* parts, unsigned* done, float* out) {
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (int i = 0; i < 50; ++i) sum += in[50 * blockIdx.x + i];
  parts[blockIdx.x] = sum;
  __threadfence();
  if (atomicAdd(done, 1U) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned group = 0; group < gridDim.x; ++group) *out += parts[group];
}

int main() {
  Array<float> in(50 * 40, real);
  Array<float> parts(40);
  Array<unsigned> done(1);
  Array<float> out(1);
  finish<<<40, 64>>>(in, parts, done, out);
  out.print("last_group");
  return 0;
}
