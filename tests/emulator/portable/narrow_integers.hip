// Arithmetic on 8-bit and 16-bit integers, which wraps and extends.
#include "portable.hpp"

__global__ void narrow(const int8_t* a, const uint16_t* b, int16_t* out) {
  const int i = thread_index();
  const auto product = static_cast<int8_t>(a[i] * b[i]);
  const auto difference = static_cast<uint8_t>(a[i] - b[i]);
  const auto wide = static_cast<int16_t>(b[i]);
  out[i] =
      static_cast<int16_t>((product >> 2) + difference / 3 + (wide < a[i] ? wide % 7 : wide >> 5));
}

int main() {
  Array<int8_t> a(1024, mix);
  Array<uint16_t> b(1024, [](uint32_t i) { return mix(i) >> 9; });
  Array<int16_t> out(1024);
  narrow<<<4, 256>>>(a, b, out);
  out.print("narrow_integers");
  return 0;
}
