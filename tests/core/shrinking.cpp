#include <algorithm>
#include <set>

#include "fuzz/data/prepare.hpp"
#include "fuzz/shrink/cause.hpp"
#include "fuzz/shrink/search.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

using Bug = std::function<bool(const Case&)>;

Bug in_any_call(const std::function<bool(const Params&)>& triggers) {
  return [=](const Case& c) { return std::ranges::any_of(c.calls, triggers, &CaseCall::params); };
}

Evaluate as_target(const Bug& bug) {
  return [=](const Case& c) {
    REQUIRE(case_from_json(to_json(c), toy()) == c);
    return bug(c) ? failing({.kind = FailureKind::mismatch, .call = c.calls.size() - 1})
                  : passing();
  };
}

/// Ten different failures must all end at `expected`. Returns the last result.
Shrunk converge(const Bug& bug, const Case& expected) {
  std::vector<Shrunk> results;
  int evaluations = 0;
  for (std::uint64_t seed = 1; results.size() < 10; ++seed) {
    const std::vector<Case> cases = generated(toy(), 200, true, seed);
    const auto start = std::ranges::find_if(cases, bug);
    if (start == cases.end()) continue;
    results.push_back(shrink(*start, as_target(bug)(*start), as_target(bug), 1000));
    INFO(dump(to_json(*start)));
    CHECK(dump(to_json(results.back().sized)) == dump(to_json(expected)));
    evaluations += results.back().evaluations;
  }
  CHECK(evaluations <= 10 * 150);
  return results.back();
}

}  // namespace

TEST_CASE("a wrapping product shrinks to one end of its curve, and the boundary is named") {
  const Bug wraps = in_any_call(
      [](const Params& p) { return (p["rows"] - 1) * p["columns"] >= std::int64_t{1} << 31; });
  const Shrunk shrunk =
      converge(wraps, toy_case(R"({"rows": 8193, "columns": 262144, "bags": [0]})"));
  CHECK(shrunk.nearest_passing.value().calls[0].params["rows"] == 8192);
  CHECK(shrunk.crossings.at(0).text == "last row offset in x (rows × columns) reaches 2^31");
}

TEST_CASE("a huge failure keeps near its operator's example") {
  OperatorSpec op = toy();
  op.examples = {R"({"rows": 8, "columns": 64})"};
  const Evaluate evaluate = [](const Case& c) {
    const Params& p = c.calls.back().params;
    return p["rows"] * p["columns"] > 1LL << 31 ? failing({FailureKind::fault}) : passing();
  };
  Case start = toy_case(R"({"rows": 20000, "columns": 200000})");
  start.calls[0].params.op = &op;
  const Params end = shrink(start, evaluate(start), evaluate, 1000).minimized.calls[0].params;
  CHECK(std::pair(end["rows"], end["columns"]) == std::pair(1048577L, 2048L));
}

TEST_CASE("unequal neighbours shrink to one pair, and keep only the option that they need") {
  const Bug ragged = in_any_call([](const Params& p) {
    const auto differ = [](auto a, auto b) { return a != b && std::max(a, b) > 4; };
    return p["scaled"] != 0 &&
           std::ranges::adjacent_find(p.list("bags"), differ) != p.list("bags").end();
  });
  const Cause cause = cause_of(
      converge(ragged, toy_case(R"({"rows": 1, "columns": 1, "bags": [0, 5], "scaled": true})")));
  CHECK(cause.options == Json{{"scaled", true}});
  CHECK(cause.explains(toy_case(R"({"scaled": true, "dtype": "bf16"})"), {FailureKind::mismatch}));
  CHECK_FALSE(cause.explains(toy_case(R"({"scaled": false})"), {FailureKind::mismatch}));
  CHECK_FALSE(cause.explains(toy_case(R"({"scaled": true})"), {FailureKind::fault}));
}

TEST_CASE("a bug in the tail of a tile is not mistaken for one at a power of two") {
  const Bug tail =
      in_any_call([](const Params& p) { return p["rows"] >= 300 && p["rows"] % 256 != 0; });
  const Case least = toy_case(R"({"rows": 300, "columns": 1, "bags": [0]})");
  CHECK(converge(tail, least).crossings.empty());
  const Case start = toy_case(R"({"rows": 4097})");
  CHECK(shrink(start, as_target(tail)(start), as_target(tail), 1000).sized == least);
}

TEST_CASE("of two sizes that each set a bug off, the same one is always kept") {
  const Bug either = in_any_call([](const Params& p) { return p["rows"] > 3 || p["columns"] > 9; });
  converge(either, toy_case(R"({"rows": 1, "columns": 10, "bags": [0]})"));
}

TEST_CASE("a stale bound shrinks to two calls") {
  const Bug stale = [](const Case& c) {
    const Params &first = c.calls.front().params, &last = c.calls.back().params;
    return first.word("dtype") == last.word("dtype") && last["rows"] > first["rows"];
  };
  converge(
      stale,
      toy_case(
          R"({"rows": 1, "columns": 1, "bags": [0]}, {"rows": 2, "columns": 1, "bags": [0]})"));
}

TEST_CASE("a failure that needs a value ends with that value listed among zeros") {
  const Bug needs_negative = [](const Case& c) {
    const Bytes x = prepare(c, 1e12).back().tensors[0].before->folded;
    return x.size() >= 16 && c.calls.back().params.word("dtype") == "fp32" && x[15] == 0xff;
  };
  const Case start =
      toy_case(R"({"rows": 2, "columns": 3, "values": {"x": [1, 2, 3, "0xff800000", 5, 6]}})");
  const Shrunk shrunk =
      shrink(start, as_target(needs_negative)(start), as_target(needs_negative), 1000);
  CHECK(shrunk.minimized.calls[0].values.at("x") ==
        Listing{Listing::Rest::zeros, {{3, 1, 0xff800000}}});
}

TEST_CASE("a value that any large draw holds somewhere is still isolated") {
  const Bug has_rare_value = [](const Case& c) {
    const Bytes x = prepare(c, 1e12).back().tensors[0].before->folded;
    if (c.calls.back().params.word("dtype") != "fp32") return false;
    for (std::size_t i = 0; i < x.size(); i += 4) {
      if (x[i] == 0x55 ||
          (c.recipe == Recipe::integers && c.calls.back().values.empty() && c.seed > max_calls))
        return true;
    }
    return false;
  };
  const Case start = toy_case(R"({"rows": 40, "columns": 30})");
  REQUIRE(has_rare_value(start));
  const Shrunk shrunk =
      shrink(start, as_target(has_rare_value)(start), as_target(has_rare_value), 1000);
  const Params& end = shrunk.sized.calls[0].params;
  CHECK(end["rows"] * end["columns"] == 1);
}

TEST_CASE("the kind of failure is kept, and a sampled pass is never the nearest passing case") {
  const Evaluate evaluate = [](const Case& c) {
    const std::int64_t rows = c.calls[0].params["rows"];
    if (rows >= 1000) return failing({FailureKind::fault});
    return rows < 500 ? failing({FailureKind::mismatch}) : Verdict{.status = Status::partial};
  };
  const Case start = toy_case(R"({"rows": 77777})");
  const Shrunk shrunk = shrink(start, evaluate(start), evaluate, 1000);
  CHECK(shrunk.minimized.calls[0].params["rows"] == 1000);
  CHECK_FALSE(shrunk.nearest_passing);
}

TEST_CASE("a call with nothing left to compute is not the nearest passing case") {
  OperatorSpec spec = toy();
  spec.parameters[spec.index_of("rows")].min = 0;
  spec.tensors = [](Tensors& t) { t.output("y", DType::fp32, {t["rows"], t["columns"]}); };
  const Evaluate evaluate = [](const Case& c) {
    const Params& p = c.calls[0].params;
    return p["rows"] > 0 && p["columns"] > 2 ? failing({FailureKind::mismatch}) : passing();
  };
  const Case start{.calls = {{Params(spec)}}};
  const Case passing = shrink(start, evaluate(start), evaluate, 1000).nearest_passing.value();
  CHECK(passing.calls[0].params["rows"] == 1);
  CHECK(passing.calls[0].params["columns"] == 2);
}

TEST_CASE(
    "whatever the verdicts, the result failed, is no less simple, and was found within the limit") {
  for (const Case& start : generated(toy(), 60, false)) {
    std::set<std::string> tried;
    const Bug erratic = [&](const Case& c) {
      return c == start || hash_text(dump(to_json(c))) % 3 == 0;
    };
    const auto evaluate = [&](const Case& c) {
      REQUIRE(tried.insert(dump(to_json(c))).second);
      return as_target(erratic)(c);
    };
    const Shrunk shrunk = shrink(start, as_target(erratic)(start), evaluate, 40);
    REQUIRE(erratic(shrunk.minimized));
    REQUIRE_FALSE(simpler(start, shrunk.minimized));
    REQUIRE(tried.size() <= 40);
    if (shrunk.nearest_passing) REQUIRE_FALSE(erratic(*shrunk.nearest_passing));
  }
}

}  // namespace wavefuzz::testing
