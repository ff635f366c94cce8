// The part of the page that shows what a campaign reached, and what it did not.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/campaign/report_html.hpp"
#include "fuzz/campaign/screen.hpp"

namespace wavefuzz {
namespace {

std::string coverage_chart(const TargetProgress& t, double seconds) {
  if (t.history.empty()) return "";
  std::string points;
  double y = 94;
  for (const auto& [at, features] : t.history) {
    const double x = 240 * at / std::max(seconds, 0.001);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
    y = 94 - 90 * features / std::max<double>(t.features, 1);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
  }
  return fmt::format(
      R"(<figure><svg role="img" width="240" height="96"><polyline points="{}240,{:.1f}"/></svg>)"
      "<figcaption>Coverage over {}: {} features, the last after {}.</figcaption></figure>",
      points, y, duration_text(seconds), count_text(t.features),
      duration_text(t.history.back()[0]));
}

std::string edges_html(const Edges& edges) {
  if (edges.total() == 0) return "";
  std::string html = fmt::format("{} of {} edges taken ({}%)", edges.taken(), edges.total(),
                                 100 * edges.taken() / edges.total());
  for (const MissedLine& line : edges.missed()) {
    html += fmt::format("<div class=dim>{}:{}: {} of {} not taken</div>", escaped(line.file),
                        line.line, line.missed, line.edges);
  }
  return html;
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

}  // namespace

std::string target_html(const Summary& s, const std::string& name, const TargetProgress& t) {
  const Counts& c = t.counts;
  std::string html =
      fmt::format("<article><h3>{}{}</h3><div class=split><div><table>", escaped(name),
                  s.outcome.problems_of(name).empty() ? "" : tag("not checked", "bad"));
  html += row("Stopped", escaped(t.latest.stopped));
  html += row(
      "Cases",
      fmt::format(
          "{} passed, {} failed, {} partly checked, {} declined, {} skipped; {} past 2^31 elements",
          count_text(c.passed), count_text(c.failed), count_text(c.partial), count_text(c.declined),
          count_text(c.skipped), count_text(c.huge)));
  if (const Counts& latest = t.latest.counts; latest.cases() != c.cases())
    html += row("Latest run", fmt::format("{} of those passed", count_text(latest.passes())));
  html += row("Device code", edges_html(t.tested.edges));
  for (const auto& [cases, timing] : t.tested.timing)
    html += row(fmt::format("Time, {} cases", cases), timing_text(timing));
  for (const auto& [parameter, counts] : t.tested.options) {
    std::vector<std::pair<std::string, std::uint64_t>> options(counts.begin(), counts.end());
    std::ranges::sort(options, {}, [](const auto& option) {
      return std::pair(std::strtod(option.first.c_str(), nullptr), option.first);
    });
    std::string tags;
    for (const auto& [option, n] : options)
      tags += n > 0 ? tag(option) : tag(option + ": not reached", "missed");
    html += row(parameter, tags);
  }
  for (const int power : {16, 31, 32}) {
    std::vector<std::string> reached, missed;
    for (const auto& [measure, most] : t.tested.largest)
      (most >= std::ldexp(1, power) ? reached : missed).push_back(measure);
    std::string text = escaped(fmt::format("{}", fmt::join(reached, ", ")));
    if (!missed.empty())
      text += fmt::format("<div class=dim>Not reached: {}</div>",
                          escaped(fmt::format("{}", fmt::join(missed, ", "))));
    html += row(fmt::format("Reached 2^{}", power), text);
  }
  return html + "</table></div>" + coverage_chart(t, s.seconds) + "</div></article>\n";
}

}  // namespace wavefuzz
