// Keeps the even values of each 32, in order, with a ballot.
#include "portable.hpp"

__global__ void compact(const uint32_t* in, uint32_t* out) {
  const int i = thread_index();
  const bool keep = in[i] % 2 == 0;
  const uint32_t votes = __ballot(keep) >> (threadIdx.x % warpSize / 32 * 32);
  if (keep) out[i / 32 * 32 + __popc(votes & ((1U << i % 32) - 1))] = in[i];
}

int main() {
  Array<uint32_t> in(1024, mix);
  Array<uint32_t> out(1024);
  compact<<<4, 256>>>(in, out);
  out.print("compaction");
  return 0;
}
