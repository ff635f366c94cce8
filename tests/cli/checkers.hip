// Kernels whose results are right on the emulator, though on a GPU they need not be.
#include <hip/hip_runtime.h>

#include <cstdint>
#include <numeric>
#include <wavefuzz/wavefuzz.hpp>

constexpr int most_parts = 64;

WAVEFUZZ_OPERATOR(total, op) {
  op.size("n", 1, most_parts);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::int32, {t["n"]}).integers(-9, 9);
    t.scratch("parts", wf::DType::int32, {most_parts + 1});
    t.output("sum", wf::DType::int32, {1});
  });
  op.reference([](const wf::Arguments& a) {
    const int* x = a.data<int>("x");
    *a.data<int>("sum") = std::reduce(x, x + a["n"]);
  });
}

/// The workgroup that arrives last adds up what the others have published.
__global__ void publish(const int* x, int* parts, int* sum, bool fences) {
  parts[blockIdx.x] = x[blockIdx.x];
  if (fences) __threadfence();
  if (atomicAdd(parts + most_parts, 1) + 1 != static_cast<int>(gridDim.x)) return;
  int all = 0;
  for (unsigned i = 0; i < gridDim.x; ++i) all += parts[i];  // The racing read.
  *sum = all;
}

void publish_all(wf::Call& call, bool fences) {
  int* parts = call.data<int>("parts");
  call.check(hipMemset(parts + most_parts, 0, sizeof(int)));
  publish<<<call["n"], 1>>>(call.data<int>("x"), parts, call.data<int>("sum"), fences);
}

WAVEFUZZ_TARGET(total, fenced, call) { publish_all(call, true); }
WAVEFUZZ_TARGET(total, unfenced, call) { publish_all(call, false); }

__global__ void leave_early(const int* x, int* sum, int n) {
  if (static_cast<int>(threadIdx.x) >= n) return;
  if (threadIdx.x == 0) *sum = 0;
  __syncthreads();
  atomicAdd(sum, x[threadIdx.x]);
}

WAVEFUZZ_TARGET(total, returns_early, call) {
  leave_early<<<1, 128>>>(call.data<int>("x"), call.data<int>("sum"), call["n"]);
}

__global__ void add_up(const int* x, int* sum, int n) {
  *sum = 0;
  for (int i = 0; i < n; ++i) *sum += x[i];
#ifdef __gfx950__
  *sum += n > 3;
#endif
}

WAVEFUZZ_TARGET(total, wrong_on_gfx950, call) {
  add_up<<<1, 1>>>(call.data<int>("x"), call.data<int>("sum"), call["n"]);
}
