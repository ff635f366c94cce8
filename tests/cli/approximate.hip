// An error budget, layouts, a check and a reference on the device, as C++ has them.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <wavefuzz/wavefuzz.hpp>

namespace {

enum Fault { none, ignores_strides, no_shift, coarse };

__global__ void softmax_rows(const float* x, std::int64_t row_stride, std::int64_t stride,
                             float* out, std::int64_t rows, std::int64_t cols, float scale,
                             Fault fault) {
  const std::int64_t row = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  const float* in = x + row * (fault == ignores_strides ? cols : row_stride);
  float most = -INFINITY, sum = 0;
  for (std::int64_t c = 0; c < cols; ++c) most = fmaxf(most, scale * in[c * stride]);
  if (fault == no_shift) most = 0;
  for (std::int64_t c = 0; c < cols; ++c) sum += expf(scale * in[c * stride] - most);
  if (fault == coarse) sum = __uint_as_float((__float_as_uint(sum) + 0x1000) & 0xffffe000);
  for (std::int64_t c = 0; c < cols; ++c)
    out[row * cols + c] = expf(scale * in[c * stride] - most) / sum;
}

void launch_softmax(const wf::Arguments& a, Fault fault) {
  softmax_rows<<<(a["rows"] + 63) / 64, 64>>>(
      a.data<float>("x"), a.stride("x", 0), a.stride("x", 1), a.data<float>("out"), a["rows"],
      a["cols"], static_cast<float>(a.real("scale")), fault);
}

void declare_softmax(wf::Operator& op) {
  op.size("rows", 1, 1 << 26);
  op.size("cols", 1, 128);
  op.real("scale", 0.25, 2);
  op.tensors([](wf::Tensors& t) {
    const wf::Extent rows = t.repeating("rows");
    t.input("x", wf::DType::fp32, {rows, t["cols"]}).any_layout();
    t.output("out", wf::DType::fp32, {rows, t["cols"]}).approximate();
  });
}

__global__ void last_largest(const int* x, int n, int* place) {
  *place = 0;
  for (int i = 1; i < n; ++i) *place = x[i] >= x[*place] ? i : *place;
}

}  // namespace

WAVEFUZZ_OPERATOR(softmax, op) {
  declare_softmax(op);
  op.reference([](const wf::Arguments& a) {
    const std::int64_t cols = a["cols"];
    for (std::int64_t row = 0; row < a["rows"]; ++row) {
      const double* x = a.data<double>("x") + row * cols;
      double* out = a.data<double>("out") + row * cols;
      const double most = *std::max_element(x, x + cols), scale = a.real("scale");
      double sum = 0;
      for (std::int64_t c = 0; c < cols; ++c) sum += out[c] = std::exp(scale * (x[c] - most));
      for (std::int64_t c = 0; c < cols; ++c) out[c] /= sum;
    }
  });
}
WAVEFUZZ_TARGET(softmax, good_softmax, call) { launch_softmax(call, none); }
WAVEFUZZ_TARGET(softmax, dense_rows, call) { launch_softmax(call, ignores_strides); }
WAVEFUZZ_TARGET(softmax, overflows, call) { launch_softmax(call, no_shift); }
WAVEFUZZ_TARGET(softmax, coarse_sum, call) { launch_softmax(call, coarse); }

WAVEFUZZ_OPERATOR(as_before, op) {
  declare_softmax(op);
  op.reference_on_device([](const wf::Arguments& a) { launch_softmax(a, none); });
}
WAVEFUZZ_TARGET(as_before, good_as_before, call) { launch_softmax(call, none); }
WAVEFUZZ_TARGET(as_before, regressed, call) { launch_softmax(call, no_shift); }

WAVEFUZZ_OPERATOR(argmax, op) {
  op.size("n", 1, 64);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::int32, {t["n"]}).range(0, 5);
    t.output("place", wf::DType::int32, {1}).checked();
  });
  op.check([](const wf::Arguments& a) {
    const int *x = a.data<int>("x"), place = *a.data<int>("place");
    a.require(place >= 0 && place < a["n"], "it is in range");
    a.require(x[place] == *std::max_element(x, x + a["n"]), "it is a largest");
  });
}
WAVEFUZZ_TARGET(argmax, good_argmax, call) {
  last_largest<<<1, 1>>>(call.data<int>("x"), call["n"], call.data<int>("place"));
}
WAVEFUZZ_TARGET(argmax, stops_early, call) {
  last_largest<<<1, 1>>>(call.data<int>("x"), call["n"] - 1, call.data<int>("place"));
}
