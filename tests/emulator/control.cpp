#include <algorithm>
#include <cstring>
#include <set>

#include "support.hpp"

using hipemu::Extent;

namespace {

/// Eight-byte words that hold their own index, filled on first touch.
class Counting : public Buffer<std::uint64_t> {
 public:
  explicit Counting(std::size_t words) : Buffer(words) {
    hipemu::declare_buffer(data(), size_bytes(), "counting",
                           [this](size_t offset, size_t bytes, void* to) {
                             filled += bytes;
                             for (std::size_t i = 0; i < bytes / 8; ++i)
                               static_cast<std::uint64_t*>(to)[i] = offset / 8 + i;
                           });
  }
  std::size_t filled = 0;
};

std::uint64_t read_word(const Kernels& kernels, const std::uint64_t* in, std::uint64_t at) {
  const Buffer<std::uint64_t> out(1);
  kernels.run_clean("copy_one", {}, in, at, out.data());
  return out[0];
}

hipemu::Settings with_budget(hipemu::Budget budget, std::vector<double> focus = {}) {
  return {budget, std::move(focus), 0, false};
}

}  // namespace

TEST_CASE("a lazy buffer is filled only where it is touched") {
  const Kernels kernels("control");
  const Counting in(std::size_t{1} << 33);
  const std::uint64_t far = 5'000'000'000;
  CHECK(read_word(kernels, in.data(), far) == far);
  CHECK(in.filled == 4096);

  SECTION("by a kernel or a copy") {
    std::array<std::uint64_t, 2> words{};
    REQUIRE(hipMemcpy(words.data(), &in[511], 16, hipMemcpyDeviceToHost) == hipSuccess);
    CHECK(words == std::array<std::uint64_t, 2>{511, 512});
    const auto ranges = hipemu::filled_ranges(in.data());
    REQUIRE(ranges.size() == 2);
    CHECK((ranges[0].offset == 0 && ranges[0].bytes == 8192));
    CHECK((ranges[1].offset == 8 * far && ranges[1].bytes == 4096));
  }
  SECTION("and not by a huge memset") {
    REQUIRE(hipMemset(&in[3], 0xFF, in.size_bytes() - 24) == hipSuccess);
    CHECK(in.filled == 4096);
    CHECK(read_word(kernels, in.data(), 2) == 2);
    for (const std::uint64_t at : {std::uint64_t{3}, far, in.size() - 1}) {
      CHECK(read_word(kernels, in.data(), at) == ~std::uint64_t{0});
    }
  }
  SECTION("and gives its pages back when forgotten") {
    hipemu::forget_buffer(in.data());
    CHECK(in[far] == 0);
  }
}

TEST_CASE("a declared buffer hides the rest of its allocation until it is forgotten") {
  const Kernels kernels("control");
  const Buffer<std::uint64_t> in(100), out(1);
  hipemu::forget_buffer(in.data());
  hipemu::declare_buffer(&in[10], 80, "middle");
  const auto reaches = [&](std::uint64_t at) {
    return !kernels.run({}, "copy_one", {}, in.data(), at, out.data()).diagnostic;
  };
  CHECK((!reaches(9) && reaches(10) && reaches(19) && !reaches(20)));
  hipemu::forget_buffer(&in[10]);
  CHECK((reaches(9) && reaches(20)));
}

TEST_CASE("a launch over budget is sampled at its ends, its focus, and at random") {
  const Kernels kernels("control");
  const auto sample = [&](hipemu::Budget budget, Extent extent) {
    const Buffer<char> visited(100'000);
    CHECK(kernels.run(with_budget(budget, {0.3}), "visit", {{1000, 100}}, visited.data()).extent ==
          extent);
    std::set<std::size_t> groups;
    for (std::size_t i = 0; i < visited.size(); ++i) {
      if (visited[i]) groups.insert(i);
    }
    return groups;
  };
  const auto few = sample({.whole = 1000, .sample = 1000}, Extent::sampled);
  const auto more = sample({.whole = 2000, .sample = 5000}, Extent::sampled);
  for (const std::size_t group : {0, 300, 29'999, 30'000, 99'300, 99'999})
    CHECK(few.contains(group));
  CHECK(few.size() < more.size());
  CHECK(more.size() < 5000);
  CHECK(std::ranges::includes(more, few));
  const auto cut = sample({.whole = 1000, .sample = 1000, .unsampled = 1}, Extent::sampled);
  CHECK((cut.contains(0) && cut.contains(99'999) && !cut.contains(30'000)));
  CHECK(std::ranges::includes(few, cut));
  const auto brief = sample({.whole = 1000, .sample = 1, .planned = 1}, Extent::sampled);
  for (const std::size_t group : {0, 99'997, 99'998, 99'999}) CHECK(brief.contains(group));
  CHECK_FALSE(brief.contains(30'000));
  CHECK(std::ranges::includes(few, brief));
  CHECK(sample({.whole = 10'000'000, .sample = 1}, Extent::whole).size() == 100'000);
}

TEST_CASE("a sampled launch says exactly which bytes it wrote") {
  const Kernels kernels("control");
  const Buffer<char> visited(100'000);
  hipemu::begin_run(with_budget({.whole = 1000, .sample = 20'000}, {0.5}));
  CHECK(kernels.launch("visit", {50}, &visited[7000]) == hipSuccess);
  CHECK(hipMemset(visited.data(), 2, visited.size()) == hipSuccess);
  CHECK(kernels.launch("visit", {100'000}, visited.data()) == hipSuccess);
  REQUIRE(hipemu::end_run().extent == Extent::sampled);

  std::vector<char> expected(visited.size(), 2);
  std::size_t earliest = 0;
  bool merged = true;
  for (const auto [offset, bytes] : hipemu::sampled_writes(visited.data())) {
    merged &= offset >= earliest;
    earliest = offset + bytes + 1;
    std::fill_n(&expected[offset], bytes, 1);
  }
  CHECK(merged);
  CHECK(earliest == visited.size() + 1);
  CHECK((visited.values() == expected));
}

TEST_CASE("what may not be sampled is abandoned") {
  const Kernels kernels("control");
  const Buffer<unsigned> words(100'000), count(1);
  SECTION("a launch that another follows") {
    hipemu::begin_run(with_budget({.whole = 1000, .sample = 1000}));
    CHECK(kernels.launch("visit", {100'000}, words.data()) == hipSuccess);
    CHECK(kernels.launch("arrive", {}, count.data(), words.data()) == hipSuccess);
    CHECK(hipemu::end_run().extent == Extent::abandoned);
    CHECK(count[0] == 0);
  }
  SECTION("a launch with atomics") {
    const auto extent = [&](hipemu::Budget budget) {
      count[0] = 0;
      return kernels.run(with_budget(budget), "arrive", {10'000}, count.data(), words.data())
          .extent;
    };
    CHECK(extent({.whole = 10, .sample = 10}) == Extent::whole);
    CHECK(extent({.unsampled = 1000}) == Extent::abandoned);
  }
  SECTION("a workgroup that never ends") {
    const auto outcome =
        kernels.run(with_budget({.workgroup = 10'000}), "spin", {}, count.data(), 2U);
    CHECK(outcome.extent == Extent::abandoned);
    CHECK((outcome.steps >= 10'000 && outcome.steps < 13'000));
  }
}

TEST_CASE("launches after a diagnostic do not run") {
  const Kernels kernels("control");
  const Buffer<char> small(1), large(2);
  hipemu::begin_run({});
  CHECK(kernels.launch("visit", {2}, small.data()) == hipSuccess);
  CHECK(kernels.launch("visit", {2}, large.data()) == hipSuccess);
  CHECK(hipemu::end_run().diagnostic);
  CHECK(large[0] == 0);
}

TEST_CASE("the interleaving varies with the seed, and replays") {
  const Kernels kernels("control");
  const auto order = [&](std::uint64_t seed, bool checked) {
    const Buffer<unsigned> count(1), arrivals(64);
    kernels.run({{}, {}, seed, checked}, "arrive", {16, 256}, count.data(), arrivals.data());
    return arrivals.values();
  };
  std::set<std::vector<unsigned>> orders;
  bool groups_overlap = false;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto arrivals = order(seed, false);
    CHECK(order(seed, true) == arrivals);
    orders.insert(arrivals);
    groups_overlap |= !std::ranges::is_sorted(arrivals, {}, [](unsigned wave) { return wave / 4; });
  }
  CHECK(orders.size() == 10);
  CHECK(groups_overlap);
}

TEST_CASE("workgroups can wait for one that fits on the device, and for no other") {
  const Kernels kernels("control");
  const Buffer<unsigned> flag(1), polls(1);
  // A workgroup with all of the shared memory has a compute unit to itself.
  SECTION("304 fit") { kernels.run_clean("wait_for_last", {304, 64, 65536}, flag.data()); }
  SECTION("305 do not") {
    const auto outcome = kernels.run({}, "wait_for_last", {305, 64, 65536}, flag.data());
    CHECK_THAT(Kernels::complaint(outcome), ContainsSubstring("304 of 305 workgroups"));
  }
  SECTION("even if they count their polls") {
    const auto outcome = kernels.run(with_budget({.unsampled = 20'000'000}), "take_turns", {20},
                                     flag.data(), polls.data(), true);
    CHECK(outcome.extent == Extent::whole);
    CHECK(flag[0] == 20);
  }
  SECTION("or poll with a plain load and a fence") {
    kernels.run(with_budget({.workgroup = 20'000'000}), "take_fenced_turns", {20}, flag.data(),
                true);
    CHECK(flag[0] == 20);
  }
  SECTION("a bounded wait is no deadlock") {
    kernels.run_clean("wait_a_while", {}, flag.data(), polls.data());
    CHECK(polls[0] == 10000);
  }
}

TEST_CASE("coverage names the lines that ran") {
  const Kernels kernels("control");
  const Buffer<int> out(2);
  const auto count = [&](const char* mark) {
    for (const hipemu::CoverageEdge& edge : hipemu::coverage_edges()) {
      if (edge.file == "kernels/control.hip" && edge.line == kernels.line(mark))
        return +*edge.counter;
    }
    return -1;
  };
  kernels.run_clean("choose", {9}, out.data(), 0);
  CHECK((count("first choice") == 1 && count("second choice") == 0));
  kernels.run_clean("choose", {}, out.data(), 1);
  CHECK(count("second choice") == 1);
}
