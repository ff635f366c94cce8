// Builtins and casts for gfx942, beside what they mean.
#include "agree.hpp"

__device__ i64 clamp(i64 x, i64 low, i64 high) { return x < low ? low : x > high ? high : x; }

AGREEING(saturation) {
  using Bytes = Vector<signed char, 4>;
  AGREE(int{__builtin_elementwise_sub_sat(as<Bytes>(a), as<Bytes>(b))[3]},
        clamp((int(a) >> 24) - (int(b) >> 24), -128, 127));
  AGREE(__builtin_elementwise_add_sat(int(a), int(b)),
        clamp(i64{int(a)} + int(b), INT_MIN, INT_MAX));
  AGREE(__builtin_amdgcn_sdot2(as<Vector<short, 2>>(a), as<Vector<short, 2>>(b), c, true),
        clamp(i64{short(a)} * short(b) + i64{int(a) >> 16} * (int(b) >> 16) + int(c), INT_MIN,
              INT_MAX));
  AGREE(short{__builtin_amdgcn_cvt_pk_i16(a, int(b) >> 15)[1]}, clamp(int(b) >> 15, -32768, 32767));
  AGREE(int{__builtin_reduce_max(as<Vector<short, 2>>(a))}, max(int{short(a)}, int(a) >> 16));
}

AGREEING(bytes_and_pairs) {
  u32 distance = 0, means = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    distance += abs(u8(a >> shift) - u8(b >> shift));
    means |= (u8(a >> shift) + u8(b >> shift) + (c >> shift & 1)) / 2 << shift;
  }
  AGREE(__builtin_amdgcn_sad_u8(a, b, c), distance + c);
  AGREE(__builtin_amdgcn_sad_hi_u8(a, b, c), (distance << 16) + c);
  AGREE(__builtin_amdgcn_lerp(a, b, c), means);
  const Vector<half, 2> g{half(int(x)), half(int(y))}, h{half(int(z)), 3};
  AGREE(__builtin_amdgcn_fdot2(g, h, 0.5F, false), int(x) * int(z) + int(y) * 3 + 0.5F);
}

AGREEING(constant_pairs) {
  using Pair = Vector<half, 2>;
  const auto pair = [](u32 bits) { return *reinterpret_cast<Pair*>(&bits); };
  AGREE(half{(pair(0x40003C00) * half(x))[1]}, half(x) * 2);
  AGREE(half{pair(0x40003C00)[0]}, 1);
  AGREE(ASM(Pair, "v_pk_mul_f16 %0, %1, %2", 0x40003C00, Pair(half(x)), 0),
        Pair{half(x), half(x) * half(2)});
}

AGREEING(long_integers) {
  const __int128 p = __int128{int(a % 3) - 1} << 64 | u64{b} << 32;
  const __int128 q = __int128{int(c % 3) - 1} << 64 | u64{a} << 32;
  AGREE(int{p < q}, a % 3 != c % 3 ? a % 3 < c % 3 : b < a);
  u64 product = 0;
  AGREE(int{__builtin_mul_overflow(u64{a} << 8, u64{b} >> 6, &product)},
        u64{a} * (b >> 6) >> 56 != 0);
}

AGREEING(wave_reductions) {
  if (lane % 5 == 0) return;
  u32 sum = 0;
  int least = INT_MAX;
  for (int other = 0; other < 64; ++other) {
    if (other % 5 != 0) sum += words[other], least = min(least, int(words[other]));
  }
  AGREE(__builtin_amdgcn_wave_reduce_add_u32(a, 0), sum);
  AGREE(__builtin_amdgcn_wave_reduce_sub_u32(a, 0), -sum);
  AGREE(__builtin_amdgcn_wave_reduce_min_i32(a, 0), least);
  AGREE(int{__builtin_amdgcn_inverse_ballot_w64(0xF0F0F0F0F0F0F0F0)}, lane / 4 % 2);
}

/// The expected values follow the instructions that llc 22 chooses for gfx942.
AGREEING(casts_out_of_range) {
  AGREE(u8(x), u8(int(x)));
  AGREE(u16(x), x < 0 ? 0 : int(x));
  AGREE(short(x * 1024), short(int(x * 1024)));
  AGREE(short(half(x * 500)), clamp(int(half(x * 500)), -32768, 32767));
  AGREE(u64(x), x <= -1 ? 0xFFFFFFFF : u32(int(x)));
  AGREE(i64(x * 0x1p55F), i64(double{x} * 0x1p55));
  AGREE(i64(fabsf(x) + 0x1p70F), 0xFFFFFFFF00000000);
}

/// 17 lies between the fp8 numbers 16 and 18, and 16.5 a quarter of the way.
AGREEING(random_rounding) {
  const auto rounded = [&](float value) {
    return __builtin_amdgcn_cvt_f32_fp8(__builtin_amdgcn_cvt_sr_fp8_f32(value, a, c, 2), 2);
  };
  AGREE(rounded(17), a >> 31 ? 18 : 16);
  AGREE(rounded(-16.5F), a >> 30 == 3 ? -18 : -16);
  AGREE(rounded(18), 18);
}

#define LDS(pointer) (__attribute__((address_space(3))) void*)(pointer)

AGREEING(direct_loads) {
  __shared__ u32 tile[130];
  u32* source = const_cast<u32*>(words);
  __builtin_amdgcn_global_load_lds(source + (63 - lane), LDS(tile), 4, 8, 0);
  __syncthreads();
  AGREE(u32{tile[lane + 2]}, words[65 - lane]);
  // Only the first lane's LDS address counts, and each short fills a word.
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(source, 0, 64, 0x20000);
  __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, LDS(tile + 66 - lane), 2, 2 * lane, 0, 0, 0);
  __syncthreads();
  AGREE(u32{tile[66 + lane]}, lane < 32 ? u16(words[lane / 2] >> 16 * (lane % 2)) : 0);
}

AGREEING(short_pointers_in_memory) {
  using Pointer = __attribute__((address_space(3))) u32*;
  __shared__ u32 tile[64];
  __shared__ Pointer pointers[64];
  tile[lane] = a;
  pointers[lane] = (Pointer)(tile + lane);
  AGREE(u32{*pointers[b % 64]}, words[b % 64]);
}

extern "C" __global__ void places(u32* out) {
  const u32 die = __builtin_amdgcn_s_getreg(3 << 11 | 20);
  const u32 engine = __builtin_amdgcn_s_getreg(1 << 11 | 13 << 6 | 4);
  const u32 unit = __builtin_amdgcn_s_getreg(3 << 11 | 8 << 6 | 4);
  out[blockIdx.y * gridDim.x + blockIdx.x] = die << 8 | engine << 4 | unit;
}

extern "C" __global__ void end_early(u32* out, u32 from_thread) {
  if (threadIdx.x >= from_thread) __builtin_amdgcn_endpgm();
  out[threadIdx.x] = 1;
}
