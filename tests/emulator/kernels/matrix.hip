// Each kernel takes row-major A[block][i][k], B[block][k][j] and C[block][i][j] as floats. Where
// lanes put them is written out for each size as AMD's matrix instruction calculator prints it.
#include <hip/hip_runtime.h>

template <class T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

struct Element {
  int block, row, column;
};

template <class Sum, int kN, int kBlocks>
__device__ Element result_element(int item, int lane) {
  if (sizeof(Sum) == 8 && kN == 4) return {lane / 4 % 4, lane / 16, lane % 4};
  if (sizeof(Sum) == 8) return {0, 4 * item + lane / 16, lane % 16};
  if (kN == 4) return {lane / 4, item, lane % 4};
  if (kN == 16) return {item / 4, 4 * (lane / 16) + item % 4, lane % 16};
  return {item / 16, 8 * (item / 4) % 32 + 4 * (lane / 32) + item % 4, lane % 32};
}

__device__ float f32(float x) { return x; }
__device__ double f64(float x) { return x; }
__device__ _Float16 f16(float x) { return x; }
__device__ short bf16(float x) { return __float_as_uint(x) >> 16; }
__device__ signed char i8(float x) { return x; }
__device__ signed char fp8(float x) { return __builtin_amdgcn_cvt_pk_fp8_f32(x, x, 0, false); }
__device__ signed char bf8(float x) { return __builtin_amdgcn_cvt_pk_bf8_f32(x, x, 0, false); }

/// The builtins take one element as a scalar, and bytes as one integer.
template <class T, int kCount>
__device__ auto operand(const T (&items)[kCount]) {
  using Bytes = std::conditional_t<kCount == 8, long, int>;
  using Packed = std::conditional_t<kCount == 1, T,
                                    std::conditional_t<sizeof(T) == 1, Bytes, Vector<T, kCount>>>;
  return __builtin_bit_cast(Packed, items);
}

template <class Sum, int kN, int kK, int kBlocks, auto kEncodeA, auto kEncodeB>
__device__ void multiply(const float* a, const float* b, float* c, auto instruction) {
  constexpr int kInputs = kN * kK * kBlocks / 64;
  constexpr int kOutputs = kN * kN * kBlocks / 64;
  const int lane = threadIdx.x;
  const int block = lane / kN % kBlocks;
  decltype(kEncodeA(0)) left[kInputs], right[kInputs];
  for (int item = 0; item < kInputs; ++item) {
    const int k = lane / (kN * kBlocks) * kInputs + item;
    left[item] = kEncodeA(a[(block * kN + lane % kN) * kK + k]);
    right[item] = kEncodeB(b[(block * kK + k) * kN + lane % kN]);
  }
  const auto at = [&](int item) -> float& {
    const Element e = result_element<Sum, kN, kBlocks>(item, lane);
    return c[(e.block * kN + e.row) * kN + e.column];
  };
  Sum sums[kOutputs];
  for (int item = 0; item < kOutputs; ++item) sums[item] = at(item);
  const auto result = instruction(operand(left), operand(right), operand(sums));
  memcpy(sums, &result, sizeof sums);
  // The last column is left out, as a GEMM leaves out its padding.
  for (int item = 0; item < kOutputs && lane % kN != kN - 1; ++item) at(item) = sums[item];
}

/// Four blocks, which take A from the second of each pair, and B from the next block.
extern "C" __global__ void broadcast(const float* a, const float* b, float* c) {
  multiply<float, 16, 1, 4, f32, f32>(a, b, c, [](auto left, auto right, auto sum) {
    return __builtin_amdgcn_mfma_f32_16x16x1f32(left, right, sum, 1, 1, 3);
  });
}

#define SHAPE(name, Sum, n, k, blocks, a_type, b_type)                                         \
  extern "C" __global__ void name(const float* a, const float* b, float* c) {                  \
    multiply<Sum, n, k, blocks, a_type, b_type>(a, b, c, [](auto left, auto right, auto sum) { \
      return __builtin_amdgcn_mfma_##name(left, right, sum, 0, 0, 0);                          \
    });                                                                                        \
  }
#include "matrix_shapes.def"
