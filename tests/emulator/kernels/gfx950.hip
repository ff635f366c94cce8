// What gfx950 adds, beside what it means. Triton's kernels check its matrix instructions.
#include "agree.hpp"

using Floats = Vector<float, 2>;
using Halves = Vector<half, 2>;
using Shorts = Vector<short, 2>;
using Words = Vector<u32, 2>;

/// The number that a code stands for, from the definition of its fields.
__device__ float value_of(u32 code, int exponent_bits, int mantissa_bits) {
  const int mantissa = code % (1 << mantissa_bits);
  const int exponent = (code >> mantissa_bits) % (1 << exponent_bits);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const float size = ldexpf(mantissa + (exponent != 0 ? 1 << mantissa_bits : 0),
                            max(exponent, 1) - bias - mantissa_bits);
  return code >> (exponent_bits + mantissa_bits) & 1 ? -size : size;
}

/// The code nearest to x, of those up to `last`. A tie goes to the even one.
__device__ u32 nearest(float x, int exponent_bits, int mantissa_bits, u32 last) {
  u32 code = 0;
  for (; code < last; ++code) {
    const float middle = (value_of(code, exponent_bits, mantissa_bits) +
                          value_of(code + 1, exponent_bits, mantissa_bits)) /
                         2;
    if (fabsf(x) < middle || (fabsf(x) == middle && code % 2 == 0)) break;
  }
  return code | (as<u32>(x) >> 31) << (exponent_bits + mantissa_bits);
}

AGREEING(ocp_fp8) {
  if (a % 128 < 0x7C) {
    AGREE(__builtin_amdgcn_cvt_f32_fp8(a, 0), value_of(a, 4, 3));
    AGREE(__builtin_amdgcn_cvt_f32_bf8(a, 0), value_of(a, 5, 2));
  }
  const float any = ldexpf(int(x), int(b % 16) - 14);
  AGREE(u8(__builtin_amdgcn_cvt_pk_fp8_f32(any, 0, 0, false)), nearest(any, 4, 3, 0x7E));
  AGREE(u8(__builtin_amdgcn_cvt_pk_bf8_f32(any, 0, 0, false)), nearest(any, 5, 2, 0x7B));
  AGREE(__builtin_amdgcn_cvt_pk_fp8_f32(464, -465, 0, false), 0xFF7E);
  AGREE(__builtin_amdgcn_cvt_pk_bf8_f32(1e9, NAN, 0, false), 0x7F7C);
  AGREE(int{isnan(__builtin_amdgcn_cvt_f32_fp8(0x7F, 0))}, 1);
  AGREE(__builtin_amdgcn_cvt_f32_bf8(0xFC, 0), -INFINITY);
}

/// Only the exponent of a scale counts, so 5 scales by 4.
AGREEING(scaled_conversions) {
  const float w = int(x) / 4.0F;
  const u32 pair = nearest(w / 4, 2, 1, 7) | nearest(y / 4, 2, 1, 7) << 4;
  AGREE(__builtin_amdgcn_cvt_scalef32_pk_fp4_f32(c, w, y, 5, 2), (c & 0xFF00FFFF) | pair << 16);
  AGREE(ASM(u32, "v_mov_b32 %0, 0\n v_cvt_scalef32_pk_fp4_f32 %0, %1, %2, %3 op_sel:[0,0,1,0]", w,
            y, 5.0F),
        pair << 8);
  AGREE(__builtin_amdgcn_cvt_scalef32_pk_f32_fp4(a, 5, 3),
        Floats{4 * value_of(a >> 24, 2, 1), 4 * value_of(a >> 28, 2, 1)});
  AGREE(ASM(Halves, "v_cvt_scalef32_pk_f16_fp4 %0, %1, 0.5 op_sel:[0,1,0]", a, b, c),
        Halves{half(value_of(a >> 16, 2, 1) / 2), half(value_of(a >> 20, 2, 1) / 2)});
  AGREE(__builtin_amdgcn_cvt_scalef32_pk_fp8_f16(Shorts{7, 0}, Halves{half(w), 1}, 0.5F, true),
        Shorts{7, short(nearest(2 * w, 4, 3, 0x7E) | 0x4000)});
  AGREE(as<Halves>(__builtin_amdgcn_cvt_scalef32_f16_fp8(Halves{3, 3}, 0x3800, 8, 1, true)),
        Halves{3, 8});

  Vector<float, 16> even = 0, odd = 0;
  even[5] = w;
  odd[10] = y;
  const auto sixes = __builtin_amdgcn_cvt_scalef32_2xpk16_bf6_f32(even, odd, 2);
  AGREE((sixes[1] >> 28 | sixes[2] << 4) % 64, nearest(w / 2, 3, 2, 31));
  AGREE(float{__builtin_amdgcn_cvt_scalef32_pk32_f32_bf6(sixes, 1)[21]},
        value_of(nearest(y / 2, 3, 2, 31), 3, 2));
  AGREE(float{__builtin_amdgcn_cvt_scalef32_pk32_f32_fp6(Vector<u32, 6>(a), 1)[1]},
        value_of(a >> 6, 2, 3));
}

AGREEING(lanes_and_bits) {
  AGREE(__builtin_amdgcn_permlane16_swap(a, b, false, false),
        lane & 16 ? Words{words[64 + lane - 16], b} : Words{a, words[lane + 16]});
  AGREE(WORDS("v_mov_b32 %0, %1\n v_mov_b32 v9, %2\n v_permlane32_swap_b32 %0, v9"),
        lane & 32 ? words[64 + lane - 32] : a);
  AGREE(__builtin_amdgcn_bitop3_b32(a, b, c, 0xCA), (a & b) | (~a & c));
  AGREE(ASM(u32, "v_cvt_pk_bf16_f32 %0, %1, %2", x, y, z), as<u16>(__bf16(x)) | as<u16>(__bf16(y))
                                                                                    << 16);
}

AGREEING(large_lds) {
  __shared__ u32 tile[40960];
  u32* end = tile + 40960 - 256;
  __builtin_amdgcn_global_load_lds(const_cast<u32*>(words) + 2 * lane,
                                   (__attribute__((address_space(3))) void*)end, 16, 0, 0);
  __syncthreads();
  AGREE(u32{end[4 * lane + 3]}, words[2 * lane + 3]);
  using Column = Vector<u16, 4>;
  const u32 start = reinterpret_cast<u64>(end);
  AGREE(u16{ASM(Column, "ds_read_b64_tr_b16 %0, %1\n s_waitcnt 0", start + 8 * lane, b, c)[3]},
        reinterpret_cast<u16*>(end)[lane / 16 * 64 + 3 * 16 + lane % 16]);
}

/// Every element of A is fp6, and every element of B is fp4 and 1.5. Each run of 32 along k has
/// its own scale in A.
AGREEING(scaled_product) {
  using Operand = Vector<int, 8>;
  Vector<half, 32> elements = half(lane % 16) / 4;
  elements[lane % 32] += 1;
  const auto packed = __builtin_amdgcn_cvt_scalef32_pk32_fp6_f16(elements, 1);
  Operand left;
  for (int i = 0; i < 6; ++i) left[i] = packed[i];
  const auto product = [&](int scale_a, int scale_b) __attribute__((always_inline)) {
    return __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(
        left, Operand(0x33333333), Vector<float, 4>(1), 2, 4, 1, scale_a, 0, scale_b)[2];
  };
  const int row = lane / 16 * 4 + 2;
  const float run = 1.5F * (32 * row / 4.0F + 1);
  AGREE(product((127 + lane / 16) << 8, 126), 1 + run * (1 + 2 + 4 + 8) / 2);
  AGREE(product(0, 0), 1 + 4 * run);
}
