// The fields of page.mustache.
#include <fmt/ranges.h>

#include <bit>

#include "fuzz/report/report.hpp"

namespace wavefuzz {
namespace {

void add_picture(Json& pictures, const Failure& failure, std::string_view which) {
  const Difference& d = failure.difference;
  if (d.picture.empty() || d.picture_columns <= 0) return;
  Json marks = Json::array();
  for (std::size_t y = 0; y < d.picture.size(); ++y) {
    for (std::uint64_t bits = d.picture[y]; bits != 0;) {
      const int x = std::countr_zero(bits), width = std::countr_one(bits >> x);
      marks.push_back({{"x", x}, {"y", y}, {"width", width}});
      bits = bits >> (x + width) << (x + width);
    }
  }
  pictures.push_back({{"columns", d.picture_columns},
                      {"rows", d.picture.size()},
                      {"marks", marks},
                      {"tensor", failure.tensor},
                      {"shape", fmt::format("{}", fmt::join(d.shape, " × "))},
                      {"which", which}});
}

Json finding_fields(const Summary& s, const Finding& f) {
  const Minimization& m = f.minimization;
  Json fields{{"target", f.target},
              {"description", describe(m)},
              {"commands", fmt::format("{}", fmt::join(next_commands(f), "\n"))},
              {"minimized", case_text(m.minimized)},
              {"passing", m.nearest_passing.is_null() ? "" : case_text(m.nearest_passing)},
              {"environment", dump(f.environment, 2)}};
  const auto tag = [&](bool applies, const std::string& text, const char* style = "") {
    if (applies) fields["tags"].push_back({{"text", text}, {"style", style}});
  };
  tag(true, f.kind, "bad");
  tag(s.new_findings.contains(f.id()), "new", "bad");
  tag(f.known, "known");
  tag(f.flaky(), "flaky");
  tag(f.stage == Finding::Stage::found, "not yet minimized");
  tag(true, counted(f.hits, "hit"));

  const auto fact = [&](const char* label, const std::string& text) {
    fields["facts"].push_back({{"label", label}, {"text", text}});
  };
  fact("On the emulator", f.diagnosis.message);
  if (f.attempts > 0)
    fact("Reproduced", fmt::format("in {} of {} fresh processes", f.reproduced, f.attempts));
  fact("Only on", f.only_on);
  const std::string doubt = f.reproducer.note.empty() ? "not yet written" : f.reproducer.note;
  fact("Reproducer", f.reproducer.verified ? "seen to fail" : "unverified: " + doubt);
  add_picture(fields["pictures"], f.failure, "as found");
  add_picture(fields["pictures"], m.failure, "minimized");
  return fields;
}

void add_closed(Json& lists, const char* heading, const char* meaning,
                const std::vector<Finding>& findings) {
  if (findings.empty()) return;
  Json& list = lists.emplace_back(Json{{"heading", heading}, {"meaning", meaning}});
  for (const Finding& f : findings) {
    list["entries"].push_back(
        {{"target", f.target}, {"kind", f.kind}, {"command", next_commands(f).front()}});
  }
}

std::string title_of(const Summary& s) {
  if (s.outcome.failures > 0) return counted(s.outcome.failures, "finding");
  if (!s.damage.empty()) return "Some files are damaged";
  if (s.outcome.problems.empty()) return s.findings.empty() ? "No findings" : "Only known findings";
  return s.counts.passes() == 0 ? "Nothing was checked" : "Some targets were not checked";
}

}  // namespace

std::string report_html(const Summary& s) {
  std::vector<std::string> unchecked = s.outcome.warnings;
  unchecked.insert(unchecked.end(), s.outcome.notes.begin(), s.outcome.notes.end());
  Json page{{"title", title_of(s)},
            {"totals", fmt::format("{} of {} in {}; {} partly checked, {} skipped.",
                                   counted(s.counts.cases(), "case"),
                                   counted(s.targets.size(), "target"), duration_text(s.seconds),
                                   count_text(s.counts.partial), count_text(s.counts.skipped))},
            {"problems", s.outcome.problems},
            {"has_findings", !s.findings.empty()},
            {"has_unchecked", !unchecked.empty()},
            {"unchecked", unchecked}};
  if (!s.earlier.empty()) {
    page["since"] = fmt::format("Since {}: {} new, {} fixed or not met again.", s.earlier.string(),
                                s.new_findings.size(), s.gone.size());
  }
  for (const Progress& node : s.nodes) {
    page["nodes"].push_back(fmt::format("{}: {}, {}, {}", node.node, node.device,
                                        duration_text(node.seconds), state_of(node)));
  }
  for (const Finding& finding : s.findings) page["findings"].push_back(finding_fields(s, finding));
  add_closed(page["closed"], "Fixed", "These pass on the latest build.", s.fixed);
  add_closed(page["closed"], "Fixed, or not met again",
             "The earlier campaign found these and this one did not. Replay one to be sure.",
             s.gone);
  for (const auto& [name, target] : s.targets)
    page["targets"].push_back(tested_fields(s, name, target));
  return render("page", page);
}

}  // namespace wavefuzz
