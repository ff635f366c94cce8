#include <bit>
#include <cmath>
#include <set>

#include "fuzz/data/values.hpp"
#include "fuzz/model/dtype.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {

TEST_CASE("every narrow float survives its value, and halfway values go to the even one") {
  for (const DType dtype : {DType::fp16, DType::bf16, DType::fp8_e4m3fn, DType::fp8_e4m3fnuz,
                            DType::fp8_e5m2, DType::fp8_e5m2fnuz}) {
    const Format& f = format_of(dtype);
    int wrong = 0;
    for (std::uint64_t bits = 1; bits <= f.largest(); ++bits) {
      wrong += to_bits(dtype, f.value(bits)) != bits;
      wrong += to_bits(dtype, -f.value(bits)) != (bits | f.sign());
      wrong += to_bits(dtype, (f.value(bits - 1) + f.value(bits)) / 2) != bits - bits % 2;
    }
    CHECK(wrong == 0);
    CHECK(f.is_nan(to_bits(dtype, NAN)));
  }
}

TEST_CASE("any double is rounded to fp32 as the processor rounds it, and is itself in fp64") {
  Rng rng(1);
  int wrong = 0;
  for (int i = 0; i < 100000; ++i) {
    // Few digits make ties. Half of the values are moved to where fp32 has its range.
    const std::uint64_t bits = rng.next() & ~0ULL << rng.below(53);
    double value = std::bit_cast<double>(bits);
    if (std::isnan(value)) continue;
    wrong += to_bits(DType::fp64, value) != bits;
    int exponent = 0;
    if (i % 2 == 0) value = std::ldexp(std::frexp(value, &exponent), rng.between(-155, 130));
    wrong += to_bits(DType::fp32, value) != std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
  CHECK(wrong == 0);
}

TEST_CASE("formats have their published limits") {
  const auto largest = [](DType dtype) {
    return format_of(dtype).value(format_of(dtype).largest());
  };
  CHECK(largest(DType::fp16) == 65504);
  CHECK(largest(DType::fp8_e4m3fn) == 448);
  CHECK(largest(DType::fp8_e4m3fnuz) == 240);
  CHECK(largest(DType::fp8_e5m2) == 57344);
  CHECK(format_of(DType::fp8_e5m2fnuz).value(1) == 0x1p-17);
  CHECK(to_bits(DType::fp32, 0.1) == std::bit_cast<std::uint32_t>(0.1F));
  CHECK(to_bits(DType::fp64, -0.1) == std::bit_cast<std::uint64_t>(-0.1));
  CHECK(to_text(DType::fp16, to_bits(DType::fp16, 65520)) == "inf");
  CHECK(to_text(DType::int8, 0x80) == "-128");
}

TEST_CASE("the contracts differ in the sign of zero and in their bound, and in nothing else") {
  const Format& f = format_of(DType::bf16);
  const Contract ordered{Contract::ordered, f}, exact{Contract::exact, f},
      bounded{Contract::bounded, f};
  for (const Contract& contract : {ordered, exact}) {
    CHECK(contract.accepts(0x7fc0, 0xffff));
    CHECK_FALSE(contract.accepts(0x7fc0, 0x7f80));
    CHECK_FALSE(contract.accepts(0x3f80, 0x7fc0));
    CHECK_FALSE(contract.accepts(0x7f7f, 0x7f80));
    CHECK_FALSE(contract.accepts(0x3f80, 0x3f82));
  }
  CHECK_FALSE(ordered.accepts(0, 0x8000));
  CHECK(exact.accepts(0, 0x8000));
  CHECK_FALSE(exact.accepts(0x3f80, 0x3f81));
  CHECK(bounded.accepts(0x3f80, 0x3f81, 0x3f7e, 0x3f81));
  CHECK(bounded.accepts(0x0001, 0x8001, 0x8002, 0x0004));
  for (const std::uint64_t outside : {0x3f82, 0x3f7d, 0xbf80, 0x7f80, 0x7fc0, 0xffff})
    CHECK_FALSE(bounded.accepts(0x3f80, outside, 0x3f7e, 0x3f81));
  CHECK_FALSE(Contract{Contract::exact, format_of(DType::int16)}.accepts(0, 0x8000));
}

TEST_CASE("each recipe holds the values that it is named for, and ordinary data none of them") {
  const Format& f = format_of(DType::fp16);
  const auto count = [&](Recipe recipe, auto holds) {
    int n = 0;
    for (int i = 0; i < 4096; ++i)
      n += holds(Values(7, static_cast<int>(recipe)).bits(DType::fp16, i / 64, i % 64));
    return n;
  };
  const auto check = [&](Recipe recipe, auto holds) {
    CHECK(count(recipe, holds) > 30);
    CHECK(count(Recipe::mixed, holds) > 0);
    CHECK(count(Recipe::ordinary, holds) == 0);
  };
  check(Recipe::nans, [&](auto x) { return f.is_nan(x); });
  check(Recipe::infinities, [&](auto x) { return f.magnitude(x) == 0x7c00; });
  check(Recipe::zeros, [&](auto x) { return x == 0x8000; });
  check(Recipe::subnormals, [&](auto x) { return f.magnitude(x) > 0 && f.magnitude(x) < 0x400; });
}

TEST_CASE("NaNs come with both signs and many payloads, and never signal") {
  for (const DType dtype :
       {DType::fp64, DType::fp32, DType::fp16, DType::bf16, DType::fp8_e4m3fn}) {
    const Format& f = format_of(dtype);
    std::set<std::uint64_t> nans;
    for (int i = 0; i < 4096; ++i) {
      const std::uint64_t x = Values(7, static_cast<int>(Recipe::payloads)).bits(dtype, 0, i);
      if (f.is_nan(x)) nans.insert(x);
    }
    CHECK(nans.size() >= (f.kind == Format::ieee ? 20 : 2));
    CHECK((nans.contains(f.sign() - 1) && nans.contains(2 * f.sign() - 1)));
    for (const std::uint64_t x : nans) CHECK((x >> (f.mantissa - 1) & 1) == 1);
  }
}

TEST_CASE("sparse rows keep to their count, and their places reach every column") {
  Tensors tensors(Params(toy()), 3, false);
  tensors.input("a", DType::int8, {200, 100}).integers(1, 3).nonzeros_per_row(7);
  std::vector<unsigned char> memory(200 * 100);
  draw_tensor(tensors.specs.front(), 3, Recipe::nans, memory);
  std::set<std::size_t> columns;
  std::vector<int> per_row(200);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (memory[i] == 0) continue;
    columns.insert(i % 100);
    ++per_row[i / 100];
  }
  CHECK(std::ranges::max(per_row) == 7);
  CHECK(std::ranges::max(memory) == 3);
  CHECK(columns.size() == 100);
}

}  // namespace wavefuzz::testing
