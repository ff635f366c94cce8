#include "tensors.hpp"
// aiter's source needs the standard headers that come with that.
#include "activation_kernels.cu"

// With an odd width, each row also writes the first element of the next, or past the tensor.
void overrun(const char* what, int64_t d) {
  auto y = tensor<_Float16>(fp16, {2, d}, 0);
  at<_Float16>(y, 2 * d) = 7;
  aiter::silu_and_mul(y, tensor<_Float16>(fp16, {2, 2 * d}, 1), 0);
  expect(what, at<_Float16>(y, 2 * d), 7);
}

int main() {
  overrun("after out, d = 768", 768);
  overrun("after out, d = 769", 769);
  return wrong;
}
