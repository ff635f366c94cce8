// out = a * b^T + bias in bf16, with the depth split across blocks. docs/operators/splitk.md has
// the contract and the protocol.
#pragma once

#include <vector>

#include "kernels/gemm/operands.hpp"

namespace kernels {

struct SplitKProblem {
  std::int64_t m, n, k;  ///< n and k are multiples of 64.
  bool preshuffled;
};

struct SplitKArrays {
  const void* a;          ///< [m, k]
  const void* b;          ///< [n, k]
  const void* bias;       ///< [n], or null.
  void* out;              ///< [m, n]. It needs no zeroing.
  FloatType output_type;  ///< fp32 or bf16.
};

struct SplitKConfig {
  std::int64_t tile_m, tile_n, splits;
  MathPath path = MathPath::matrix;
  bool deterministic = false;  ///< Adds the splits' sums in order.
};

/// Owns a semaphore array, so launches through one object must not overlap in time.
class SplitKGemm {
 public:
  SplitKGemm() = default;
  SplitKGemm(const SplitKGemm&) = delete;
  SplitKGemm& operator=(const SplitKGemm&) = delete;
  ~SplitKGemm();

  /// The configurations worth timing on the current device.
  static std::vector<SplitKConfig> candidates(const SplitKProblem& problem);

  hipError_t launch(const SplitKProblem& problem, const SplitKArrays& arrays,
                    const SplitKConfig& config, hipStream_t stream = nullptr);

 private:
  unsigned* semaphores_ = nullptr;
};

}  // namespace kernels
