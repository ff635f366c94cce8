// A campaign's reports. The layout of each is in a template beside this file.
#pragma once

#include "fuzz/store/summary.hpp"

namespace wavefuzz {

Json report_json(const Summary& summary);
std::string report_junit(const Summary& summary);
std::string report_html(const Summary& summary);

/// The page's fields for what was tested of one target.
Json tested_fields(const Summary& summary, const std::string& name, const TargetProgress& target);

/// Fills in NAME.mustache. Every field passes `escaped`, and a section on empty text is left out.
std::string render(const std::string& name, const Json& fields);

/// Text that stays text in HTML and XML, in an element or a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace wavefuzz
