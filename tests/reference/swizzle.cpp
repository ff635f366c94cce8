#include "reference/swizzle.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/catch.hpp"

TEST_CASE("the swizzle puts each element where the layout's formula says", "[reference]") {
  const std::vector<std::int64_t> group_rows{100, 0, 150, 262};
  const int first_padded_row[] = {0, 128, 128, 384};
  std::vector<std::int32_t> in(512 * 9);
  std::iota(in.begin(), in.end(), 0);
  std::vector<std::int32_t> out(768 * 12, -1);
  reference::scale_swizzle(group_rows, 9, 4, in.data(), out.data());

  std::vector<std::int32_t> expected(out.size(), -1);
  int element = 0;
  for (int g = 0; g < 4; ++g) {
    for (int r = 0; r < group_rows[g]; ++r) {
      for (int c = 0; c < 9; ++c) {
        expected[(first_padded_row[g] + r / 128 * 128) * 12 + c / 4 * 512 + r % 32 * 16 +
                 r % 128 / 32 * 4 + c % 4] = element++;
      }
    }
  }
  CHECK(out == expected);
}

TEST_CASE("the swizzle of a few bytes reaches far past their count", "[reference]") {
  const std::uint8_t in[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  const std::int64_t group_rows[] = {2};
  std::vector<std::uint8_t> out(1024);
  reference::scale_swizzle(group_rows, 5, 1, in, out.data());
  CHECK(out[3] == 4);
  CHECK(out[16] == 6);
  CHECK(out[512] == 5);
  CHECK(out[528] == 10);
  CHECK(std::ranges::count(out, 0) == 1014);
}
