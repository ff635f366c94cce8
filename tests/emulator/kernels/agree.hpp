// For kernels that compute each value twice: with the instruction under test, and in plain C++.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using half = _Float16;

template <class T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

template <class To, class From>
__device__ To as(From from) {
  return __builtin_bit_cast(To, from);
}

/// Marks the line in `verdicts`: 1 if the bits have always been the same, and 2 if not.
template <class T>
__device__ void agree(int* verdicts, int line, T actual, T expected) {
  const auto left = as<Vector<u8, sizeof(T)>>(actual);
  const auto right = as<Vector<u8, sizeof(T)>>(expected);
  atomicMax(verdicts + line, __builtin_reduce_or(left ^ right) == 0 ? 1 : 2);
}

#define AGREE(actual, ...) agree<decltype(actual)>(verdicts, __LINE__, actual, (__VA_ARGS__))

/// Each lane has three random words a, b and c, and three floats x, y and z of under 128.
#define AGREEING(name)                                                                          \
  __device__ void name##_lane(int* verdicts, const u32* words, u32 lane, u32 a, u32 b, u32 c,   \
                              float x, float y, float z);                                       \
  extern "C" __global__ void name(int* verdicts, const u32* in) {                               \
    const u32* words = in + 192 * blockIdx.x;                                                   \
    const u32 lane = threadIdx.x, a = words[lane], b = words[64 + lane], c = words[128 + lane]; \
    name##_lane(verdicts, words, lane, a, b, c, int(a) * 0x1p-24F, int(b) * 0x1p-24F,           \
                int(c) * 0x1p-24F);                                                             \
  }                                                                                             \
  __device__ void name##_lane(int* verdicts, const u32* words, u32 lane, u32 a, u32 b, u32 c,   \
                              float x, float y, float z)

/// The result of assembly whose sources are %1, %2 and %3. It may use vcc and SCC.
#define ASM(Type, text, first, second, third)                                       \
  [&] {                                                                             \
    Type result;                                                                    \
    asm(text : "=&v"(result) : "v"(first), "v"(second), "v"(third) : "vcc", "scc"); \
    return result;                                                                  \
  }()
#define WORDS(text) ASM(u32, text, a, b, c)
#define FLOATS(text) ASM(float, text, x, y, z)
