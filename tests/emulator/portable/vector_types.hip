// Sixteen-byte loads, and vectors of narrow elements.
#include "portable.hpp"

__global__ void rearrange(const uint4* words, const uchar4* bytes, short4* out) {
  const int i = thread_index();
  const uint4 w = words[i];
  const uchar4 b = bytes[i ^ 5];
  out[i] = make_short4(w.w + b.x, w.z >> b.y % 16, w.y ^ b.z, w.x - b.w);
}

int main() {
  Array<uint32_t> in(4 * 512, mix);
  Array<short4> out(512);
  const uint32_t* data = in;
  rearrange<<<2, 256>>>(reinterpret_cast<const uint4*>(data), reinterpret_cast<const uchar4*>(data),
                        out);
  out.print("vector_types");
  return 0;
}
