// Wraps that take a long way to an address. As in faults.hip, each kernel is its own correct twin.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(int* out, const int* in, int*, bool faulty)

/// Only the pass after the one that wraps uses the product.
KERNEL(round_a_loop) {
  unsigned offset = 0;
  for (int i = 0; i < 2 + in[0]; ++i) {
    out[offset + threadIdx.x] = i;
    offset = (in[1] + 65536U * faulty) * 65536U;  // <- round_a_loop
  }
}

KERNEL(on_one_side) {
  unsigned offset = 0;
  if (threadIdx.x % 2 == 1) offset = (in[1] + 65536U * faulty) << 16;  // <- on_one_side
  out[offset + threadIdx.x] = 1;
}

__device__ int read_later(const int* in, unsigned offset, int depth) {
  return depth == 0 ? in[offset] : 1 + read_later(in, offset, depth - 1);
}

KERNEL(into_a_call) {
  const unsigned offset = (in[1] + 65536U * faulty) * 65536U;  // <- into_a_call
  out[threadIdx.x] = read_later(in, offset, 3 + in[0]);
}

/// On each pass the data wraps too, perhaps in a register that an offset has held.
KERNEL(beside_wrapping_data) {
  for (int i = 0; i < 3 + in[0]; ++i) {
    const unsigned offset = (in[1] + 65536U * (faulty && i == 2)) << 16;  // <- beside_wrapping_data
    out[offset + threadIdx.x] = (in[i] + 0x12345678U) << 16;
  }
}
