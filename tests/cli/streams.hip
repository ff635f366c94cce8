// Correct targets that leave their work on other streams, and return without waiting for it.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <wavefuzz/wavefuzz.hpp>

WAVEFUZZ_OPERATOR(copy, op) {
  op.size("n", 1, 1 << 16);
  op.thread_safe();
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::int32, {t["n"]});
    t.output("y", wf::DType::int32, {t["n"]});
  });
  op.reference(
      [](const wf::Arguments& a) { std::copy_n(a.data<int>("x"), a["n"], a.data<int>("y")); });
}

/// One block, so that it is slow enough for a comparison to overtake.
__global__ void copy_slowly(const int* x, int* y, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = x[i];
}

static hipStream_t make_stream(wf::Call& call, bool blocking) {
  hipStream_t stream = nullptr;
  call.check(blocking ? hipStreamCreate(&stream)
                      : hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

static void copy_on(hipStream_t stream, wf::Call& call) {
  copy_slowly<<<1, 64, 0, stream>>>(call.data<int>("x"), call.data<int>("y"), call["n"]);
}

WAVEFUZZ_TARGET(copy, blocking, call) {
  static hipStream_t stream = make_stream(call, true);
  copy_on(stream, call);
}

WAVEFUZZ_TARGET(copy, non_blocking, call) {
  static hipStream_t stream = make_stream(call, false);
  copy_on(stream, call);
}

/// Its stream first appears in the middle of a call, with earlier cases in flight.
WAVEFUZZ_TARGET(copy, changes_stream, call) {
  static int calls = 0;
  if (++calls < 211) return copy_on(nullptr, call);
  static hipStream_t stream = make_stream(call, false);
  copy_on(stream, call);
}
