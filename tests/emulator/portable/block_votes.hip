// Barriers that also count, and vote.
#include "portable.hpp"

__global__ void vote(int* out) {
  const int i = thread_index();
  const int count = __syncthreads_count(mix(i) % 3 == 0);
  const int all = __syncthreads_and(mix(i) % 200 != 0) != 0;
  const int any = __syncthreads_or(mix(i) % 150 == 1) != 0;
  out[i] = 4 * count + 2 * all + any;
}

int main() {
  Array<int> out(16 * 192);
  vote<<<16, 192>>>(out);
  out.print("block_votes");
  return 0;
}
