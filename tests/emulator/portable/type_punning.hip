// The same bytes seen as several types, through memcpy.
#include "portable.hpp"

__global__ void pun(const uint64_t* in, uint32_t* out) {
  const int i = thread_index();
  uint16_t halves[8];
  memcpy(halves, in + 2 * i, sizeof halves);
  for (int j = 0; j < 8; ++j) halves[j] += halves[7 - j] >> j;
  unsigned char bytes[13];
  memcpy(bytes, reinterpret_cast<unsigned char*>(halves) + 3, sizeof bytes);
  memcpy(out + 3 * i, bytes + i % 2, 12);
}

int main() {
  Array<uint64_t> in(2 * 256, [](uint32_t i) { return uint64_t{mix(i)} * mix(~i); });
  Array<uint32_t> out(3 * 256);
  pun<<<2, 128>>>(in, out);
  out.print("type_punning");
  return 0;
}
