// The reports for programs: JSON and JUnit XML.
#include <fmt/ranges.h>

#include "fuzz/report/report.hpp"

namespace wavefuzz {
Json report_json(const Summary& s) {
  std::set<std::string> devices;
  Json nodes = Json::array();
  for (const Progress& node : s.nodes) {
    devices.insert(node.device);
    nodes.push_back({{"name", node.node},
                     {"device", node.device},
                     {"seconds", node.seconds},
                     {"running", is_running(node)}});
  }
  Json json{{"device", fmt::format("{}", fmt::join(devices, "; "))},
            {"cases", s.counts.cases()},
            {"seconds", s.seconds}};
  json.update(Json(s.counts));
  for (const char* list : {"findings", "known", "fixed", "gone", "targets"})
    json[list] = Json::array();
  for (const Finding& finding : s.findings) {
    Json& entry = json[finding.known ? "known" : "findings"].emplace_back(brief(finding));
    if (!s.earlier.empty()) entry["new"] = s.new_findings.contains(finding.id());
  }
  for (const Finding& finding : s.fixed) json["fixed"].push_back(brief(finding));
  for (const Finding& finding : s.gone) json["gone"].push_back(brief(finding));
  for (const auto& [name, t] : s.targets) {
    Json& entry = json["targets"].emplace_back(Json{{"target", name},
                                                    {"cases", t.counts.cases()},
                                                    {"seconds", t.seconds},
                                                    {"coverage", t.features}});
    entry.update(Json(t.counts));
    entry.update(Json(t.tested));
    entry["latest"] = t.latest.counts;
    entry["edges"] = edges_report(t.tested.edges);
  }
  json["nodes"] = nodes;
  json["notices"] = s.notices;
  json["damaged"] = s.damage;
  json.update(outcome_json(s.outcome));
  return json;
}

std::string report_junit(const Summary& s) {
  const Outcome& outcome = s.outcome;
  Json cases = Json::array();
  const auto add = [&](const std::string& target, const std::string& name, const char* element,
                       const std::string& message = "", const std::string& detail = "") {
    cases.push_back({{"target", target},
                     {"name", name},
                     {"element", element},
                     {"message", message},
                     {"detail", detail}});
  };
  for (const Problem& problem : outcome.problems)
    add(problem.target.empty() ? "campaign" : problem.target, "fuzz", "error", problem.text);
  for (const Finding& f : s.findings) {
    add(f.target, f.id(), f.known ? "skipped" : "failure",
        f.kind.word() + ": " + f.minimization.failure.message, describe(f));
  }
  for (const auto& [name, target] : s.targets) {
    if (outcome.problems_of(name).empty() && s.findings_of(name) == 0) add(name, "fuzz", "");
  }
  return render("junit", {{"cases", cases},
                          {"tests", cases.size()},
                          {"failures", outcome.failures},
                          {"errors", outcome.problems.size()},
                          {"skipped", s.findings.size() - outcome.failures},
                          {"seconds", fmt::format("{:.1f}", s.seconds)}});
}

}  // namespace wavefuzz
