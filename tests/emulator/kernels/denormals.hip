// Built with -fgpu-flush-denormals-to-zero. `tiny` is denormal, and `small` is the least normal.
#include "agree.hpp"

AGREEING(flushing) {
  const float tiny = as<float>(a % 0x7FFFFF + 1), small = as<float>(0x800000 + lane / 64);
  AGREE(tiny * 0x1p100F, 0.0F);
  AGREE(-tiny * 0x1p100F, -0.0F);
  AGREE(small / 2, 0.0F);
  AGREE(small * 2, 0x1p-125F);
  AGREE(int{tiny > 0}, 0);
  AGREE(double{tiny}, 0.0);
  AGREE(float(double{small} / 4), 0.0F);
  // Moving bits is not arithmetic, and the other types keep their denormals.
  AGREE(as<u32>(fabsf(-tiny)), a % 0x7FFFFF + 1);
  AGREE(as<u64>(as<double>(u64{a}) * 2), u64{a} * 2);
  AGREE(as<u16>(as<half>(u16(a % 256)) * half{2}), a % 256 * 2);
}
