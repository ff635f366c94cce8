// A new operator and its HIP kernel.   wavefuzz run examples/row_sum.hip
#include <hip/hip_runtime.h>

#include <Eigen/Core>
#include <wavefuzz/wavefuzz.hpp>

constexpr int kThreads = 64;

__global__ void row_sum_kernel(const float* x, float* out, std::int64_t cols) {
  __shared__ float partial[kThreads];
  const float* row = x + blockIdx.x * cols;
  float sum = 0;
  for (std::int64_t col = threadIdx.x; col < cols; col += kThreads) sum += row[col];
  partial[threadIdx.x] = sum;
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

WAVEFUZZ_OPERATOR(row_sum, op) {
  op.size("rows", 1, 1 << 24);
  op.size("cols", 1, 1 << 16);

  op.tensors([](wf::Tensors& t) {
    const wf::Extent rows = t.repeating("rows");
    // Sums of small whole numbers are exact, so the kernel may add them in any order.
    t.exact();
    t.input("x", wf::DType::fp32, {rows, t["cols"]}).integers(-100, 100);
    t.output("out", wf::DType::fp32, {rows});
  });

  op.reference([](const wf::Arguments& a) {
    using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Eigen::Map<const Matrix> x(a.data<float>("x"), a["rows"], a["cols"]);
    Eigen::Map<Eigen::VectorXf>(a.data<float>("out"), a["rows"]) = x.rowwise().sum();
  });
}

WAVEFUZZ_TARGET(row_sum, tree, call) {
  row_sum_kernel<<<call["rows"], kThreads>>>(call.data<float>("x"), call.data<float>("out"),
                                             call["cols"]);
}
