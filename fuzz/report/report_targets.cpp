// The table of targets, with which the page and the Markdown summary start.
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/report/report.hpp"

namespace wavefuzz {
namespace {

std::string findings_text(const Summary& s, const std::string& name) {
  std::size_t fresh = 0, earlier = 0, known = 0;
  for (const Finding& f : s.findings) {
    if (f.target != name) continue;
    ++(f.known ? known : s.earlier.empty() || s.new_findings.contains(f.id()) ? fresh : earlier);
  }
  std::vector<std::string> parts;
  if (fresh > 0) parts.push_back(fmt::format("{} new", fresh));
  if (earlier > 0) parts.push_back(fmt::format("{} seen before", earlier));
  if (known > 0) parts.push_back(fmt::format("{} known", known));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// With the reason that most of them share.
std::string skipped_text(const Summary& s, const std::string& name, const Counts& counts) {
  constexpr std::size_t most_letters = 72;
  const Json* commonest = nullptr;
  for (const Json& omission : s.outcome.omissions) {
    if (omission["target"] == name &&
        (commonest == nullptr || omission["count"] > (*commonest)["count"]))
      commonest = &omission;
  }
  if (counts.skipped + counts.declined == 0) return "";
  std::string why = commonest != nullptr ? (*commonest)["reason"].get<std::string>() : "";
  if (why.size() > most_letters)
    why = why.substr(0, why.rfind(' ', most_letters)).substr(0, most_letters) + " …";
  return count_text(counts.skipped + counts.declined) + (why.empty() ? "" : ": " + why);
}

std::string boundaries_text(const Summary& s, const std::string& name, const Tested& tested) {
  double elements = 0, bytes = 0;
  for (const auto& [measure, most] : tested.largest) {
    if (measure.starts_with("elements")) elements = std::max(elements, most);
    if (measure.starts_with("bytes")) bytes = std::max(bytes, most);
  }
  if (elements >= 0x1p31) return elements >= 0x1p32 ? "2^32 elements" : "2^31 elements";
  if (elements == 0) return "";
  const bool is_kept_back = std::ranges::any_of(
      s.outcome.out_of_reach, [&](const Json& boundary) { return boundary["target"] == name; });
  return (bytes >= 0x1p31 ? "2^31 bytes"
                          : counted(static_cast<std::uint64_t>(elements), "element")) +
         (is_kept_back ? "; 2^31 is out of reach" : "");
}

}  // namespace

std::string short_name(const Summary& s, const std::string& target) {
  if (!target.starts_with('/')) return target;
  std::string_view folder = std::string_view(target).substr(0, target.rfind('/') + 1);
  for (const auto& entry : s.targets) {
    while (entry.first.starts_with('/') && !entry.first.starts_with(folder))
      folder = folder.substr(0, folder.rfind('/', folder.size() - 2) + 1);
  }
  return folder.size() > 1 ? target.substr(folder.size()) : target;
}

std::vector<TargetRow> target_rows(const Summary& s) {
  std::vector<TargetRow> rows;
  for (const auto& [name, t] : s.targets) {
    const bool fails = std::ranges::any_of(
        s.findings, [&](const Finding& f) { return f.target == name && !f.known; });
    const bool is_unchecked = !s.outcome.problems_of(name).empty();
    rows.push_back({name, short_name(s, name),
                    fails          ? "failed"
                    : is_unchecked ? "not checked"
                                   : "passed",
                    count_text(t.counts.passes() + t.counts.failed),
                    skipped_text(s, name, t.counts), boundaries_text(s, name, t.tested),
                    findings_text(s, name)});
  }
  std::ranges::sort(rows, {}, [](const TargetRow& row) {
    return std::tuple(row.outcome, row.findings.empty(),
                      row.name);  // The words sort as they should.
  });
  return rows;
}

std::string title_of(const Summary& s) {
  if (s.outcome.failures > 0) return counted(s.outcome.failures, "finding");
  if (!s.damage.empty()) return "Some files are damaged";
  if (s.outcome.problems.empty()) return s.findings.empty() ? "No findings" : "Only known findings";
  return s.counts.passes() == 0 ? "Nothing was checked" : "Some targets were not checked";
}

std::string date_of(const Summary& s) {
  std::time_t latest = 0;
  for (const Progress& node : s.nodes) latest = std::max<std::time_t>(latest, node.updated);
  return latest == 0 ? "" : fmt::format("{:%A %Y-%m-%d, %H:%M} UTC", fmt::gmtime(latest));
}

std::string totals_of(const Summary& s) {
  std::string text = fmt::format("{} of {} in {}; {} partly checked, {} skipped.",
                                 counted(s.counts.cases(), "case"),
                                 counted(s.targets.size(), "target"), duration_text(s.seconds),
                                 count_text(s.counts.partial), count_text(s.counts.skipped));
  if (s.earlier.empty()) return text;
  return text + fmt::format(" Since {}: {} new, {} fixed or not met again.", s.earlier.string(),
                            s.new_findings.size(), s.gone.size());
}

}  // namespace wavefuzz
