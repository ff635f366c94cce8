// Where a bug ends, and whether a call does.
#include <cmath>

#include "fuzz/model/dtype.hpp"
#include "fuzz/shrink/endless.hpp"
#include "fuzz/shrink/survey.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

using OfRows = std::function<bool(std::int64_t)>;

Case with_rows(std::int64_t rows, std::int64_t columns = 1) {
  return toy_case(fmt::format(R"({{"rows": {}, "columns": {}, "bags": [0]}})", rows, columns));
}

std::int64_t rows_of(const Case& c) { return c.calls.back().params["rows"]; }

Evaluate failing_where(const OfRows& is_wrong) {
  return [=](const Case& c) {
    return is_wrong(rows_of(c)) ? failing({FailureKind::mismatch}) : passing();
  };
}

/// A call that needs `steps_of` steps, and shows no progress on the way.
bool is_endless(std::int64_t rows, const std::function<double(double)>& steps_of) {
  const auto run = [&](const Case& c, double limit) {
    const double steps = steps_of(static_cast<double>(rows_of(c)));
    return Cost{steps <= limit, std::min(steps, limit)};
  };
  return never_ends(halvings(with_rows(rows), 0), {2e7, 2e8, 2e7}, run);
}

}  // namespace

TEST_CASE("two stretches of failing sizes lie apart, and the first has a ceiling") {
  Rng rng(1);
  const Pace pace(false, 0x1p37);
  for (int i = 0; i < 40; ++i) {
    const std::int64_t first = rng.log_between(2, 5000), end = first + rng.log_between(1, first);
    const std::int64_t second = 3 * end + rng.log_between(1, 100000);
    const OfRows is_wrong = [=](auto rows) {
      return (rows >= first && rows < end) || rows >= second;
    };
    CAPTURE(first, end, second);
    CHECK(lie_apart(with_rows(first), with_rows(second), failing_where(is_wrong)));
    CHECK(lie_apart(with_rows(second), with_rows(first), failing_where(is_wrong)));

    const Survey found = survey(with_rows(first), with_rows(first - 1), FailureKind::mismatch, {},
                                pace, failing_where(is_wrong));
    CHECK(found.ceilings.at("rows") >= end);
    CHECK(found.ceilings.at("rows") < second);
    CHECK(std::ranges::none_of(found.passed, is_wrong, rows_of));
    CHECK(std::ranges::any_of(found.passed, [=](auto rows) { return rows > first; }, rows_of));
    CHECK(std::ranges::any_of(found.passed, [=](auto rows) { return rows < first; }, rows_of));
  }
}

TEST_CASE("a bug that comes back with every tile, or every power of two, is one bug") {
  Rng rng(2);
  for (int i = 0; i < 40; ++i) {
    const std::int64_t tile = rng.log_between(3, 512), later = rng.between(2, 9);
    CAPTURE(tile, later);
    const OfRows in_tail = [=](auto rows) { return rows > tile && rows % tile != 0; };
    CHECK_FALSE(
        lie_apart(with_rows(tile + 1), with_rows(later * tile + 1), failing_where(in_tail)));
    const OfRows on_tile = [=](auto rows) { return rows % tile == 0; };
    CHECK_FALSE(lie_apart(with_rows(tile), with_rows(later * tile), failing_where(on_tile)));
  }
  const OfRows is_uneven = [](std::uint64_t rows) { return !std::has_single_bit(rows); };
  CHECK_FALSE(lie_apart(with_rows(3), with_rows(5), failing_where(is_uneven)));
}

TEST_CASE("a failure that needs certain data is one bug, though it spares a size by chance") {
  const Case spared = with_rows(4);
  const Evaluate mostly = [&](const Case& c) {
    return c == spared ? passing() : failing({FailureKind::mismatch});
  };
  CHECK_FALSE(lie_apart(with_rows(3), with_rows(5), mostly));
  CHECK(lie_apart(with_rows(3), with_rows(5), failing_where([](auto rows) { return rows != 4; })));
}

TEST_CASE("two places on the curve of one product are one bug") {
  const Evaluate large = [](const Case& c) {
    return rows_of(c) * c.calls.back().params["columns"] >= 60000 ? failing({FailureKind::mismatch})
                                                                  : passing();
  };
  CHECK_FALSE(lie_apart(with_rows(1, 60000), with_rows(300, 200), large));
  CHECK(lie_apart(with_rows(1, 50000), with_rows(300, 200), large));
}

TEST_CASE("a call is endless if its cost leaps, and slow if it grows as a power") {
  Rng rng(3);
  for (int i = 0; i < 60; ++i) {
    const std::int64_t from = rng.log_between(1, 1 << 20), rows = rng.log_between(from, 1 << 24);
    CAPTURE(from, rows);
    CHECK(is_endless(rows,
                     [=](double n) { return n >= static_cast<double>(from) ? INFINITY : 10 * n; }));
    const auto power = static_cast<double>(rng.between(1, 3));
    CHECK_FALSE(is_endless(rows, [=](double n) { return 1000 * std::pow(n, power); }));
  }
}

TEST_CASE("on the clock too") {
  const auto is_slow = [](const std::function<double(double)>& seconds_of) {
    return is_merely_slow(halvings(with_rows(1 << 20), 0), 30, [&](const Case& c) {
      const double seconds = seconds_of(static_cast<double>(rows_of(c)));
      return seconds < 30 ? std::optional(seconds) : std::nullopt;
    });
  };
  CHECK(is_slow([](double n) { return 0.001 + n * 4e-5; }));
  CHECK(is_slow([](double n) { return 0.001 + n * n * 1e-8; }));
  CHECK_FALSE(is_slow([](double n) { return n > 70000 ? INFINITY : 0.001 + n * 1e-7; }));
  CHECK_FALSE(is_slow([](double n) { return n > 70000 ? INFINITY : 2; }));
}

}  // namespace wavefuzz::testing
