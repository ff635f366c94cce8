// Leaves out the C++ declarations that a reproducer does not reach. It goes by names alone, so the
// result may keep too much, or in rare cases not build.
#pragma once

#include <set>
#include <string>

namespace wavefuzz {

using Identifiers = std::set<std::string>;

/// Outside comments and literals.
Identifiers identifiers_in(std::string_view source);

/// Keeps what `wanted` names, and what that names in turn. The members of the class `opened` are
/// kept or dropped one by one.
std::string pruned(const std::string& source, Identifiers wanted, const std::string& opened = "");

/// Without a second #include of any header outside conditionals, or a second empty line.
std::string tidied(const std::string& source);

}  // namespace wavefuzz
