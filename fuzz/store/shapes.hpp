// Production shapes: a table whose columns name an operator's parameters.
#pragma once

#include <functional>
#include <map>

#include "fuzz/base/files.hpp"
#include "fuzz/protocol/descriptions.hpp"

namespace wavefuzz {

/// Parameters, by the name of the column that stands for each.
using ColumnNames = std::map<std::string, std::string>;

struct ShapeRow {
  std::size_t line = 0;
  Json call{};
  std::string error{};  ///< Why it makes no call.
};

struct ShapeColumns {
  std::map<std::string, std::string> used;  ///< The table's own names for them, by parameter.
  std::vector<std::string> ignored;

  /// An error about a field of a case, as one about a column.
  std::string in_own_words(const std::string& error) const;
};

class ShapeTable {
 public:
  /// Finds the header. `names` come before any column that has a parameter's own name.
  ShapeTable(const fs::path& file, std::vector<ParameterFacts> parameters, ColumnNames names);

  /// Empty if no row names a parameter.
  const ShapeColumns& columns() const { return described_; }
  void for_each_row(const std::function<void(ShapeRow)>& visit) const;

 private:
  const ParameterFacts* parameter_called(const std::string& cell) const;
  void find_header();
  void describe_columns(const fs::path& file);

  std::vector<ParameterFacts> parameters_;
  ColumnNames names_;
  std::string text_;
  char separator_ = ',';
  std::size_t header_line_ = 0;
  std::vector<std::string> header_;
  std::vector<const ParameterFacts*> columns_;  ///< Null for one that is ignored.
  ShapeColumns described_;
};

/// So that "Tile M", "tile-m" and "TILE_M" are one name, as are "torch.bfloat16" and "bf16".
std::string simplified_name(std::string_view text);

}  // namespace wavefuzz
