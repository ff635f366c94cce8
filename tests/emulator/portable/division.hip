// Quotients and remainders, with and without sign, in 32 and 64 bits.
#include "portable.hpp"

template <class T>
__device__ uint64_t divide(T a, T b) {
  return static_cast<uint64_t>(a / b) * 31 + static_cast<uint64_t>(a % b);
}

__global__ void divide_all(uint64_t* out) {
  const int i = thread_index();
  const uint64_t a = (uint64_t{mix(i)} << 32 | mix(~i)) >> blockIdx.x;
  const uint64_t b = (uint64_t{mix(3 * i)} << 32 | mix(5 * i)) >> (blockIdx.x + i % 32) | 2;
  out[4 * i] = divide<uint64_t>(a, b);
  out[4 * i + 1] = divide<int64_t>(i % 2 ? a : -a, i % 3 ? b : -b);
  out[4 * i + 2] = divide<uint32_t>(a, b);
  out[4 * i + 3] = divide<int32_t>(a, b);
}

int main() {
  Array<uint64_t> out(4 * 32 * 128);
  divide_all<<<32, 128>>>(out);
  out.print("division");
  return 0;
}
