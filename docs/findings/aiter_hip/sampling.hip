// aiter e4048607a5: DeterministicInclusiveSum reads its prefix sums from a union in LDS, which its
// caller then gives to BlockAdjacentDifference with no barrier between. It needs hipCUB and
// hipRAND. Every probability is 2^-10, so all sums are exact and both scans must draw the same
// token.
#include <cstdio>
#include <vector>

#include "sampling.cuh"

using namespace aiter::sampling;

constexpr int kRows = 64, kVocabulary = 1024;

template <bool Deterministic>
std::vector<int> sample(float* probs) {
  int* out;
  (void)hipMalloc(&out, kRows * sizeof(int));
  constexpr auto lds = sizeof(SamplingTempStorage<BLOCK_THREADS, SCAN_ALGO, REDUCE_ALGO>);
  TopPSamplingFromProbKernel<BLOCK_THREADS, SCAN_ALGO, REDUCE_ALGO, 4, Deterministic, float, int>
      <<<kRows, BLOCK_THREADS, lds>>>(probs, out, nullptr, nullptr, 1.0f, kVocabulary, 1, 0);
  std::vector<int> tokens(kRows);
  (void)hipMemcpy(tokens.data(), out, kRows * sizeof(int), hipMemcpyDeviceToHost);
  return tokens;
}

int main() {
  const std::vector<float> uniform(kRows * kVocabulary, 1.0f / kVocabulary);
  float* probs;
  (void)hipMalloc(&probs, uniform.size() * sizeof(float));
  (void)hipMemcpy(probs, uniform.data(), uniform.size() * sizeof(float), hipMemcpyHostToDevice);

  const std::vector<int> expected = sample<false>(probs);
  std::fputs("deterministic=false has run\n", stderr);
  const std::vector<int> got = sample<true>(probs);
  int wrong = 0;
  for (int row = 0; row < kRows; ++row) {
    if (got[row] != expected[row] && wrong++ == 0)
      std::printf("row %d: token %d, expected %d\n", row, got[row], expected[row]);
  }
  std::printf("%d of %d rows differ\n", wrong, kRows);
  return wrong != 0;
}
