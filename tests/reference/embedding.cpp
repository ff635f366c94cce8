#include "reference/embedding.hpp"

#include <cstring>
#include <limits>

#include "tests/catch.hpp"
#include "tests/reference/values.hpp"

using reference::Bags;
using reference::Format;

namespace {

reference::Table table(const char* type, std::int64_t dim, std::int64_t stride, const Bytes& rows) {
  return {reference::RowFormat::named(type), dim, stride, rows.data()};
}

Bytes integer_row(float scale, float bias, const Bytes& codes) {
  Bytes row = encoded(Format::fp16, {scale, bias});
  row.insert(row.end(), codes.begin(), codes.end());
  return row;
}

Floats run(const Bags& bags, std::size_t elements) {
  Bytes out(elements * width_of(*bags.output), 0xFF);
  reference::embedding_bags(bags, out.data());
  return decoded(*bags.output, out);
}

Floats only_row(const char* type, std::int64_t dim, const Bytes& row) {
  return run({.tables = {table(type, dim, 16, row)}, .indices = {0}, .offsets = {0, 1}}, dim);
}

/// The codes, then the scale and the minimum.
Floats as_int8(const Floats& values) {
  const Bytes row = encoded(Format::fp32, values);
  Bytes out(values.size() + 8);
  reference::embedding_bags({.tables = {table("fp32", std::ssize(values), 64, row)},
                             .indices = {0},
                             .offsets = {0, 1},
                             .output = std::nullopt},
                            out.data());
  Floats result(out.begin(), out.end() - 6);
  std::memcpy(&result[values.size()], &out[values.size()], 8);
  return result;
}

}  // namespace

TEST_CASE("each row type decodes in its own order", "[reference]") {
  CHECK(only_row("fp16", 2, {0x00, 0x3C, 0x00, 0xC1}) == Floats{1, -2.5});
  CHECK(only_row("fp8", 3, {0x38, 0xFF, 0x01}) == Floats{1, -480, 0x1p-9});
  CHECK(only_row("int8", 2, integer_row(0.5, -1, {255, 3})) == Floats{126.5, 0.5});
  CHECK(only_row("int4", 4, integer_row(2, 1, {0x21, 0xF0})) == Floats{3, 5, 1, 31});
  CHECK(only_row("int2", 4, integer_row(-1, 0, {0b00'01'11'10})) == Floats{-2, -3, -1, 0});
}

TEST_CASE("an integer element is one fp16 fused multiply-add", "[reference]") {
  // 3 * 683 is 2049, halfway from 2048 to 2050. A bias too small for fp32 to keep breaks the tie.
  CHECK(only_row("int8", 1, integer_row(683, 0, {3})) == Floats{2048});
  CHECK(only_row("int8", 1, integer_row(683, 0x1p-24, {3})) == Floats{2050});
  CHECK(only_row("int8", 1, integer_row(683, -2048, {3})) == Floats{1});
}

TEST_CASE("tables lie side by side, and an empty bag gives zero", "[reference]") {
  const Bytes first = encoded(Format::fp32, {1, 2, 99, 10, 20, 99});
  const Bytes second = encoded(Format::fp16, {5, 7});
  Bags bags{.tables = {table("fp32", 2, 12, first), table("fp16", 1, 2, second)},
            .indices = {0, 1, 1, 1, 0},
            .offsets = {0, 3, 3, 4, 5}};
  CHECK(run(bags, 6) == Floats{21, 42, 7, 0, 0, 5});

  bags.tables[0].dim = 1;
  bags.pooling = Bags::Pooling::none;
  bags.output = Format::bf16;
  CHECK(run(bags, 5) == Floats{1, 10, 10, 7, 5});
}

TEST_CASE("a mean counts pruned rows and multiplies by the reciprocal", "[reference]") {
  // 1/3 rounds up in fp32, and 5 times that is one step above the nearest float to 5/3.
  const Bytes rows = encoded(Format::fp32, {5});
  const Bags bags{.tables = {table("fp32", 1, 4, rows)},
                  .indices = {-1, 0, -1},
                  .offsets = {0, 3, 3},
                  .pooling = Bags::Pooling::mean};
  CHECK(run(bags, 2) == Floats{0x1.aaaaacp0f, 0});
}

TEST_CASE("weights are fused, in index order, and a pruned row ignores its own", "[reference]") {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24. Rounded on its own, it would lose the last term.
  const Bytes rows = encoded(Format::fp32, {1, 1 + 0x1p-12f});
  const Floats weights{-1, 1 + 0x1p-12f, std::nanf(""), 1 + 0x1p-12f, -1};
  const Bags bags{.tables = {table("fp32", 1, 4, rows)},
                  .indices = {0, 1, -1, 1, 0},
                  .offsets = {0, 3, 5},
                  .sample_weights = weights.data()};
  CHECK(run(bags, 2) == Floats{0x1p-11f + 0x1p-24f, 0x1p-11f});
}

TEST_CASE("int8 output spans the finite values, with ties to even", "[reference]") {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  CHECK(as_int8({-10, 500, -9, -7}) == Floats{0, 255, 0, 2, 2, -10});
  CHECK(as_int8({kInfinity, 1, std::nanf(""), 256, -kInfinity}) == Floats{255, 0, 0, 255, 0, 1, 1});
  CHECK(as_int8({std::nanf("")}) == Floats{0, 0, 0});
}
