#include <algorithm>
#include <numeric>

#include "support.hpp"

namespace {

hipemu::Settings reversed(std::uint64_t seed = 0) { return {.seed = seed, .reversed = true}; }

}  // namespace

TEST_CASE("reversal puts later workgroups first, among those that the device holds together") {
  const Kernels kernels("control");
  const Buffer<unsigned> words(701);
  // With all of the shared memory, 304 fit.
  const auto overwritten = [&](const hipemu::Settings& settings) {
    CHECK(kernels.run(settings, "spill", {700, 64, 65536}, words.data()).extent ==
          hipemu::Extent::whole);
    std::vector<unsigned> groups;
    for (unsigned group = 0; group < 700; ++group) {
      if (words[group] == group - 1) groups.push_back(group);
    }
    return groups;
  };
  std::vector<unsigned> expected(699);
  std::iota(expected.begin(), expected.end(), 1);
  std::erase_if(expected, [](unsigned group) { return group % 304 == 0; });
  CHECK(overwritten({}).empty());
  CHECK(overwritten(reversed()) == expected);
}

TEST_CASE("a reversed launch runs each workgroup once, whatever its budget") {
  const Kernels kernels("control");
  const unsigned groups = GENERATE(1, 64, 65, 10'000);
  hipemu::Settings settings = reversed(groups);
  settings.budget = {.whole = 1, .sample = 1};

  const Buffer<char> visited(groups);
  CHECK(kernels.run(settings, "visit", {groups}, visited.data()).extent == hipemu::Extent::whole);
  CHECK(std::ranges::count(visited, 1) == groups);

  const Buffer<unsigned> count(1), arrivals(groups);
  kernels.run(settings, "arrive", {groups}, count.data(), arrivals.data());
  CHECK(arrivals[0] + 4 >= std::min(groups, 64U));
  std::vector<unsigned> all(groups);
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(arrivals);
  CHECK(arrivals.values() == all);
}

TEST_CASE("reversal lets every wait end that ends on the hardware, and no other") {
  const Kernels kernels("control");
  const Buffer<unsigned> flag(1), polls(1);
  hipemu::Settings settings = reversed(GENERATE(0, 1, 2));
  const auto complaint = [&](const char* kernel, unsigned groups, auto... more) {
    const auto outcome = kernels.run(settings, kernel, {groups, 64, 65536}, flag.data(), more...);
    CHECK(outcome.extent == hipemu::Extent::whole);
    return Kernels::complaint(outcome);
  };
  SECTION("for the last that fits") { CHECK(complaint("wait_for_last", 304) == "none"); }
  SECTION("for one that does not") {
    CHECK_THAT(complaint("wait_for_last", 305), ContainsSubstring("304 of 305 workgroups"));
  }
  SECTION("for the one before, in a tenth of the steps that make a hang") {
    settings.budget.unsampled = settings.budget.workgroup = 20'000'000;
    SECTION("with volatile polls") {
      unsigned* const counted = GENERATE(false, true) ? polls.data() : nullptr;
      CHECK(complaint("take_turns", 3000, counted, false) == "none");
    }
    SECTION("with fences") { CHECK(complaint("take_fenced_turns", 3000, false) == "none"); }
    SECTION("with nothing that shows a wait") {
      CHECK(complaint("take_bare_turns", 3000) == "none");
    }
    CHECK(flag[0] == 3000);
  }
}
