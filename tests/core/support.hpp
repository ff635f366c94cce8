// Operators for the engine's tests: a toy, and the bundled ones without their kernels.
#pragma once

#include <dlfcn.h>

#include "fuzz/base/files.hpp"
#include "fuzz/generate/generator.hpp"
#include "fuzz/model/case.hpp"
#include "tests/catch.hpp"

namespace wavefuzz::testing {

/// Gathers rows, and sums them over ragged bags.
inline const OperatorSpec& toy() {
  static const OperatorSpec spec = [] {
    OperatorSpec made{.name = "toy"};
    Operator op(made);
    op.size("rows", 1, 1 << 24).defaults_to(5);
    op.size("columns", 1, 1 << 18).defaults_to(4);
    op.size("bags", 0, 1000).list(1, 64).defaults_to({2, 1});
    op.one_of("dtype", {"fp32", "bf16", "int8"});
    op.one_of("tile", {1, 4, 16}).configuration();
    op.flag("scaled");
    op.rules([](Rules& r) { r.multiple_of("columns", r["tile"], "tiles are whole"); });
    op.tensors([](Tensors& t) {
      const Extent rows = t.repeating("rows"), columns = t.repeating("columns");
      t.input("x", t.dtype("dtype"), {rows, columns});
      t.output("y", t.dtype("dtype"), {std::ssize(t.list("bags")), columns});
    });
    op.reference([](const Arguments&) {});
    return made;
  }();
  return spec;
}

inline Case toy_case(std::string_view calls) {
  return case_from_json(
      parse_json(fmt::format(R"({{"format": 1, "operator": "toy", "calls": [{}]}})", calls)),
      toy());
}

inline std::vector<Target> bundled_operators() {
  for (const fs::path& driver : list_directory(DRIVERS_FOLDER)) {
    REQUIRE(dlopen(driver.c_str(), RTLD_LAZY) != nullptr);
  }
  std::vector<Target> targets = registered_targets();
  REQUIRE(targets.size() >= 10);
  for (Target& target : targets) target.tune = nullptr;
  return targets;
}

/// A chain of mutations from a fresh case, as libFuzzer would ask for them.
inline std::vector<Case> generated(const OperatorSpec& op, std::size_t count, bool large,
                                   std::uint64_t seed = 1) {
  const Pace any(false, 0x1p37), pace = large ? any : any.for_small_cases();
  const Generator generator(op, {}, pace);
  Rng rng(seed);
  std::vector<Case> cases{generator.fresh(rng)};
  while (cases.size() < count) {
    cases.push_back(rng.one_in(4) ? generator.cross(cases.back(), rng.pick(cases), rng)
                                  : generator.mutate(cases.back(), rng));
  }
  return cases;
}

}  // namespace wavefuzz::testing
