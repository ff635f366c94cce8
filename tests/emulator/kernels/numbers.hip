// Each kernel maps one array to another.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define MAP(name, In, Out, expression)                       \
  extern "C" __global__ void name(const In* in, Out* out) {  \
    const In x = in[blockIdx.x * blockDim.x + threadIdx.x];  \
    out[blockIdx.x * blockDim.x + threadIdx.x] = expression; \
  }

#define MATH(function)                                \
  MAP(function##_float, float, float, function##f(x)) \
  MAP(function##_double, double, double, function(x))

MATH(exp)
MATH(log)
MATH(sin)
MATH(tan)
MATH(atan)
MATH(tanh)
MATH(erf)
MATH(cbrt)
MATH(lgamma)
MAP(pow_float, float, float, powf(x, 1.7F))
MAP(pow_double, double, double, pow(x, 1.7))
MAP(fast_sine, float, float, __sinf(x))

MAP(sum_of_product, float, float, x* x - 1)

__device__ float unfused(float x) {
#pragma clang fp contract(off)
  return x * x - 1;
}
MAP(unfused_sum_of_product, float, float, unfused(x))

MAP(fma_in_half, float, float, __builtin_fmaf16(1.5, 683, x))
MAP(double_to_half, double, double, static_cast<_Float16>(x))
MAP(to_bfloat, float, float, static_cast<__bf16>(x))
MAP(to_hip_bfloat, float, float, hip_bfloat16(x))
MAP(half_toward_zero, float, float, __builtin_amdgcn_cvt_pkrtz(x, x)[1])
MAP(saturate, float, float, __builtin_amdgcn_fmed3f(x, 0, 1))
MAP(from_fp8, int, float, __builtin_amdgcn_cvt_f32_fp8(x << 8, 1))
MAP(from_bf8, int, float, __builtin_amdgcn_cvt_pk_f32_bf8(x << 24, true)[1])
MAP(to_fp8, float, int, __builtin_amdgcn_cvt_pk_fp8_f32(x, 0, 0x1234, true))

__device__ float saturated(float x) {
  __builtin_amdgcn_s_setreg(23 << 6 | 1, 0);
  asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 2), 1");
  return __builtin_amdgcn_cvt_f32_fp8(__builtin_amdgcn_cvt_pk_fp8_f32(x, 0, 0, false), 0) +
         static_cast<_Float16>(x);
}
MAP(saturated_fp8_plus_half, float, float, saturated(x))

using Long = unsigned __int128;
MAP(long_arithmetic, uint64_t, uint64_t, (Long{x} * x + x + x - 7) >> 64)
MAP(signed_high_half, int64_t, int64_t, static_cast<Long>(__int128{x} * 6) >> 64)
MAP(permute_bytes, unsigned, unsigned, __builtin_amdgcn_perm(0x87654321, 0x0FEDCBA9, x))
MAP(permute_signs_in_llvm, unsigned, unsigned,
    x + __builtin_amdgcn_perm(0x87654321, 0x0FEDCBA9, 0x0B0A0908))
MAP(signed_field, int, int, __builtin_amdgcn_sbfe(x, 4, 8))
MAP(dot_of_bytes, int, int, __builtin_amdgcn_sdot4(x, 0x01FF0203, 10, false))
MAP(rotate_and_swap, unsigned, unsigned, __builtin_bswap32(__builtin_rotateleft32(x, x % 16)))

__device__ int checked_square(int x) {
  int square = 0;
  return __builtin_mul_overflow(x, x, &square) ? -1 : square;
}
MAP(square_or_overflow, int, int, checked_square(x))
