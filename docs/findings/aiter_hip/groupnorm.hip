#include "tensors.hpp"
// aiter's source needs the standard headers that come with that.
#include "groupnorm.cu"

// With x = 0 each output is its channel's bias. Loads of four cross channels when hw % 4 != 0.
void second_channel(const char* what, int64_t hw) {
  auto x = tensor(fp32, {1, 4, hw}, 0.f), y = tensor(fp32, {1, 4, hw}, 0.f);
  auto bias = tensor(fp32, {4}, 1.f), workspace = tensor(fp32, {8192}, 0.f);
  at<float>(bias, 1) = 2;
  aiter::groupnorm_run(y, workspace, x, 1, tensor(fp32, {4}, 1.f), bias, 1e-5);
  expect(what, at<float>(y, hw), 2);
}

// The variance is E[x^2] - E[x]^2 in fp32, which may come out below -epsilon.
void offset_data(const char* what, float mean) {
  auto x = tensor(fp32, {1, 1, 1024}, mean - 0.01f), y = tensor(fp32, {1, 1, 1024}, 0.f);
  auto workspace = tensor(fp32, {8192}, 0.f);
  for (int i = 0; i < 1024; i += 2) at<float>(x, i) = mean + 0.01f;
  aiter::groupnorm_run(y, workspace, x, 1, tensor(fp32, {1}, 1.f), tensor(fp32, {1}, 0.f), 1e-5);
  expect(what, at<float>(y, 0), 0.01 / std::sqrt(1e-4 + 1e-5));
}

int main() {
  second_channel("176 x 176", 176 * 176);
  second_channel("177 x 177", 177 * 177);
  offset_data("1 +- 0.01", 1);
  offset_data("100 +- 0.01", 100);
  offset_data("300 +- 0.01", 300);
  return wrong;
}
