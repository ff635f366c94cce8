// Inline assembly for gfx942, beside what it means.
#include "agree.hpp"

#pragma clang fp contract(off)

AGREEING(integers) {
  AGREE(WORDS("v_add3_u32 %0, %1, %2, %3"), a + b + c);
  AGREE(WORDS("v_subrev_u32 %0, 0x12345, %1"), a - 0x12345);
  AGREE(WORDS("v_lshrrev_b32 %0, %1, %2"), b >> a % 32);
  AGREE(WORDS("v_ashrrev_i32 %0, 3 + 4, %2"), int(b) >> 7);
  AGREE(WORDS("v_lshl_or_b32 %0, %1, %2, %3"), a << b % 32 | c);
  AGREE(WORDS("v_add_lshl_u32 %0, %1, %2, %3"), (a + b) << c % 32);
  AGREE(WORDS("v_and_or_b32 %0, %1, %2, %3"), (a & b) | c);
  AGREE(WORDS("v_bfi_b32 %0, %1, %2, %3"), (a & b) | (~a & c));
  AGREE(WORDS("v_bfe_u32 %0, %1, 16, 3"), a >> 16 & 7);
  AGREE(WORDS("v_alignbit_b32 %0, %1, %2, %3"), (u64{a} << 32 | b) >> c % 32);
  AGREE(WORDS("v_mul_hi_i32 %0, %1, %2"), i64{int(a)} * int(b) >> 32);
  AGREE(WORDS("v_mad_u32_u24 %0, %1, %2, %3"), (a & 0xFFFFFF) * (b & 0xFFFFFF) + c);
  AGREE(WORDS("v_med3_u32 %0, %1, %2, %3"), a ^ b ^ c ^ min(a, min(b, c)) ^ max(a, max(b, c)));
  AGREE(WORDS("v_max3_i32 %0, %1, %2, %3"), max(int(a), max(int(b), int(c))));
  AGREE(WORDS("v_ffbh_u32 %0, %1"), a == 0 ? ~0U : __builtin_clz(a));
  AGREE(WORDS("v_bcnt_u32_b32 %0, %1, %2"), __builtin_popcount(a) + b);
  AGREE(WORDS("v_add_u16 %0, %1, %2"), u16(a + b));
  AGREE(WORDS("v_pk_sub_i16 %0, %1, %2"), u16(a - b) | ((a >> 16) - (b >> 16)) << 16);
  AGREE(ASM(u64, "v_lshlrev_b64 %0, %2, %1", u64{a}, b, c), u64{a} << b % 64);
}

AGREEING(reals) {
  AGREE(FLOATS("v_mul_f32 %0, 0.5, %1"), x / 2);
  AGREE(FLOATS("v_add_f32 %0, 0x40490000, %1"), 3.140625F + x);
  AGREE(FLOATS("v_sub_f32 %0, -|%1|, -2.0"), 2 - fabsf(x));
  AGREE(FLOATS("v_fma_f32 %0, %1, -%2, %3"), fmaf(x, -y, z));
  AGREE(FLOATS("v_mov_b32 %0, %3\n v_fmac_f32 %0, %1, %2"), fmaf(x, y, z));
  AGREE(FLOATS("v_add_f32 %0, %1, %2 clamp"), x + y < 0 ? 0 : x + y > 1 ? 1 : x + y);
  AGREE(FLOATS("v_max3_f32 %0, |%1|, %2, %3"), fmaxf(fabsf(x), fmaxf(y, z)));
  AGREE(FLOATS("v_rcp_f32 %0, %1"), 1 / x);
  AGREE(ASM(int, "v_cvt_i32_f32 %0, %1", x * 1e30F, y, z), x > 0 ? INT_MAX : x < 0 ? INT_MIN : 0);
  AGREE(ASM(double, "v_add_f64 %0, %1, -0.5", double{x}, y, z), x - 0.5);
  AGREE(ASM(half, "v_mul_f16 %0, 4.0, %1", half(x), y, z), half(x) * 4);
}

AGREEING(halves) {
  using Floats = Vector<float, 2>;
  using Halves = Vector<half, 2>;
  const Floats p{x, y}, q{z, x};
  const Halves g{half(x), half(y)}, h{half(z), half(x)};
  AGREE(ASM(Floats, "v_pk_mul_f32 %0, %1, %2", p, q, c), p * q);
  AGREE(ASM(Floats, "v_pk_add_f32 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]", p, q, c),
        Floats{y + z, x - z});
  AGREE(ASM(Floats, "v_pk_mov_b32 %0, %1, %2 op_sel:[1,0]", p, q, c), Floats{y, z});
  AGREE(ASM(Halves, "v_pk_add_f16 %0, %1, %2", g, h, c), g + h);
  AGREE(ASM(Halves, "v_pk_mul_f16 %0, %1, 2.0 op_sel_hi:[1,0]", g, h, c), g + g);
  AGREE(ASM(float, "v_cvt_f32_f16 %0, %1 src0_sel:WORD_1", g, h, c), g[1]);
  AGREE(ASM(Halves, "v_mov_b32 %0, %2\n v_fma_f16 %0, %1, %1, %2 op_sel:[1,0,0,1]", g, h, c),
        Halves{h[0], __builtin_elementwise_fma(g[1], g[0], h[0])});
  AGREE(
      WORDS("v_mov_b32 %0, %3\n"
            "v_add_u32 %0, sext(%1), %2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2"),
      (c & ~0xFF00) | u8((a >> 16) + b) << 8);
  AGREE(WORDS("v_mov_b32 %0, sext(%1) dst_sel:WORD_0 dst_unused:UNUSED_PAD src0_sel:BYTE_3"),
        u16(int(a) >> 24));
  AGREE(ASM(u32, "v_mov_b32 %0, %3\n v_cvt_pk_fp8_f32 %0, %1, %2 op_sel:[0,0,1]", x, y, c),
        __builtin_amdgcn_cvt_pk_fp8_f32(x, y, c, true));
  AGREE(ASM(float, "v_cvt_f32_fp8 %0, %1 src0_sel:BYTE_2", a, b, c),
        __builtin_amdgcn_cvt_f32_fp8(a, 2));
}

AGREEING(masks) {
  AGREE(WORDS("v_cmp_lt_i32 vcc, %1, %2\n s_nop 1\n v_cndmask_b32 %0, %2, %3, vcc"),
        int(a) < int(b) ? c : b);
  AGREE(ASM(u32, "v_cmp_nlt_f32 vcc, %1, %2\n v_cndmask_b32 %0, 0, 1, vcc", as<float>(a), y, c),
        !(as<float>(a) < y));
  AGREE(WORDS("v_add_co_u32 %0, vcc, %1, %2\n v_addc_co_u32 %0, vcc, 0, %3, vcc"),
        c + ((u64{a} + b) >> 32));
  AGREE(WORDS("v_sub_co_u32 %0, vcc, %1, %2\n v_subb_co_u32 %0, vcc, %3, 0, vcc"), c - (a < b));
  // A register that the text names is not the one that an operand happens to get.
  AGREE(WORDS("v_mov_b32 v1, 7\n v_mov_b32 v5, 2\n v_add3_u32 %0, v1, v5, %1"), a + 9);
  if (lane % 3 == 0) {
    u64 mask = 0;
    asm volatile("v_cmp_gt_u32 %0, %1, %2" : "=s"(mask) : "v"(a), "v"(b));
    AGREE(u64{mask}, __ballot(a > b));
    u32 chosen = 0;
    asm("v_cndmask_b32 %0, %1, %2, %3" : "=v"(chosen) : "v"(a), "n"(-5), "s"(mask));
    AGREE(u32{chosen}, a > b ? -5 : a);
  }
}

#define SCALARS(text)                                           \
  [&] {                                                         \
    u32 result;                                                 \
    asm(text : "=&s"(result) : "s"(a), "s"(words[64]) : "scc"); \
    return result;                                              \
  }()

AGREEING(scalars) {
  const u32 p = words[0], q = words[64];
  AGREE(SCALARS("s_mov_b32 %0, %1"), p);
  AGREE(SCALARS("s_add_u32 %0, %1, %2\n s_addc_u32 %0, %0, 0"), p + q + ((u64{p} + q) >> 32));
  AGREE(SCALARS("s_sub_i32 %0, %1, %2\n s_cselect_b32 %0, 1, 0"),
        i64{int(p)} - int(q) != int(p - q));
  AGREE(SCALARS("s_cmp_lt_i32 %1, %2\n s_cselect_b32 %0, %1, %2"), min(int(p), int(q)));
  AGREE(SCALARS("s_max_u32 %0, %1, %2"), max(p, q));
  AGREE(SCALARS("s_andn2_b32 %0, %1, %2"), p & ~q);
  AGREE(SCALARS("s_bfe_u32 %0, %1, 0x50019"), p >> 25 & 31);
  AGREE(SCALARS("s_bcnt1_i32_b64 %0, exec"), 64);
  AGREE(SCALARS("s_mov_b32 %0, %1\n .rept 3\n s_lshl_b32 %0, %0, 1\n .endr"), p << 3);
}

AGREEING(other_lanes) {
  AGREE(WORDS("v_add_u32 %0, %1, %2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1"),
        words[lane ^ 1] + b);
  AGREE(WORDS("v_mov_b32 %0, %3\n v_add_u32 %0, %1, %2 row_shr:1 row_mask:0xf bank_mask:0xf"),
        lane % 16 == 0 ? c : words[lane - 1] + b);
  AGREE(WORDS("v_mov_b32 %0, %3\n v_or_b32 %0, %1, %2 wave_shl:1 row_mask:0x9 bound_ctrl:1"),
        lane == 63                ? b
        : lane < 16 || lane >= 48 ? words[lane + 1] | b
                                  : c);
  AGREE(WORDS("ds_bpermute_b32 %0, %2, %1 offset:4\n s_waitcnt lgkmcnt(0)"),
        words[(b / 4 + 1) % 64]);
  AGREE(WORDS("ds_swizzle_b32 %0, %1 offset:swizzle(SWAP, 8)\n s_waitcnt lgkmcnt(0)"),
        words[lane ^ 8]);
}

AGREEING(memory) {
  using Pair = Vector<u32, 2>;
  AGREE(ASM(Pair, "global_load_dwordx2 %0, %1, off offset:-8 nt\n s_waitcnt vmcnt(0)",
            words + lane + 2, b, c),
        Pair{a, words[lane + 1]});
  AGREE(ASM(int, "flat_load_sbyte %0, %1 offset:3\n s_waitcnt 0", words + lane, b, c),
        int(a) >> 24);

  __shared__ u32 tile[128];
  const u32 start = reinterpret_cast<u64>(tile);
  asm volatile("ds_write2_b32 %0, %1, %2 offset1:64" ::"v"(start + 4 * lane), "v"(a), "v"(b)
               : "memory");
  AGREE(u32{tile[127 - lane]}, words[127 - lane]);
  AGREE(ASM(u32, "ds_read_u16 %0, %1 offset:258\n s_waitcnt 0", start + 4 * lane, b, c), b >> 16);

  const u64 base = reinterpret_cast<u64>(words);
  const Vector<u32, 4> descriptor{u32(base), u32(base >> 32), 4 * 160, 0x20000};
  asm volatile("s_mov_b32 m0, %0" ::"s"(start - 512));
  asm volatile(
      "buffer_load_dword %0, %1, 0 offen offset:512 lds\n s_waitcnt vmcnt(0)" ::"v"(4 * lane),
      "s"(descriptor)
      : "memory");
  AGREE(u32{tile[lane]}, lane < 32 ? c : 0);
}
