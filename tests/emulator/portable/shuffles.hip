// The four shuffles within groups of 32 lanes or fewer, on 32 and 64 bits.
#include "portable.hpp"

__global__ void exchange(uint64_t* out) {
  const int i = thread_index();
  const int x = static_cast<int>(mix(i));
  const double y = real(i);
  out[4 * i] = __shfl(x, mix(~i) % 32, 32);
  out[4 * i + 1] = __shfl_up(x, 3, 8);
  out[4 * i + 2] = __double_as_longlong(__shfl_down(y, 5, 16));
  out[4 * i + 3] = __shfl_xor(x, 21, 32);
}

int main() {
  Array<uint64_t> out(4 * 256);
  exchange<<<2, 128>>>(out);
  out.print("shuffles");
  return 0;
}
