// Bounds, layouts and listed values, without a device.
#include <cmath>
#include <cstring>
#include <numeric>

#include "fuzz/data/prepare.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/model/layout.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

/// `refine` gets the input and the output of a copy.
OperatorSpec copying(DType dtype, const std::function<void(Tensor, Tensor)>& refine) {
  OperatorSpec made{.name = "copy"};
  Operator op(made);
  op.size("batch", 1, 3);
  op.size("rows", 1, 1 << 22);
  op.size("columns", 1, 70);
  op.tensors([=](Tensors& t) {
    const Shape shape{t["batch"], t.repeating("rows"), t["columns"]};
    const Tensor x = t.input("x", dtype, shape);
    refine(x, t.output("y", dtype, shape));
  });
  op.reference([=](const Arguments& a) {
    const std::int64_t width = a.tensors[0].widened ? 8 : size_of(dtype);
    std::memcpy(a.data("y"), a.data("x"), a["batch"] * a["rows"] * a["columns"] * width);
  });
  complete_definition(made);
  return made;
}

Case copy_case(const OperatorSpec& op, std::string_view call) {
  return case_from_json(
      parse_json(fmt::format(R"({{"format": 1, "operator": "copy", "calls": [{}]}})", call)), op);
}

/// Whether the output may be `actual` where the input is `expected`.
bool allows(const OperatorSpec& op, const std::string& expected, std::uint64_t actual) {
  const auto calls =
      prepare(copy_case(op, fmt::format(R"({{"values": {{"x": [{}]}}}})", expected)), 1e9);
  const PreparedTensor& y = calls[0].tensors[1];
  const auto bits = [&](const Bytes& plane) {
    return load_bits(plane.data(), static_cast<int>(y.bytes));
  };
  return y.ill_posed > 0 || y.contract.accepts(bits(y.after->folded), actual,
                                               bits(y.after->bounds[0]), bits(y.after->bounds[1]));
}

}  // namespace

TEST_CASE("a tolerance holds for integers of either sign, and does not wrap") {
  const auto accepts = [](DType dtype, const std::string& expected, std::uint64_t actual) {
    return allows(copying(dtype, [](Tensor, Tensor y) { y.within(1, 0); }), expected, actual);
  };
  CHECK(accepts(DType::int8, "-1", 0x00));
  CHECK_FALSE(accepts(DType::uint8, "255", 0x00));
  CHECK(accepts(DType::uint8, "127", 0x80));
  CHECK_FALSE(accepts(DType::int8, "127", 0x80));
  CHECK(accepts(DType::int64, R"("0x4000000000000000")", (1ULL << 62) + 1));
  CHECK_FALSE(accepts(DType::int64, R"("0x4000000000000000")", (1ULL << 62) + 2));
  CHECK(allows(copying(DType::int32, [](Tensor, Tensor y) { y.within(0, 0.1); }), "-100",
               0xffffff92));
}

TEST_CASE("a tolerance allows a float exactly the values that its formula does") {
  const OperatorSpec op = copying(DType::bf16, [](Tensor, Tensor y) { y.within(0.001, 0.02); });
  Rng rng(1);
  for (int i = 0; i < 400; ++i) {
    const std::uint64_t expected = rng.between(0x3900, 0x4100) | rng.below(2) << 15;
    const std::uint64_t actual =
        (expected + rng.between(-200, 200) / rng.between(1, 50)) ^ rng.one_in(8) << 15;
    const double e = to_number(DType::bf16, expected), a = to_number(DType::bf16, actual);
    REQUIRE(allows(op, '"' + to_hex(DType::bf16, expected) + '"', actual) ==
            (std::abs(a - e) <= 0.001 + 0.02 * std::abs(e)));
  }
  CHECK(allows(op, R"("0x7f80")", 0));
}

TEST_CASE("more runs and a coarser precision only ever widen a budget") {
  const OperatorSpec op = copying(DType::fp32, [](Tensor, Tensor y) { y.approximate(); });
  for (const Case& c : generated(op, 30, false)) {
    const auto bound = [&](const Leniency& leniency) {
      return read_numbers(DType::fp32, prepare(c, 1e12, leniency)[0].tensors[1].after->bounds[1]);
    };
    const Numbers cheap = bound({}), full = bound({Leniency::all_runs}),
                  coarse = bound({Leniency::all_runs, Precision::bf16});
    CHECK(std::ranges::equal(cheap, full, [](double a, double b) { return !(a > b); }));
    CHECK(std::ranges::equal(full, coarse, [](double a, double b) { return !(a > b); }));
  }
  CHECK(allows(op, "100", to_bits(DType::fp32, 100.00002)));
  CHECK_FALSE(allows(op, "100", to_bits(DType::fp32, 100.001)));
}

TEST_CASE("under every layout, a folded tensor's strides lead to its own elements") {
  const OperatorSpec op = copying(DType::fp16, [](Tensor x, Tensor y) {
    x.any_layout().finite();
    y.any_layout();
  });
  Rng rng(1);
  for (int i = 0; i < 200; ++i) {
    Case c{.calls = {{Params(op)}}};
    auto& values = c.calls[0].params.values;
    values = {{rng.between(1, 3)},
              {rng.one_in(4) ? rng.between(1 << 20, 1 << 21) : rng.between(1, 40)},
              {rng.between(1, 20)},
              {rng.pick(op.parameters[3].options)},
              {rng.pick(op.parameters[4].options)}};
    const auto calls = prepare(c, 1e12);
    const std::vector coordinate{rng.below(values[0][0]), rng.below(values[1][0]),
                                 rng.below(values[2][0])};
    const auto element = [&](const PreparedTensor& tensor, const Image& image) {
      std::int64_t place =
          (coordinate[0] * values[1][0] + coordinate[1]) * values[2][0] + coordinate[2];
      if (const auto& storage = tensor.spec.storage) {
        place = std::inner_product(coordinate.begin(), coordinate.end(), storage->strides.begin(),
                                   storage->offset);
        if (storage->strides[0] != 0) REQUIRE(coordinate_at(tensor.spec, place) == coordinate);
      }
      std::uint16_t bits = 0;
      image.read(2 * place, 2, &bits);
      return bits;
    };
    const PreparedTensor &x = calls[0].tensors[0], &y = calls[0].tensors[1];
    REQUIRE(element(x, *x.before) == element(y, *y.after));
    REQUIRE_FALSE(format_of(DType::fp16).is_nan(element(x, *x.before)));
  }
}

TEST_CASE("under every recipe, an input keeps to its range") {
  for (const DType dtype : {DType::fp32, DType::bf16, DType::fp8_e4m3fnuz}) {
    for (const auto& [least, most] : {std::pair(0.1, 0.7), {0.0, INFINITY}, {-INFINITY, -3.0}}) {
      const OperatorSpec op =
          copying(dtype, [=](Tensor x, Tensor) { x.range(least, most).finite(); });
      Case c = copy_case(op, R"({"rows": 9, "columns": 33})");
      for (std::size_t recipe = 0; recipe < recipe_names.size(); ++recipe, ++c.seed) {
        c.recipe = static_cast<Recipe>(recipe);
        const auto is_inside = [&](double x) {
          return std::isfinite(x) && least <= x && x <= most;
        };
        CHECK(std::ranges::all_of(read_numbers(dtype, prepare(c, 1e9)[0].tensors[0].before->folded),
                                  is_inside));
      }
    }
  }
}

TEST_CASE("listed values survive a case file") {
  const OperatorSpec op = copying(DType::fp16, [](Tensor, Tensor) {});
  Rng rng(1);
  for (int i = 0; i < 200; ++i) {
    Case c = copy_case(op, R"({"rows": 2, "columns": 12})");
    Listing& listing = c.calls[0].values["x"] = {static_cast<Listing::Rest>(rng.below(3))};
    for (std::int64_t first = rng.below(12); first < 21; first += rng.between(3, 5))
      listing.append({first, rng.between(1, 3),
                      rng.one_in(8) ? std::nullopt : std::optional(rng.below(3) << 14)});
    REQUIRE(case_from_json(parse_json(case_text(to_json(c))), op) == c);
  }
}

}  // namespace wavefuzz::testing
