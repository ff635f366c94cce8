// Conditions: learning them, and trying to refute them.
#include "fuzz/model/random_params.hpp"
#include "fuzz/shrink/survey.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

using IsBad = std::function<bool(const Params&)>;

/// What triage would say of a target that fails on `call`, and wherever `is_bad`.
Condition condition_of(std::string_view call, const IsBad& is_bad) {
  const Evaluate evaluate = [&](const Case& c) {
    return is_bad(c.calls.back().params) ? failing({FailureKind::mismatch}) : passing();
  };
  const Pace pace(false, 0x1p37);
  const Case start = toy_case(call);
  const Shrunk shrunk = shrink(start, evaluate(start), evaluate, 2000);
  const Survey found =
      survey(shrunk.sized, shrunk.nearest_passing, FailureKind::mismatch, {}, pace, evaluate);
  return explain(shrunk.sized, {FailureKind::mismatch}, "", found.samples, pace, evaluate, true)
      .condition;
}

}  // namespace

TEST_CASE("a condition is learnt from calls on both sides of it") {
  const auto learnt = [](const std::function<bool(const Params&)>& is_bad) {
    std::vector<Params> bad, good;
    Rng rng(1);
    for (int i = 0; i < 600; ++i) {
      Params params(toy());
      for (std::size_t p = 0; p < params.values.size(); ++p) redraw(params, p, rng);
      (is_bad(params) ? bad : good).push_back(params);
    }
    const Condition condition = learn_condition(bad, good);
    CHECK(condition.is_exact);
    return condition.text(toy());
  };
  CHECK(learnt([](const Params& p) { return p["columns"] > 65536; }) == "columns is over 65,536");
  CHECK(learnt([](const Params& p) { return (p["rows"] & (p["rows"] - 1)) != 0; }) ==
        "rows is not a power of two");
  CHECK(learnt([](const Params& p) { return p["rows"] % 64 != 0 && p.word("dtype") == "bf16"; }) ==
        "dtype is bf16 and rows is not a multiple of 64");
  CHECK(learnt([](const Params& p) { return p["rows"] * p["columns"] % 16 != 0; }) ==
        "rows × columns is not a multiple of 16");
  CHECK(learnt([](const Params& p) { return p["rows"] % 7 != 0; }) ==
        "rows is not a multiple of 7");
  CHECK(learnt([](const Params& p) { return p["rows"] * p["columns"] > 65536; }) ==
        "rows × columns is over 65,536");
  CHECK(learnt([](const Params& p) { return std::ranges::count(p.list("bags"), 0) > 0; }) ==
        "an item of bags is 0");
}

TEST_CASE("a huge failure that was not minimized is still put down to its offset") {
  const Evaluate evaluate = [](const Case& c) {
    const Params& p = c.calls.back().params;
    return (p["rows"] - 1) * p["columns"] >= 1LL << 31 ? failing({FailureKind::fault}) : passing();
  };
  Samples samples;
  samples.add(toy_case(R"({"rows": 2, "columns": 2})"),
              failing({FailureKind::fault}));  // Another bug.
  const Evaluate little_time = [&, left = 2](const Case& c) mutable {
    return left-- > 0 ? evaluate(c) : Verdict{};
  };
  CHECK(explain(toy_case(R"({"rows": 16596, "columns": 131072})"), {FailureKind::fault}, "",
                samples, Pace(false, 0x1p37), little_time, true)
            .text == "last row offset in x (rows × columns) reaches 2^31");
}

TEST_CASE("one of many configurations is blamed only if it alone changes a verdict") {
  OperatorSpec spec{.name = "tuned"};
  Operator op(spec);
  op.size("rows", 1, 64);
  op.one_of("config", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}).configuration();
  const auto call = [&](std::int64_t rows, std::int64_t config) {
    Params params(spec);
    params.values = {{rows}, {config}};
    return params;
  };
  const std::vector bad{call(2, 0), call(9, 3), call(32, 7)};
  std::vector good{call(3, 1), call(10, 2), call(16, 5)};
  CHECK(!learn_condition(bad, good).text(spec).starts_with("config"));
  good.push_back(call(9, 4));
  CHECK(learn_condition(bad, good).text(spec) == "config is 0 or 3 or 7");
}

TEST_CASE("minimizing does not trade a size that folds for a far dearer budget") {
  OperatorSpec spec{.name = "tall"};
  Operator op(spec);
  op.size("rows", 1, 1 << 24).defaults_to(5);
  op.size("columns", 1, 1 << 20).defaults_to(4);
  op.example(R"({"rows": 8, "columns": 64})");  // Minimizing first moves towards its columns.
  op.tensors([](Tensors& t) {
    const Extent columns = t.repeating("columns");
    t.input("x", DType::fp32, {t["rows"], columns});
    t.output("y", DType::fp32, {columns}).approximate();
  });
  op.reference([](const Arguments&) {});
  Case start{1, Recipe::ordinary, {{Params(spec)}}};
  start.calls[0].params.values = {{1 << 14}, {1 << 18}};
  double dearest = 0;
  const Evaluate evaluate = [&](const Case& c) {
    const Params& p = c.calls[0].params;
    dearest = std::max(dearest, Plan(p, 0).folded_elements);
    return p["rows"] * p["columns"] >= 1LL << 31 ? failing({FailureKind::fault}) : passing();
  };
  const Params least = shrink(start, evaluate(start), evaluate, 2000).sized.calls[0].params;
  CHECK(least["rows"] * least["columns"] < (1LL << 31) + (1 << 20));
  CHECK(dearest <= 1 << 22);
}

TEST_CASE("a tile of any size is named") {
  for (const std::int64_t tile : {3, 6, 7, 16, 48}) {
    const Condition condition =
        condition_of(R"({"rows": 1003})", [=](const Params& p) { return p["rows"] % tile != 0; });
    CHECK(condition.is_exact);
    CHECK(condition.text(toy()) == fmt::format("rows is not a multiple of {}", tile));
  }
}

TEST_CASE("where no condition describes a failure, an exact one holds only of calls that fail") {
  for (std::int64_t modulus = 5; modulus < 14; ++modulus) {
    const IsBad is_bad = [=](const Params& p) { return p["rows"] % modulus == 3; };
    const Condition condition = condition_of(R"({"rows": 3})", is_bad);
    CAPTURE(modulus, condition.text(toy()));
    for (int rows = 1; rows < 100 && condition.is_exact; ++rows) {
      const Params call = toy_case(fmt::format(R"({{"rows": {}}})", rows)).calls[0].params;
      REQUIRE((!condition.holds(call) || is_bad(call)));
    }
  }
}

TEST_CASE("2^32 bytes are told from 2^31 elements") {
  const Case start = toy_case(R"({"rows": 9000000, "columns": 256, "dtype": "bf16"})");
  for (const Measure::Kind kind : {Measure::elements, Measure::bytes}) {
    const Evaluate evaluate = [=](const Case& c) {
      const Tensors tensors = declare(c.calls[0].params, 0);
      if (Measure{Measure::bytes, "x"}.of(tensors) > 5e9) return Verdict{};
      const bool wraps =
          Measure{kind, "x"}.of(tensors) >= (kind == Measure::bytes ? 0x1p32 : 0x1p31);
      return wraps && tensors.word("dtype") != "int8" ? failing({FailureKind::fault}) : passing();
    };
    const Shrunk shrunk = shrink(start, evaluate(start), evaluate, 2000);
    CHECK((shrunk.crossings.at(0).measure.kind == Measure::bytes) == (kind == Measure::bytes));
  }
}

}  // namespace wavefuzz::testing
