// One pointer that reaches private, shared or global memory, depending on the lane.
#include "portable.hpp"

__global__ void reach(uint32_t* global, uint32_t* out) {
  __shared__ uint32_t shared[128];
  const int i = thread_index();
  uint32_t own[2] = {mix(i), 5};
  shared[threadIdx.x] = ~i;
  uint32_t* place = i % 3 == 0 ? &own[i % 2] : i % 3 == 1 ? &shared[threadIdx.x] : &global[i];
  *place = *place * 7 + 1;
  out[i] = own[0] + 3 * own[1] + 5 * shared[threadIdx.x] + 9 * global[i];
}

int main() {
  Array<uint32_t> global(256, mix);
  Array<uint32_t> out(256);
  reach<<<2, 128>>>(global, out);
  out.print("generic_pointers");
  return 0;
}
