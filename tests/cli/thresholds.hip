// A launcher that chooses among kernels by size, each of which has room for only so many items.
#include <hip/hip_runtime.h>

#include <wavefuzz/wavefuzz.hpp>

namespace {

template <int room>
__global__ void negate_kernel(const int* x, int* y, int n) {
  for (int i = static_cast<int>(threadIdx.x); i < room && i < n; i += 64) y[i] = ~x[i];
}

void launch(const wf::Arguments& a, int middle_limit) {
  const auto n = static_cast<int>(a["n"]);
  const auto kernel = n <= 700            ? negate_kernel<700>
                      : n <= middle_limit ? negate_kernel<5008>
                                          : negate_kernel<20000>;
  kernel<<<1, 64>>>(a.data<int>("x"), a.data<int>("y"), n);
}

}  // namespace

WAVEFUZZ_OPERATOR(negate, op) {
  op.size("n", 1, 20000);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::int32, {t["n"]});
    t.output("y", wf::DType::int32, {t["n"]});
  });
  op.reference([](const wf::Arguments& a) {
    for (int i = 0; i < a["n"]; ++i) a.data<int>("y")[i] = ~a.data<int>("x")[i];
  });
}

WAVEFUZZ_TARGET(negate, right, call) { launch(call, 5008); }
WAVEFUZZ_TARGET(negate, one_too_many, call) { launch(call, 5009); }
