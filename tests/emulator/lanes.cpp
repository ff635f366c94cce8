#include <functional>

#include "support.hpp"

namespace {

void expect(int wave_size, const std::string& kernel,
            const std::function<long long(int)>& of_lane) {
  CAPTURE(wave_size, kernel);
  const Buffer<long long> out(wave_size);
  REQUIRE_FALSE(Kernels("lanes", wave_size)
                    .run({}, kernel, {1, static_cast<unsigned>(wave_size)}, out.data())
                    .diagnostic);
  std::vector<long long> expected(wave_size);
  for (int lane = 0; lane < wave_size; ++lane) expected[lane] = of_lane(lane);
  CHECK(out.values() == expected);
}

}  // namespace

TEST_CASE("only active lanes take part in shuffles and votes") {
  const int size = GENERATE(64, 32);
  expect(size, "shuffle_from_inactive", [](int l) { return l % 2 ? 0 : -1; });
  expect(size, "shuffle_in_both_arms", [](int l) { return l < 8 ? 103 : 1000; });
  expect(size, "ballot_of_active", [](int l) { return l % 4 == 1 ? 0x2222 : 0; });
  expect(size, "votes", [](int l) { return l < 10 ? 2 : -1; });
  expect(size, "first_lane", [](int l) { return l >= 5 ? 105 : -1; });
  expect(size, "read_lane", [](int l) { return l >= 5 ? 102 : -1; });
}

TEST_CASE("lanes run in lockstep and reconverge") {
  const int size = GENERATE(64, 32);
  expect(size, "reconverge_after_loop", [&](int l) {
    const std::array<long long, 4> at64{64, 48'64, 48'32'64, 48'32'16'64};
    return at64[l % 4] * size / 64;
  });
  expect(size, "reconverge_each_pass", [&](int) { return 6 * size + 4000; });
  expect(size, "lockstep_without_barriers", [&](int l) { return (l + 5) % size; });
}

TEST_CASE("permutes and swizzles") {
  const int size = GENERATE(64, 32);
  expect(size, "push", [&](int l) { return l < size / 2 ? 101 + 2 * l : 0; });
  expect(size, "swizzle_quads", [](int l) { return 100 + (l ^ 3); });
  expect(size, "swizzle_bits", [](int l) { return 100 + (((l & ~1) | 8) ^ 16); });
  expect(size, "count_below", [](int l) { return 7 + (std::min(l, 32) + 1) / 2; });
}

TEST_CASE("data-parallel primitives") {
  const int size = GENERATE(64, 32);
  expect(size, "dpp_quads", [](int l) { return 100 + (l ^ 1); });
  expect(size, "dpp_row_left", [](int l) { return l % 16 < 13 ? 103 + l : -1; });
  expect(size, "dpp_row_right_bounded", [](int l) { return l % 16 >= 2 ? 98 + l : 0; });
  expect(size, "dpp_row_rotate", [](int l) { return l % 16 == 0 ? 115 + l : 99 + l; });
  expect(size, "dpp_masked_mirror", [](int l) { return l / 4 == 4 || l / 4 == 6 ? 147 - l : -1; });
  expect(size, "dpp_from_inactive", [](int l) {
    return l % 16 == 4 ? -2 : l % 16 == 0 || l % 16 == 5 ? -1 : 99 + l;
  });
}

TEST_CASE("moves between rows") {
  expect(64, "dpp_wave_right", [](int l) { return l > 0 ? 99 + l : -1; });
  expect(64, "dpp_broadcast15", [](int l) { return l / 16 == 1 ? 115 : l / 16 == 3 ? 147 : -1; });
  expect(64, "dpp_broadcast31", [](int l) { return l >= 32 ? 131 : -1; });
  expect(32, "swap_rows", [](int l) { return 131 - l; });
}
