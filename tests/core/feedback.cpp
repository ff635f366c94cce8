#include <array>

#include "fuzz/generate/frontier.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {

TEST_CASE("edges add up over turns, and start again when the code changes") {
  std::array<std::uint8_t, 3> counters{1, 0, 0};
  const auto turn = [&](unsigned last_line) {
    EdgeRecorder recorder({{"a.hip", 4, counters.data(), false},
                           {"a.hip", 4, &counters[1], false},
                           {"a.hip", last_line, &counters[2], false}});
    recorder.record();
    counters = {};
    recorder.record();
    return Json(recorder.edges()).get<Edges>();
  };
  Edges sum = turn(9);
  counters[1] = 1;
  sum += turn(9);
  sum += Edges{};
  CHECK(dump(edges_report(sum)) ==
        R"({"total":3,"taken":2,"missed":[{"file":"a.hip","line":9,"missed":1,"edges":1}]})");
  sum += turn(10);
  CHECK(sum.taken() == 0);
  CHECK(edges_report({}).is_null());
}

TEST_CASE("a rare edge gets its share of large cases, and they are huge") {
  std::array<std::uint8_t, 2> counters{};
  Frontier frontier({{"a.hip", 1, counters.data(), false}, {"a.hip", 2, &counters[1], false}});
  const Pace pace(true, 1e12);
  const Generator generator(toy(), {"toy", "toy", nullptr, nullptr}, pace);
  Case c{.calls = {{Params(toy())}}};
  Rng rng(1);
  int rare = 0, huge = 0;
  for (int round = 0; round < 100; ++round) {
    for (c.seed = 0; c.seed < 20; ++c.seed) {
      counters = {c.seed != 7, c.seed == 7};
      frontier.consider(c, Plan(c.calls[0].params, c.seed));
    }
    const Growth growth = frontier.take().value_or(Growth{});
    rare += growth.c.seed == 7;
    const std::optional<Case> grown = generator.grow(growth, rng);
    if (!grown) continue;
    ++huge;
    REQUIRE(Measure{Measure::bytes, growth.tensor}.of(declare(grown->calls[0].params, 1)) >=
            0x1p31);
  }
  CHECK((rare > 40 && rare < 60 && huge > 20));
  CHECK(!frontier.take());
}

TEST_CASE("the emulator gives up on long tables while they are skipped") {
  REQUIRE(!bundled_operators().empty());
  const OperatorSpec& op = *find_operator("moe_permute");
  Params params(op);
  params.values[0] = {1 << 22};
  const Plan plan(params, 1);
  Pace pace(true, 1e12);
  CHECK(pace.affords(plan));
  for (int i = 0; i < 20; ++i) pace.learn(plan, true);
  CHECK((!pace.affords(plan) && pace.affords(plan, true)));
  for (int i = 0; i < 2; ++i) pace.learn(plan, false);
  CHECK(pace.affords(plan));
}

}  // namespace wavefuzz::testing
