// A campaign's reports. The layout of each is in a template beside this file.
#pragma once

#include "fuzz/store/summary.hpp"

namespace wavefuzz {

Json report_json(const Summary& summary);
std::string report_junit(const Summary& summary);
std::string report_html(const Summary& summary);
Json report_sarif(const Summary& summary);
std::string report_markdown(const Summary& summary);

std::string title_of(const Summary& summary);
/// When the campaign last made progress.
std::string date_of(const Summary& summary);
std::string totals_of(const Summary& summary);
/// Without the folder that all of the campaign's files share.
std::string short_name(const Summary& summary, const std::string& target);

struct TargetRow {
  std::string name, shown, outcome, checked, skipped, boundaries, findings;
};
/// Those that failed come first, then those that were not checked.
std::vector<TargetRow> target_rows(const Summary& summary);

/// How many items of a list stay in sight. It never folds just a few.
inline std::size_t in_sight(std::size_t items) { return items > 16 ? 12 : items; }

/// For the page: `marked` lines of a target's file, each with its remark, among their neighbours.
Json source_fields(const std::string& target, const fs::path& file,
                   const std::map<unsigned, std::string>& marked);

/// The page's fields for what was tested of one target.
Json tested_fields(const Summary& summary, const std::string& name, const TargetProgress& target);

/// Fills in NAME.mustache. Every field passes `escaped`, and a section on empty text is left out.
std::string render(const std::string& name, const Json& fields);

/// Text that stays text in HTML and XML, in an element or a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace wavefuzz
