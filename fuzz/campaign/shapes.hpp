// Production shapes: a table whose columns name an operator's parameters.
#pragma once

#include "fuzz/campaign/stored.hpp"

namespace wavefuzz {

struct Shapes {
  std::vector<StoredCase> cases;           ///< One for each different row; its `file` is path:line.
  std::vector<std::string> used, ignored;  ///< Columns.
};

/// `parameters` is as a worker describes them. No cases, if no column names one of them.
Shapes read_shapes(const fs::path& file, const std::string& operator_name, const Json& parameters);

}  // namespace wavefuzz
