#include <algorithm>
#include <set>

#include "fuzz/generate/boundary.hpp"
#include "fuzz/model/rules.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {

TEST_CASE("every generated case is one that a file may hold, and every option is reached") {
  for (const Target& target : bundled_operators()) {
    const OperatorSpec& op = *find_operator(target.name);
    INFO(op.name);
    std::vector<std::set<std::int64_t>> seen(op.parameters.size());
    for (const Case& c : generated(op, 400, false)) {
      REQUIRE(case_from_json(to_json(c), op) == c);
      for (std::size_t p = 0; p < seen.size(); ++p)
        seen[p].insert(c.calls[0].params.values[p].begin(), c.calls[0].params.values[p].end());
    }
    for (std::size_t p = 0; p < seen.size(); ++p) {
      INFO(op.parameters[p].name);
      CHECK(seen[p].size() >= std::max<std::size_t>(op.parameters[p].options.size(), 2));
    }
  }
}

TEST_CASE("a seed gives the same cases, and another seed others") {
  CHECK(generated(toy(), 100, true, 5) == generated(toy(), 100, true, 5));
  CHECK(generated(toy(), 100, true, 5) != generated(toy(), 100, true, 6));
}

TEST_CASE("the solver lands next to a boundary, on the side asked for") {
  Rng rng(4);
  const Measure elements{Measure::elements, "x"};
  int solved = 0;
  for (const Case& c : generated(toy(), 300, false)) {
    const double boundary = std::ldexp(1.0, static_cast<int>(rng.between(10, 34)));
    const auto side = static_cast<Side>(rng.below(3));
    const std::optional<Params> p =
        solve_boundary(c.calls[0].params, 1, elements, boundary, side, rng);
    if (!p) continue;
    ++solved;
    REQUIRE(apply_rules(*p).broken_field.empty());
    const double size = elements.of(declare(*p, 1));
    const auto step = static_cast<double>(std::max((*p)["columns"], (*p)["rows"] * (*p)["tile"]));
    if (side == Side::under) REQUIRE((size < boundary && size + step >= boundary));
    if (side == Side::on) REQUIRE((size >= boundary && size - step < boundary));
    if (side == Side::over) REQUIRE((size >= boundary && size - 9 * step < boundary));
  }
  CHECK(solved > 270);
}

TEST_CASE("huge cases come with each type, with long rows and short, and only when they are due") {
  std::set<std::pair<std::string_view, bool>> kinds;
  for (const Case& c : generated(toy(), 3000, true)) {
    const Params& p = c.calls.back().params;
    if (p["rows"] * p["columns"] > std::int64_t{1} << 31)
      kinds.emplace(p.word("dtype"), p["rows"] > p["columns"]);
  }
  CHECK(kinds.size() == 6);
  for (const Case& c : generated(toy(), 500, false)) {
    REQUIRE(weight_of(declare(c.calls.back().params, 1)) <= Pace::small_weight);
  }
}

TEST_CASE("large cases are sought rarely once none turns up, and as usual after one does") {
  Pace pace(true, 1e12);
  const auto chances = [&](int cases) {
    int due = 0;
    for (; cases > 0; --cases, pace.spent(1e-3, false)) due += pace.large_case_is_due();
    return due;
  };
  CHECK(chances(64) == 64);
  CHECK(chances(1600) == 100);
  pace.spent(1e-3, true);
  CHECK(chances(64) == 64);
}

TEST_CASE("lists are ragged in every way, and sequences grow, shrink and repeat") {
  std::set<std::string> seen;
  for (const Case& c : generated(toy(), 3000, false)) {
    std::vector<std::int64_t> bags = c.calls[0].params.values[2];
    if (bags.size() >= 6) {
      if (bags[0] != bags[1] && std::equal(bags.begin() + 2, bags.end(), bags.begin()))
        seen.insert("alternating");
      std::ranges::sort(bags);
      if (bags.back() == 0) seen.insert("all empty");
      if (bags.front() == 0 && bags.back() > 0) seen.insert("some empty");
      if (bags.front() > 0 && bags.front() == bags.back()) seen.insert("all equal");
      if (bags.back() > 20 * bags.end()[-2] + 20) seen.insert("one giant");
    }
    if (c.calls.size() < 2) continue;
    const std::int64_t change = c.calls[1].params["rows"] - c.calls[0].params["rows"];
    seen.insert(c.calls[0] == c.calls[1] ? "repeat" : change > 0 ? "growing" : "shrinking");
  }
  CHECK(seen.size() == 8);
}

TEST_CASE("most cases take a configuration that the tuner offers, and some do not") {
  const Target target{"tuned", "toy", nullptr, [](Tuner& tuner) { tuner.offer({{"tile", 16}}); }};
  const Pace pace = Pace(false, 1e12).for_small_cases();
  Rng rng(5);
  int offered = 0;
  for (int i = 0; i < 400; ++i)
    offered += Generator(toy(), target, pace).fresh(rng).calls[0].params["tile"] == 16;
  CHECK((offered > 320 && offered < 395));
}

}  // namespace wavefuzz::testing
