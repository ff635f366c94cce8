// The reports for programs: JSON and JUnit XML.
#include <fmt/ranges.h>

#include "fuzz/campaign/summary.hpp"

namespace wavefuzz {
namespace {

std::string junit_case(const std::string& target, const std::string& name, std::string_view element,
                       const std::string& message, const std::string& detail) {
  const std::string body = element.empty() ? ""
                                           : fmt::format("<{0} message=\"{1}\">{2}</{0}>", element,
                                                         escaped(message), escaped(detail));
  return fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", escaped(target),
                     escaped(name), body);
}

}  // namespace

std::string escaped(std::string_view text) {
  // The round trip replaces bytes that are not UTF-8.
  const std::string valid = Json::parse(dump(printable(text)));
  std::string result;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const std::string_view rest = std::string_view(valid).substr(i);
    if (rest.starts_with("\xef\xbf\xbe") ||
        rest.starts_with("\xef\xbf\xbf")) {  // XML forbids both.
      i += 2;
    } else if (std::string_view("&<>\"'").find(rest[0]) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      result += rest[0];
    }
  }
  return result;
}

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
  std::string cases;
  const Outcome& outcome = s.outcome;
  std::size_t tests = s.findings.size() + outcome.problems.size();
  for (const Problem& problem : outcome.problems) {
    cases += junit_case(problem.target.empty() ? "campaign" : problem.target, "fuzz", "error",
                        problem.text, "");
  }
  for (const Finding& f : s.findings) {
    cases += junit_case(f.target, f.id(), f.known ? "skipped" : "failure",
                        f.kind + ": " + f.minimization.failure.message, describe(f));
  }
  for (const auto& [name, target] : s.targets) {
    if (!outcome.problems_of(name).empty() || s.findings_of(name) > 0) continue;
    ++tests;
    cases += junit_case(name, "fuzz", "", "", "");
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"wavefuzz\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
      "time=\"{:.1f}\">\n{}</testsuite>\n",
      tests, outcome.failures, outcome.problems.size(), s.findings.size() - outcome.failures,
      s.seconds, cases);
}

}  // namespace wavefuzz
