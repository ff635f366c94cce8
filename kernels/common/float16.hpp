// The 16-bit floats, as storage. Arithmetic is done in fp32 and rounded to nearest, ties to even.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "kernels/common/element.hpp"

namespace kernels {

struct Half {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

template <class To, class From>
__device__ inline To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

__device__ inline float widen(float x) { return x; }

__device__ inline float widen(BFloat16 x) { return __uint_as_float(std::uint32_t{x.bits} << 16); }

__device__ inline float widen(Half x) {
#ifdef __HIP_PLATFORM_NVIDIA__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  return bit_cast<_Float16>(x);
#endif
}

template <class T>
__device__ T narrow(float x);

template <>
__device__ inline float narrow<float>(float x) {
  return x;
}

template <>
__device__ inline Half narrow<Half>(float x) {
#ifdef __HIP_PLATFORM_NVIDIA__
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
  return half;
#else
  // Clang folds a multiply and this conversion into v_fma_mixlo_f16 with an addend of +0, which
  // turns -0 into +0. Copying the sign keeps it.
  const std::uint32_t sign = __float_as_uint(x) >> 16 & 0x8000;
  return {static_cast<std::uint16_t>(bit_cast<std::uint16_t>(static_cast<_Float16>(x)) | sign)};
#endif
}

template <>
__device__ inline BFloat16 narrow<BFloat16>(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint32_t pair;  // The paired form leaves the result where widen wants it.
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.0f));
  return {static_cast<std::uint16_t>(pair >> 16)};
#else
  const std::uint32_t bits = __float_as_uint(x);
  const std::uint32_t nearest = bits + 0x7FFF + (bits >> 16 & 1);
  return {static_cast<std::uint16_t>(isnan(x) ? 0x7FFF : nearest >> 16)};
#endif
}

/// The nearest value of T.
template <class T>
__device__ inline float rounded(float x) {
  return widen(narrow<T>(x));
}

/// Calls `body` with a value of the storage type.
template <class Body>
void with_float_type(FloatType type, Body body) {
  switch (type) {
    case FloatType::fp32: return body(float{});
    case FloatType::fp16: return body(Half{});
    case FloatType::bf16: return body(BFloat16{});
  }
}

}  // namespace kernels
