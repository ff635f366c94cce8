// The parts of the morning's page. Each returns markup.
#pragma once

#include "fuzz/store/summary.hpp"

namespace wavefuzz {

std::string tag(std::string_view text, std::string_view kind = "");

/// A row of a table, or nothing if `html`, which is markup already, is empty.
std::string row(std::string_view label, std::string_view html);

/// What was tested of one target.
std::string target_html(const Summary& s, const std::string& name, const TargetProgress& t);

}  // namespace wavefuzz
