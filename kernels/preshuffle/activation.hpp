// Gated activations from correctly rounded operations alone, so that all devices agree on each bit.
#pragma once

#include <hip/hip_runtime.h>

namespace kernels {

/// 2^x by a Taylor polynomial around the nearest integer. Infinite from 127.5 on.
__device__ inline float power_of_two(float x) {
  constexpr float kCoefficients[] = {0x1.430912p-13f,
                                     0x1.5d87fep-10f,
                                     0x1.3b2ab6p-7f,
                                     0x1.c6b08ep-5f,
                                     0x1.ebfbe0p-3f,
                                     0x1.62e430p-1f,
                                     1.0f};
  x = fminf(fmaxf(x, -126.0f), 128.0f);
  const float whole = rintf(x);
  float power = 0;
#pragma unroll
  for (const float coefficient : kCoefficients) power = power * (x - whole) + coefficient;
  return power * __int_as_float((static_cast<int>(whole) + 127) << 23);
}

__device__ inline float sigmoid(float x) {
  constexpr float kLog2E = 0x1.715476p0f;
  return 1.0f / (1.0f + power_of_two(x * -kLog2E));
}

__device__ inline float silu(float gate, float up) { return gate * sigmoid(gate) * up; }

/// The clamps are comparisons, which let NaN through.
__device__ inline float swiglu(float gate, float up) {
  constexpr float kLimit = 7;
  gate = gate > kLimit ? kLimit : gate;
  up = up > kLimit ? kLimit : up < -kLimit ? -kLimit : up;
  return gate * sigmoid(1.702f * gate) * (up + 1.0f);
}

}  // namespace kernels
