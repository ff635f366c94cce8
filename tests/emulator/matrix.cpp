#include <random>

#include "support.hpp"

namespace {

struct Shape {
  const char* name;
  int n, k, blocks;
};

#define SHAPE(name, Sum, n, k, blocks, a, b) {#name, n, k, blocks},
const std::vector<Shape> kShapes{
#include "kernels/matrix_shapes.def"
};

}  // namespace

TEST_CASE("each matrix instruction multiplies small integers exactly") {
  const Kernels kernels("matrix");
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (const auto [name, n, k, blocks] : kShapes) {
    const Buffer<float> a(blocks * n * k), b(blocks * k * n), c(blocks * n * n);
    for (const auto* matrix : {&a, &b, &c}) {
      for (float& x : *matrix) x = static_cast<int>(random() % 15) - 7;
    }
    std::vector<float> expected = c.values();
    for (int row = 0; row < blocks * n; ++row) {
      for (int j = 0; j < n - 1; ++j) {
        for (int i = 0; i < k; ++i) {
          expected[row * n + j] += a[row * k + i] * b[(row / n * k + i) * n + j];
        }
      }
    }
    kernels.run_clean(name, {}, a.data(), b.data(), c.data());
    INFO(name);
    CHECK(c.values() == expected);
  }
}

TEST_CASE("an uninitialized column of B spoils that column of the product alone") {
  const Kernels kernels("matrix");
  const int blank_column = GENERATE(14, 15);
  const Buffer<float> a(256), b(256, "b", false), c(256);
  for (int i = 0; i < 256; ++i) {
    if (i % 16 != blank_column) REQUIRE(hipMemset(&b[i], 0, 4) == hipSuccess);
  }
  const auto outcome =
      kernels.run(all_checkers(), "f32_16x16x16f16", {}, a.data(), b.data(), c.data());
  CHECK(outcome.diagnostic.has_value() == (blank_column == 14));
}

TEST_CASE("modifiers choose which block's operands are used") {
  const Buffer<float> a(64), b(64), c(1024);
  for (int i = 0; i < 64; ++i) a[i] = b[i] = static_cast<float>(i + 1);
  Kernels("matrix").run_clean("broadcast", {}, a.data(), b.data(), c.data());
  for (int block = 0; block < 4; ++block) {
    CHECK(c[256 * block + 16 * 2 + 5] == a[16 * (block | 1) + 2] * b[16 * ((block + 1) % 4) + 5]);
  }
}

TEST_CASE("xf32 keeps ten bits of each mantissa") {
  const Buffer<float> a(128), b(128), c(256);
  a[0] = 4095;
  b[0] = 1;
  Kernels("matrix").run_clean("f32_16x16x8_xf32", {}, a.data(), b.data(), c.data());
  CHECK(c[0] == 4094);
}
