#include "tensors.hpp"
// aiter's source needs the standard headers that come with that.
#include "topk_softmax_kernels.cu"

// A chosen expert is struck out with -inf, so it ties with masked ones and is chosen again.
void masked(const char* what, int64_t experts) {
  auto x = tensor(fp32, {1, experts}, -INFINITY), ids = tensor(int32, {1, 2}, 0);
  at<float>(x, 0) = 0;
  aiter::topk_softmax(tensor(fp32, {1, 2}, 0.f), ids, tensor(int32, {1, 2}, 0), x,
                      tensor(fp32, {experts}, 0.f), false, 0, "");
  expect(what, at<int>(ids, 0) == at<int>(ids, 1) ? 1 : 2, 2);
}

// A row's offset is an int. Three rows 2^30 apart stand for 2^21 + 1 rows of 1,024, and it faults.
void far_rows() {
  auto x = tensor(fp32, {3, 7}, 0.f), weights = tensor(fp32, {3, 1}, 0.f);
  x.strides[0] = int64_t{1} << 30;
  (void)hipMalloc(&x.ptr, (2 * x.strides[0] + 7) * sizeof(float));
  for (int row = 0; row < 3; ++row) (void)hipMemset((float*)x.ptr + row * x.strides[0], 0, 28);
  aiter::topk_softmax(weights, tensor(int32, {3, 1}, 0), tensor(int32, {3, 1}, 0), x,
                      tensor(fp32, {21}, 0.f), false, 0, "");
  expect("a row at 2^31", at<float>(weights, 2), 1.0 / 7);
}

int main() {
  masked("distinct ids of 7 experts", 7);
  masked("distinct ids of 8 experts", 8);
  far_rows();
  return wrong;
}
