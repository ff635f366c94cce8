#include <algorithm>
#include <numeric>

#include "fuzz/oracles/independence.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

Extent any_extent(Rng& rng) {
  const std::int64_t period = rng.between(1, 7);
  return rng.one_in(3) ? Extent(period) : Extent(period, rng.between(1, 5), rng.below(period));
}

Extent once(Extent extent) { return {extent.period, 1, extent.tail}; }

Bytes unfolded(const Image& image) {
  Bytes bytes(image.size);
  image.read(0, image.size, bytes.data());
  return bytes;
}

}  // namespace

TEST_CASE("an image reads as its folded copy, indexed axis by axis") {
  Rng rng(1);
  for (int trial = 0; trial < 300; ++trial) {
    detail::TensorSpec spec{.dtype = DType::uint8};
    Bytes expected, folded;
    for (std::int64_t parts = rng.between(1, 3); parts > 0; --parts) {
      const Extent a = any_extent(rng), b = rng.one_in(8) ? Extent(0) : any_extent(rng),
                   c = any_extent(rng);
      spec.parts.push_back({a, b, c});
      const std::size_t start = folded.size();
      std::generate_n(std::back_inserter(folded),
                      a.folded_size() * b.folded_size() * c.folded_size(),
                      [&] { return rng.next(); });
      for (std::int64_t i = 0; i < a.size() * b.size() * c.size(); ++i) {
        const std::int64_t row =
            a.fold(i / c.size() / b.size()) * b.folded_size() + b.fold(i / c.size() % b.size());
        expected.push_back(folded[start + row * c.folded_size() + c.fold(i % c.size())]);
      }
    }
    const Image image{expected.size(), 1, blocks_of(spec, spec.parts), folded};
    REQUIRE(unfolded(image) == expected);
    const std::int64_t from = rng.below(expected.size() + 1),
                       bytes = rng.below(expected.size() - from + 1);
    Bytes part(bytes);
    image.read(from, bytes, part.data());
    REQUIRE(part == Bytes(expected.begin() + from, expected.begin() + from + bytes));
  }
}

TEST_CASE("a shuffle is one to one, and commutes with folding") {
  Rng rng(2);
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const Extent items = any_extent(rng) * rng.between(1, 4);
    const std::int64_t dropped = rng.one_in(2) ? 0 : rng.between(0, 100);
    const Shuffle full(seed, items, dropped), folded(seed, once(items), dropped);
    std::int64_t kept = 0;
    for (std::int64_t item = 0; item < items.size(); ++item) {
      const std::int64_t position = full.position_of(item);
      REQUIRE((position < 0 ? -1 : full.count().fold(position)) ==
              folded.position_of(items.fold(item)));
      if (position >= 0) REQUIRE(full.at(position) == item);
      kept += position >= 0;
    }
    REQUIRE(kept == full.count().size());
    if (dropped == 0) REQUIRE(kept == items.size());
  }
}

TEST_CASE("picks reach both ends from both ends, and commute with folding") {
  Rng rng(3);
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const Extent count = any_extent(rng) * 2, below = any_extent(rng);
    const Picks full(seed, count, below), folded(seed, once(count), once(below));
    for (std::int64_t i = 0; i < count.size(); ++i) {
      REQUIRE((full.at(i) >= 0 && full.at(i) < below.size()));
      REQUIRE(below.fold(full.at(i)) == folded.at(count.fold(i)));
    }
    REQUIRE(full.at(0) + full.at(count.size() - 1) == below.size() - 1);
    REQUIRE(full.at(0) * full.at(count.size() - 1) == 0);
  }
}

TEST_CASE("for every bundled operator, a tiled period is what the whole reference gives") {
  for (const Target& target : bundled_operators()) {
    INFO(target.name);
    int compared = 0;
    for (std::uint64_t seed = 1; compared < 3 && seed < 40; ++seed) {
      for (const Case& c : generated(*find_operator(target.name), 100, true, seed)) {
        const Plan plan(c.calls.back().params, c.seed);
        if (!plan.folded_tensors || plan.elements > 6e6 || plan.work > 2e8 || compared == 3)
          continue;
        INFO(dump(to_json(c)));
        CHECK(disputed_output(prepare(c, 0x1p40).back()) == nullptr);
        ++compared;
      }
    }
    CHECK(compared == 3);
  }
}

TEST_CASE("a size that is wrongly called independent or sliced is the operator's mistake") {
  const auto ramp = [](bool sliced, bool adds_start) {
    OperatorSpec op{.name = "ramp"};
    Operator(op).size("n", 1, 1 << 30);
    op.tensors = [=](Tensors& t) {
      t.output("y", DType::int64, {sliced ? t.sliced("n") : t.repeating("n")});
    };
    op.reference = [=](const Arguments& a) {
      std::iota(a.data<std::int64_t>("y"), a.data<std::int64_t>("y") + a["n"],
                adds_start ? a.start() : 0);
    };
    return op;
  };
  CHECK_THROWS_WITH(check_independence(ramp(false, false)), ContainsSubstring("not independent"));
  CHECK_THROWS_WITH(check_independence(ramp(true, false)), ContainsSubstring("the slice's start"));
  CHECK_NOTHROW(check_independence(ramp(true, true)));
  for (const Target& target : bundled_operators())
    CHECK_NOTHROW(check_independence(*find_operator(target.name)));
}

TEST_CASE("an operator that mixes a repeating size with its plain value is told so") {
  OperatorSpec op = toy();
  op.tensors = [](Tensors& t) {
    t.input("x", DType::fp32, {t.repeating("rows"), 8});
    t.output("y", DType::fp32, {t["rows"], 8});
  };
  Case c{.calls = {{Params(op)}}};
  c.calls[0].params.values[0] = {1 << 20};
  CHECK_THROWS_WITH(prepare(c, 0x1p40), ContainsSubstring("the shape of \"y\""));
}

TEST_CASE("a case too large for the device is refused before any data is made") {
  CHECK_THROWS_AS(prepare(toy_case(R"({"rows": 16777216, "columns": 262144})"), 0x1p36), TooLarge);
}

}  // namespace wavefuzz::testing
