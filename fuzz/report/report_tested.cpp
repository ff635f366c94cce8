// The part of the page that shows what a campaign reached, and what it did not.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/report/report.hpp"
#include "fuzz/repro/issue.hpp"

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

Json missed_fields(const std::string& target, const Edges& edges) {
  std::map<std::string, std::map<unsigned, std::string>> files;
  for (const MissedLine& line : edges.missed())
    files[line.file][line.line] = fmt::format("{} of {} not taken", line.missed, line.edges);
  Json all = Json::array();
  for (const auto& [file, marked] : files) {
    all.emplace_back(source_fields(target, file, marked))
        .update({{"heading", fmt::format("{}: {} missed", without_folder(file, target),
                                         counted(marked.size(), "line"))},
                 {"unfolded", files.size() == 1 && marked.size() <= 5 ? "open" : ""}});
  }
  return all;
}

/// For each type, the worst error of its approximate outputs against their size.
Json error_charts(const Tested& tested) {
  Json charts = Json::array();
  for (const auto& [dtype, by_size] : tested.worst_error) {
    if (by_size.empty()) continue;
    double worst = 0, last = 1;
    for (const auto& [power, error] : by_size) {
      worst = std::max(worst, error);
      last = std::max(last, std::strtod(power.c_str(), nullptr));
    }
    const double top = std::max(worst, 1.0);
    Json dots = Json::array();
    for (const auto& [power, error] : by_size) {
      dots.push_back(
          {{"x", fmt::format("{:.1f}", 8 + 224 * std::strtod(power.c_str(), nullptr) / last)},
           {"y", fmt::format("{:.1f}", 78 - 70 * error / top)}});
    }
    charts.push_back({{"dots", dots},
                      {"limit", fmt::format("{:.1f}", 78 - 70 / top)},
                      {"most", fmt::format("2^{} elements", last)},
                      {"caption", fmt::format("Worst error in {}, by size: at most {:.2g} of its "
                                              "budget, which is the dashed line.",
                                              dtype, worst)}});
  }
  return charts;
}

}  // namespace

Json source_fields(const std::string& target, const fs::path& file,
                   const std::map<unsigned, std::string>& marked) {
  constexpr unsigned around = 2;
  const std::vector<std::string> source = source_lines(target, file);
  Json lines = Json::array();
  unsigned done = 0;
  for (const auto& entry : marked) {
    const unsigned first = std::max(entry.first, around + 1) - around;
    if (done > 0 && first > done + 1 && !source.empty()) lines.push_back({{"line", "    …"}});
    for (unsigned n = std::max(first, done + 1); n <= entry.first + around; done = n++) {
      const auto mark = marked.find(n);
      if (n > source.size() && mark == marked.end()) continue;
      lines.push_back(
          {{"line", fmt::format("{:>5}  {}", n, n > source.size() ? "" : source[n - 1])},
           {"marked", mark != marked.end()},
           {"remark", mark != marked.end() ? mark->second : ""}});
    }
  }
  return {{"lines", lines}};
}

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
    fact("Device code", fmt::format("{} of {} edges taken ({}%)", edges.taken(), edges.total(),
                                    100 * edges.taken() / edges.total()));
  }
  if (t.tested.compared + t.tested.ill_posed > 0) {
    fact("Bounded elements",
         fmt::format("{} compared, and {} too ill-posed to compare", count_text(t.tested.compared),
                     count_text(t.tested.ill_posed)));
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
  return {{"name", short_name(s, name)},
          {"is_unchecked", !s.outcome.problems_of(name).empty()},
          {"facts", facts},
          {"missed", missed_fields(name, t.tested.edges)},
          {"errors", error_charts(t.tested)},
          {"chart", coverage_chart(t, s.seconds)}};
}

}  // namespace wavefuzz
