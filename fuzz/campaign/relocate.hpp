// A user's target is named by the path of its file, and a checkout may move.
#pragma once

#include "fuzz/core/files.hpp"

namespace wavefuzz {

/// The same name if its file is still there. Otherwise the name of the file near one of `folders`
/// whose path ends most like its own, or of the only one in a folder that was renamed.
std::string relocated(const std::string& name, const std::vector<fs::path>& folders);

/// The one of `present` that a stored name stands for, if any: itself, or where its file has moved.
std::optional<std::string> present_name(const std::string& stored,
                                        const std::vector<std::string>& present);

/// As `present_name`, but the same file in another checkout of its repository will do too.
std::optional<std::string> counterpart(const std::string& stored,
                                       const std::vector<std::string>& present);

}  // namespace wavefuzz
