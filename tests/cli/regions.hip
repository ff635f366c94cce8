// One target, whose bugs and declines are conditions on n that a build's flags give.
#include <hip/hip_runtime.h>

#include <wavefuzz/wavefuzz.hpp>

#ifndef WRONG
#define WRONG false
#endif
#ifndef DECLINED
#define DECLINED false
#endif
#ifndef STARVED
#define STARVED false
#endif
#ifndef RETURNS_EARLY
#define RETURNS_EARLY false
#endif

__global__ void negate_kernel(const int* x, int* y, int n, bool wrong, bool returns_early) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (returns_early && i >= n) return;
  __syncthreads();
  if (i < n) y[i] = ~x[i] + (wrong && i == 0);
}

WAVEFUZZ_OPERATOR(negate, op) {
  op.size("n", 1, 1 << 15);
  op.tensors([](wf::Tensors& t) {
    t.may_decline();
    t.input("x", wf::DType::int32, {t["n"]});
    t.output("y", wf::DType::int32, {t["n"]});
  });
  op.reference([](const wf::Arguments& a) {
    for (int i = 0; i < a["n"]; ++i) a.data<int>("y")[i] = ~a.data<int>("x")[i];
  });
}

WAVEFUZZ_TARGET(negate, negate, call) {
  const auto n = static_cast<int>(call["n"]);
  if (DECLINED) return call.decline("unsupported");
  if (void* workspace = nullptr; STARVED) return call.check(hipMalloc(&workspace, 1L << 39));
  negate_kernel<<<(n + 127) / 128, 128>>>(call.data<int>("x"), call.data<int>("y"), n, WRONG,
                                          RETURNS_EARLY);
}
