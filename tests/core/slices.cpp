#include <algorithm>

#include "fuzz/data/prepare.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

/// y[o, i, c] += x[o, i + 2, c] + bias[c] + i + n, in bytes, with i sliced in steps.
OperatorSpec stencil(const std::function<void(Tensors&, SlicedExtent)>& more = {}) {
  OperatorSpec made{.name = "stencil"};
  Operator op(made);
  for (const char* name : {"outer", "n", "inner", "step"}) op.size(name, 1, 1 << 30);
  op.tensors([more](Tensors& t) {
    const SlicedExtent n = t.sliced("n", t["step"]);
    t.input("x", DType::uint8, {t["outer"], n + 2, t["inner"]});
    t.input("bias", DType::uint8, {t["inner"]});
    t.inout("y", DType::uint8, {t["outer"], n, t["inner"]});
    if (more) more(t, n);
  });
  op.reference([](const Arguments& a) {
    const std::int64_t n = a["n"], inner = a["inner"], start = a.start();
    REQUIRE(start % a["step"] == 0);
    const auto *x = a.data<std::uint8_t>("x"), *bias = a.data<std::uint8_t>("bias");
    auto* y = a.data<std::uint8_t>("y");
    for (std::int64_t row = 0, rows = a["outer"] * n; row < rows; ++row) {
      for (std::int64_t c = 0; c < inner; ++c)
        *y++ += x[(row + 2 * (row / n + 1)) * inner + c] + bias[c] + start + row % n + a.total();
    }
  });
  return made;
}

PreparedCall prepare_stencil(const OperatorSpec& op,
                             std::vector<std::vector<std::int64_t>> values) {
  Params params(op);
  params.values = std::move(values);
  return std::move(prepare(Case{.calls = {{params}}}, 0x1p40).front());
}

Bytes whole_of(const Image& image, decltype(&Image::read) read = &Image::read) {
  Bytes bytes(image.size);
  (image.*read)(0, image.size, bytes.data());
  return bytes;
}

}  // namespace

TEST_CASE("slices expect what the whole reference gives, and reach both ends") {
  const OperatorSpec op = stencil();
  Rng rng(1);
  for (int round = 0; round < 6; ++round) {
    const std::int64_t outer = rng.between(1, 3), inner = rng.log_between(1, 300);
    const std::int64_t n = (1 << 19) / (outer * inner) + rng.between(1, 999);
    const PreparedCall call = prepare_stencil(op, {{outer}, {n}, {inner}, {rng.between(1, 4)}});
    Bytes x = whole_of(*call.tensors[0].before), bias = whole_of(*call.tensors[1].before),
          y = whole_of(*call.tensors[2].before);
    Arguments whole(call.plan.full);
    whole.slicing = call.plan.full.slicing;
    whole.tensors = {{"x", x.data(), {}}, {"bias", bias.data(), {}}, {"y", y.data(), {}}};
    op.reference(whole);

    const Image& after = *call.tensors[2].after;
    const Bytes expected = whole_of(after), specified = whole_of(after, &Image::read_specified);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < y.size(); ++i) wrong += specified[i] != 0 && expected[i] != y[i];
    CHECK(wrong == 0);
    CHECK(specified.front() + specified.back() == 2);
    CHECK(std::cmp_equal(std::ranges::count(specified, 1), after.sliced_bytes));
    CHECK(after.sliced_bytes < after.size / 4);
  }
}

TEST_CASE("what a slice cannot stand for is the operator's mistake") {
  const auto refusal = [](const std::function<void(Tensors&, SlicedExtent)>& more) -> std::string {
    try {
      prepare_stencil(stencil(more), {{1}, {1 << 20}, {1}, {1}});
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  using E = SlicedExtent;
  CHECK(refusal([](Tensors& t, E) { t.output("sum", DType::fp32, {}); }).ends_with("sliced size"));
  CHECK(refusal([](Tensors& t, E n) { t.output("z", DType::int8, {n + 1}); }).ends_with("slice"));
  CHECK(refusal([](Tensors& t, E n) { t.indices("i", DType::int32, 4, n); }).ends_with("slice"));
  CHECK(refusal([](Tensors& t, E) { t.repeating("inner"); }).ends_with("repeats"));
}

}  // namespace wavefuzz::testing
