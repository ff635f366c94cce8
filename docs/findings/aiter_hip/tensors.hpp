// For the programs here, which are for aiter at e4048607a5 and exit 1 if a result is wrong.
// Tensors have slack after them, as PyTorch's allocator leaves.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <unordered_map>
#include <vector>

#include "aiter_tensor.h"

template <class T>
aiter_tensor_t tensor(AiterDtype dtype, std::vector<int64_t> shape, T value) {
  aiter_tensor_t t{nullptr, 1, int(shape.size()), {}, {}, dtype, 0};
  for (int i = t.ndim; i--; t.numel_ *= shape[i]) t.shape[i] = shape[i], t.strides[i] = t.numel_;
  (void)hipMallocManaged(&t.ptr, (t.numel_ + 64) * sizeof(T));
  std::fill_n(static_cast<T*>(t.ptr), t.numel_ + 64, T{});
  std::fill_n(static_cast<T*>(t.ptr), t.numel_, value);
  return t;
}

template <class T>
T& at(const aiter_tensor_t& t, int64_t i) {
  (void)hipDeviceSynchronize();
  return static_cast<T*>(t.ptr)[i];
}

inline int wrong = 0;

inline void expect(const char* what, double got, double expected) {
  const bool ok = std::abs(got - expected) <= 0.02 * std::abs(expected);
  std::printf("%s %s: %g, expected %g\n", ok ? "ok   " : "WRONG", what, got, expected);
  wrong |= !ok;
}

constexpr AiterDtype fp32 = AITER_DTYPE_fp32, fp16 = AITER_DTYPE_fp16, int32 = AITER_DTYPE_i32;
