// The part of the page that shows what a campaign reached, and what it did not.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/report/report.hpp"

namespace wavefuzz {
namespace {

Json coverage_chart(const TargetProgress& t, double seconds) {
  if (t.history.empty()) return nullptr;
  std::string points;
  double y = 94;
  for (const auto& [at, features] : t.history) {
    const double x = 240 * at / std::max(seconds, 0.001);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
    y = 94 - 90 * features / std::max<double>(t.features, 1);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
  }
  return {{"points", fmt::format("{}240,{:.1f}", points, y)},
          {"caption",
           fmt::format("Coverage over {}: {} features, the last after {}.", duration_text(seconds),
                       count_text(t.features), duration_text(t.history.back()[0]))}};
}

std::string timing_text(const Timing& timing) {
  const double total = timing.total_seconds();
  if (total == 0) return "";
  std::vector<std::string> shares;
  for (const std::string_view activity : activity_names) {
    const auto spent = timing.seconds.find(std::string(activity));
    if (spent != timing.seconds.end())
      shares.push_back(fmt::format("{} {:.0f}%", activity, 100 * spent->second / total));
  }
  return fmt::format("{} checked in {}: {}", count_text(timing.checked), duration_text(total),
                     fmt::join(shares, ", "));
}

Json option_tags(const std::map<std::string, std::uint64_t>& counts) {
  std::vector<std::pair<std::string, std::uint64_t>> options(counts.begin(), counts.end());
  std::ranges::sort(options, {}, [](const auto& option) {
    return std::pair(std::strtod(option.first.c_str(), nullptr), option.first);
  });
  Json tags = Json::array();
  for (const auto& [option, n] : options)
    tags.push_back(
        {{"word", n > 0 ? option : option + ": not reached"}, {"style", n > 0 ? "" : "missed"}});
  return tags;
}

}  // namespace

Json tested_fields(const Summary& s, const std::string& name, const TargetProgress& t) {
  Json facts = Json::array();
  const auto fact = [&](const std::string& label, const std::string& text) -> Json& {
    return facts.emplace_back(Json{{"label", label}, {"text", text}});
  };
  const Counts& c = t.counts;
  if (!t.latest.stopped.empty()) fact("Stopped", t.latest.stopped);
  fact(
      "Cases",
      fmt::format(
          "{} passed, {} failed, {} partly checked, {} declined, {} skipped; {} past 2^31 elements",
          count_text(c.passed), count_text(c.failed), count_text(c.partial), count_text(c.declined),
          count_text(c.skipped), count_text(c.huge)));
  if (const Counts& latest = t.latest.counts; latest.cases() != c.cases())
    fact("Latest run", fmt::format("{} of those passed", count_text(latest.passes())));
  if (const Edges& edges = t.tested.edges; edges.total() > 0) {
    Json& row =
        fact("Device code", fmt::format("{} of {} edges taken ({}%)", edges.taken(), edges.total(),
                                        100 * edges.taken() / edges.total()));
    for (const MissedLine& line : edges.missed()) {
      row["details"].push_back(
          fmt::format("{}:{}: {} of {} not taken", line.file, line.line, line.missed, line.edges));
    }
  }
  for (const auto& [cases, timing] : t.tested.timing)
    fact(fmt::format("Time, {} cases", cases), timing_text(timing));
  for (const auto& [parameter, counts] : t.tested.options)
    fact(parameter, "")["tags"] = option_tags(counts);
  for (const int power : {16, 31, 32}) {
    std::vector<std::string> reached, missed;
    for (const auto& [measure, most] : t.tested.largest)
      (most >= std::ldexp(1, power) ? reached : missed).push_back(measure);
    Json& row =
        fact(fmt::format("Reached 2^{}", power), fmt::format("{}", fmt::join(reached, ", ")));
    if (!missed.empty())
      row["details"].push_back(fmt::format("Not reached: {}", fmt::join(missed, ", ")));
  }
  return {{"name", name},
          {"is_unchecked", !s.outcome.problems_of(name).empty()},
          {"facts", facts},
          {"chart", coverage_chart(t, s.seconds)}};
}

}  // namespace wavefuzz
