// Each line that ends in a kind has a mutant of that kind which fuzzing must find.
#include <hip/hip_runtime.h>

#include <cmath>
#include <wavefuzz/wavefuzz.hpp>

constexpr int kThreads = 128;

// Each thread sums a row. The results then change places, across the workgroup and across the wave.
template <class T>
__global__ void sum_rows(const T* x, float* out, std::int64_t rows, int terms, bool never) {
  __shared__ float sums[kThreads];
  const std::int64_t row = std::int64_t{blockIdx.x} * kThreads + (threadIdx.x ^ 65);
  float sum = 0;
  if (row < rows) {                    // guard
    const T* from = x + row * terms;   // narrow
    for (int i = 0; i < terms; ++i) {  // compare bound
      sum = fmaf(from[i], 3.0f, sum);  // reorder rounding
    }
  }
  sums[threadIdx.x] = sum;
  __syncthreads();                              // barrier
  sum = __shfl_xor(sums[threadIdx.x ^ 64], 1);  // shuffle
  if (never) sum = rintf(sum);                  // Never reached.
  if ((terms | 1) < 0) return;                  // Odd, so <= is the same.
  if ((row ^ 65) < rows) out[row ^ 65] = sum;
}

WAVEFUZZ_OPERATOR(tripled_sums, op) {
  op.size("rows", 1, 1 << 28);
  op.size("terms", 1, 64);
  op.one_of("dtype", {"fp32", "fp16"});
  op.tensors([](wf::Tensors& t) {
    const wf::Extent rows = t.repeating("rows");
    t.input("x", t.dtype("dtype"), {rows, t["terms"]});
    t.output("out", wf::DType::fp32, {rows});
  });
  op.reference([](const wf::Arguments& a) {
    const bool half = a.word("dtype") == "fp16";
    const std::int64_t rows = a["rows"], terms = a["terms"];
    const void* x = a.data("x");
    float* out = a.data<float>("out");
    for (std::int64_t i = 0; i < rows * terms; ++i) {
      const float term =
          half ? static_cast<const _Float16*>(x)[i] : static_cast<const float*>(x)[i];
      out[i / terms] = std::fma(term, 3.0f, i % terms == 0 ? 0.0f : out[i / terms]);
    }
  });
}

static void launch(wf::Call& call, int terms) {
  const unsigned blocks = (call["rows"] + kThreads - 1) / kThreads;
  const auto run = [&](const auto* x) {
    sum_rows<<<blocks, kThreads>>>(x, call.data<float>("out"), call["rows"], terms, false);
  };
  if (call.word("dtype") == "fp16") return run(static_cast<const _Float16*>(call.data("x")));
  run(call.data<float>("x"));
}

WAVEFUZZ_TARGET(tripled_sums, right, call) { launch(call, call["terms"]); }
WAVEFUZZ_TARGET(tripled_sums, wrong, call) { launch(call, call["terms"] - 1); }
