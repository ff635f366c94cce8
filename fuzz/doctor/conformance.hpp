// The hardware rules that references and the emulator rely on. Expected values are the host's.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "fuzz/doctor/probe.hpp"
#include "kernels/common/buffer.hpp"

namespace wavefuzz {

#ifdef __HIP_PLATFORM_NVIDIA__
constexpr bool is_amd = false;
#else
constexpr bool is_amd = true;
#endif

static __global__ void exchange(long long* out) {
  const int lane = threadIdx.x, value = 100 + lane;
  out += 5 * lane;
  out[0] = __shfl(value, (lane + 3) % 16, 16);
  out[1] = __shfl_up(value, 2);
  out[2] = __shfl_down(value, 5);
  out[3] = __shfl_xor(value, 9);
  out[4] = __ballot(lane % 3 == 0);
}

static __global__ void diverge(long long* out) {
  const int lane = threadIdx.x, value = 100 + lane;
  out += 3 * lane;
  if (lane % 2 == 0) out[0] = __shfl(value, lane + 1);
  int sum = 0;
  for (int i = 0; i <= lane % 4; ++i) sum += __shfl_xor(value, 1);
  out[1] = sum;
  out[2] = __shfl_xor(sum, 1);
}

inline void check_waves(int wave) {
  const std::vector<long long> out = run_on(exchange, wave, std::vector<long long>(5 * wave));
  unsigned long long thirds = 0;
  for (int lane = 0; lane < wave; lane += 3) thirds |= 1ULL << lane;
  bool shuffles = true, ballots = true;
  for (int lane = 0; lane < wave; ++lane) {
    const long long* got = &out[5 * lane];
    shuffles &= got[0] == 100 + lane / 16 * 16 + (lane + 3) % 16 && got[3] == 100 + (lane ^ 9);
    shuffles &= got[1] == 100 + (lane < 2 ? lane : lane - 2);
    shuffles &= got[2] == 100 + (lane + 5 < wave ? lane + 5 : lane);
    ballots &= static_cast<unsigned long long>(got[4]) == thirds;
  }
  report(shuffles, "shuffles stay within their width, and keep a lane's own value at the ends");
  report(ballots, "a ballot has a bit for each lane");
}

inline void check_lockstep(int wave) {
  if (!is_amd) {
    std::puts("skipped lockstep: NVIDIA leaves a read of an inactive lane undefined");
    return;
  }
  const std::vector<long long> out = run_on(diverge, wave, std::vector<long long>(3 * wave));
  const auto looped = [](int lane) { return (100 + (lane ^ 1)) * (1 + (lane & 2)); };
  bool holds = true;
  for (int lane = 0; lane < wave; ++lane) {
    const long long* got = &out[3 * lane];
    holds &= got[0] == 0 && got[1] == looped(lane) && got[2] == looped(lane ^ 1);
  }
  report_assumption(holds, "an inactive lane reads as 0, and lanes reconverge after a loop");
}

/// Every access is within `words`, so none can fault even if the bound does not drop it.
static __global__ void straddle([[maybe_unused]] unsigned* words) {
#ifdef KERNELS_BUFFER_RESOURCES
  kernels::Buffer buffer = kernels::bit_cast<kernels::Buffer>(uint4{});
  buffer.base = reinterpret_cast<char*>(words);
  buffer.bytes = 10;
  *reinterpret_cast<uint4*>(words + 4) = kernels::load<uint4>(buffer, 0);
  buffer.bytes = 12;
  kernels::store(buffer, 8, uint2{70, 80});
  buffer.bytes = 4;
  words[8] = kernels::buffer_load_4(kernels::resource_of(buffer), 0, 4, 0);
  kernels::compare_and_swap(buffer, 0, 1, 50);
  kernels::compare_and_swap(buffer, 4, 2, 60);
#endif
}

inline void check_buffers() {
  if (!is_amd) {
    std::puts("skipped buffer resources: NVIDIA has none");
    return;
  }
  const std::vector<unsigned> w = run_on<unsigned>(straddle, 1, {1, 2, 3, 4, 9, 9, 9, 9, 9});
  report_assumption(w[2] == 70 && w[3] == 4 && w[4] == 1 && w[5] == 2 && w[6] == 0 && w[7] == 0,
                    "a buffer's bound drops loads and stores in silence, a dword at a time");
  report_assumption(w[0] == 50 && w[1] == 2, "a bound of 4 bytes drops an atomic just past it");
  report_assumption(w[8] == 0, "the wave's scalar offset counts towards a buffer's bound");
}

static __global__ void round_numbers(float* x) {
  for (int i = 0; i < 4; ++i) x[i] = kernels::widen(kernels::narrow<kernels::Half>(x[i]));
  x[4] = x[4] * x[5] - x[6];
  x[5] = fmaf(x[5], x[5], -x[6]);
  x[6] = x[7] / x[8];
  x[7] = x[9] * 0.5F;
}

inline void check_rounding() {
  const float near_one = 1 + 0x1p-12F;
  const std::vector<float> x = run_on<float>(round_numbers, 1,
                                             {1 + 0x1p-11F, 1 + 0x3p-11F, 0x3p-25F, -0x1p-30F,
                                              near_one, near_one, 1 + 0x1p-11F, 10, 3, 0x3p-149F});
  report(x[0] == 1 && x[1] == 1 + 0x1p-9F && x[2] == 0x1p-23F && x[3] == 0 && std::signbit(x[3]),
         "fp16 rounds ties to even, and keeps subnormals and -0");
  report(x[4] == 0 && x[5] == 0x1p-24F, "a multiply and an add fuse only where asked to");
  report(x[6] == 10.0F / 3 && x[7] == 0x1p-148F, "fp32 divides correctly, and keeps subnormals");
}

/// `m` holds A, B and room for their product, each 16 by 16, then a flag that says it was done.
static __global__ void multiply([[maybe_unused]] float* m) {
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  using Floats = float __attribute__((ext_vector_type(4)));
  const int across = threadIdx.x % 16, along = threadIdx.x / 16 * 4;
  Halves a, b;
  for (int i = 0; i < 4; ++i) a[i] = m[16 * across + along + i];
  for (int i = 0; i < 4; ++i) b[i] = m[256 + 16 * (along + i) + across];
  const Floats c = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, Floats{}, 0, 0, 0);
  for (int i = 0; i < 4; ++i) m[512 + 16 * (along + i) + across] = c[i];
  m[768] = 1;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;
  const auto pack = [](const float* at, int step) {
    return kernels::narrow<kernels::Half>(at[0]).bits |
           unsigned{kernels::narrow<kernels::Half>(at[step]).bits} << 16;
  };
  for (int n = 0; n < 16; n += 8) {
    const float *a = m + 16 * group + pair, *b = m + 256 + 16 * pair + n + group;
    float c[4] = {};
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(pack(a, 1)), "r"(pack(a + 128, 1)), "r"(pack(a + 8, 1)), "r"(pack(a + 136, 1)),
          "r"(pack(b, 16)), "r"(pack(b + 128, 16)));
    for (int i = 0; i < 4; ++i) m[512 + 16 * (group + i / 2 * 8) + n + pair + i % 2] = c[i];
  }
  m[768] = 1;
#endif
}

/// Whether they give the product of the matrices that `element` fills, or nothing without any.
inline std::optional<bool> multiplies(int wave, int (*element)(int)) {
  std::vector<float> expected(769);
  for (int i = 0; i < 512; ++i) expected[i] = static_cast<float>(element(i));
  const std::vector<float> got = run_on(multiply, wave, expected);
  for (int i = 0; i < 256; ++i) {
    for (int k = 0; k < 16; ++k)
      expected[512 + i] += expected[i / 16 * 16 + k] * expected[256 + 16 * k + i % 16];
  }
  expected[768] = 1;
  return got[768] == 0 ? std::nullopt : std::optional(got == expected);
}

/// Each matrix has one value throughout, so it does not matter which lane holds what.
inline void check_matrix_cores(int wave) {
  if (const auto holds = multiplies(wave, [](int i) { return i < 256 ? 123 : -77; })) {
    report(*holds, "matrix cores add integers exactly");
  } else {
    std::puts("skipped matrix cores: this chip has neither MFMA nor mma.sync");
  }
}

inline void check_matrix_layout(int wave) {
  if (const auto holds = multiplies(wave, [](int i) { return i * i % 251 - 125; }))
    report_assumption(*holds, "the 16 by 16 fp16 product places its lanes as documented");
}

}  // namespace wavefuzz
