#include "reference/permute.hpp"

#include "tests/catch.hpp"
#include "tests/reference/values.hpp"

using reference::Format;
using Map = std::vector<std::int32_t>;

TEST_CASE("permute copies rows and writes a slot-major map", "[reference]") {
  const Bytes x = encoded(Format::fp16, {1, 2, 3, 4, 5, 6});
  const std::int64_t sorted_row_id[] = {5, 0, 2, 1};
  Bytes permuted(16);
  Map map(6, -1);
  reference::moe_permute({Format::fp16, 3, 2, 2, 4}, x.data(), sorted_row_id, permuted.data(),
                         map.data());
  CHECK(decoded(Format::fp16, permuted) == Floats{5, 6, 1, 2, 3, 4, 1, 2});
  CHECK(map == Map{1, 2, -1, 3, -1, 0});
}

TEST_CASE("permute backward rounds after every slot, in slot order", "[reference]") {
  // bf16 steps by 2 from 256: 256 + 1 + 1 stays 256, while 1 + 1 + 256 is 258.
  const Bytes gradient = encoded(Format::bf16, {1, 256, 256, 1, 1, 1, -0.0f, 7});
  const std::int64_t sorted_row_id[] = {2, 0, 1, 7};
  Bytes grad_x(12, 0xFF);
  reference::moe_permute_bwd({Format::bf16, 3, 3, 2, 4}, gradient.data(), sorted_row_id,
                             grad_x.data());
  CHECK(grad_x == encoded(Format::bf16, {256, 258, 0, 0, 0, 7}));
}

TEST_CASE("unpermute rounds the probability, the term and the sum", "[reference]") {
  // 0.3 is 0.30078125 in bf16. Times 7 it is 2.10546875, which rounds to 2.109375; with 0.3 itself
  // it would round to 2.09375. Adding 64, where the step is 0.5, gives 66.
  const Bytes permuted = encoded(Format::bf16, {7, 7, 0, 128});
  const Map map{0, 1};
  const Floats probs{0.3f, 0.5f};
  Bytes y(4);
  reference::moe_unpermute({Format::bf16, 1, 2, 2, 2}, permuted.data(), map.data(), probs.data(),
                           y.data());
  CHECK(decoded(Format::bf16, y) == Floats{2.109375, 66});
}

TEST_CASE("unpermute keeps -0 only when slot 0 holds it", "[reference]") {
  const Bytes permuted = encoded(Format::fp32, {-0.0f, -0.0f});
  const Map map{0, -1, -1, -1, 1, -1};
  Bytes y(12, 0xFF);
  reference::moe_unpermute({Format::fp32, 3, 2, 1, 2}, permuted.data(), map.data(), nullptr,
                           y.data());
  CHECK(y == encoded(Format::fp32, {-0.0f, 0, 0}));
}

TEST_CASE("unpermute backward keeps rounded rows in fp32", "[reference]") {
  const Bytes grad_y = encoded(Format::bf16, {7, -1});
  const Map map{1, -1, 0};
  const Floats probs{0.3f, 9, 2};
  Floats grad_permuted(4);
  reference::moe_unpermute_bwd_rows({Format::bf16, 1, 3, 2, 2}, grad_y.data(), map.data(),
                                    probs.data(), grad_permuted.data());
  CHECK(grad_permuted == Floats{14, -2, 2.109375, -0.30078125});
}

TEST_CASE("the probabilities' gradient is a tree in each tile, then tiles in turn", "[reference]") {
  // fp32 steps by 2 from 2^24, so a 1 counts only once it has met another 1.
  Floats row(24);
  row[0] = 0x1p24f;
  row[2] = row[3] = row[16] = row[17] = row[8] = 1;
  const Bytes permuted = encoded(Format::fp32, row);
  const Bytes grad_y = encoded(Format::fp32, Floats(24, 1));
  const Map map{0, -1};
  const auto gradient = [&](std::int64_t hidden, std::int64_t tile_columns) {
    Floats grad_probs(2, -1);
    reference::moe_unpermute_bwd_probs({Format::fp32, 1, 2, hidden, 1}, tile_columns, grad_y.data(),
                                       permuted.data(), map.data(), grad_probs.data());
    return grad_probs;
  };
  CHECK(gradient(5, 8) == Floats{0x1p24f + 2, 0});
  CHECK(gradient(24, 8) == Floats{0x1p24f + 6, 0});  // 2^24 + 3 is a tie, and goes up to even.

  row = Floats(32);
  row[0] = 0x1p24f;
  row[16] = row[24] = 1;
  const Floats ones(32, 1);
  for (const auto& [tile_columns, expected] : {std::pair{8, 0x1p24f}, {16, 0x1p24f + 2}}) {
    float total = 0;
    reference::moe_unpermute_bwd_probs({Format::fp32, 1, 1, 32, 1}, tile_columns, ones.data(),
                                       row.data(), map.data(), &total);
    CHECK(total == expected);
  }
}
