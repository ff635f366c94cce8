#include "tensors.hpp"
// aiter's source needs the standard headers that come with that.
#include "rmsnorm_quant_kernels.cu"

// With an odd width, a row's sum of squares takes in the first element of the next row.
void first_row(const char* what, int64_t n) {
  auto x = tensor<_Float16>(fp16, {2, n}, 1), y = tensor<_Float16>(fp16, {2, n}, 0);
  auto weight = tensor<_Float16>(fp16, {n}, 1);
  at<_Float16>(x, n) = 100;
  aiter::rmsnorm(y, x, weight, 1e-6);
  expect(what, at<_Float16>(y, 0), 1);
}

int main() {
  first_row("n = 768", 768);
  first_row("n = 769", 769);
  return wrong;
}
