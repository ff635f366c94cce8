// One lane does all the work that a call may have and still be bound to finish.
#include <hip/hip_runtime.h>

#include <wavefuzz/wavefuzz.hpp>

constexpr unsigned kRounds = 1 << 20;

__global__ void churn(unsigned* x, unsigned stride) {
  for (unsigned round = 0; round < kRounds; round += stride) *x = *x * 3 + round;
}

WAVEFUZZ_OPERATOR(churn, op) {
  op.size("n", 1, 1);
  op.tensors([](wf::Tensors& t) {
    t.inout("x", wf::DType::int32, {t["n"]});
    t.work(kRounds);
  });
  op.reference([](const wf::Arguments& a) {
    auto* x = static_cast<unsigned*>(a.data("x"));
    for (unsigned round = 0; round < kRounds; ++round) *x = *x * 3 + round;
  });
}

static void launch(wf::Call& call, unsigned stride) {
  churn<<<1, 1>>>(static_cast<unsigned*>(call.data("x")), stride);
}

WAVEFUZZ_TARGET(churn, ends, call) { launch(call, 1); }
WAVEFUZZ_TARGET(churn, endless, call) { launch(call, 0); }
