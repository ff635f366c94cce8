#include "fuzz/campaign/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <regex>
#include <set>

#include "fuzz/campaign/table.hpp"
#include "fuzz/core/case.hpp"
#include "fuzz/core/verdict.hpp"

namespace wavefuzz {
namespace {

constexpr std::size_t most_rows_above_header = 100, longest_number = 40;

/// So that "Tile M", "tile-m" and "TILE_M" are one name, as are "torch.bfloat16" and "bf16".
std::string simplified(std::string_view text) {
  std::string name;
  for (const unsigned char c : text) {
    if (std::string_view(" _-#'").find(static_cast<char>(c)) == std::string_view::npos)
      name += static_cast<char>(std::tolower(c));
  }
  if (name.starts_with("torch.")) name.erase(0, 6);
  if (name.starts_with("bfloat")) name.replace(0, 6, "bf");
  if (name.starts_with("float")) name.replace(0, 5, "fp");
  return name;
}

const Json* parameter_called(const std::string& cell, const Json& parameters) {
  const Json* found = nullptr;
  for (const Json& parameter : parameters) {
    if (parameter["name"] == cell) return &parameter;
    if (simplified(parameter.value("name", "")) == simplified(cell)) found = &parameter;
  }
  return found;
}

struct Table {
  char separator = ',';
  std::vector<TableRow> rows{};  ///< The header first.
};

/// The header is the first row to name the most parameters, under any separator.
Table find_table(const std::string& text, const Json& parameters) {
  Table best;
  std::ptrdiff_t most = 0;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    // A title may have words in it that name parameters, so spaces are the last resort.
    if (separator == ' ' && most > 0) break;
    const std::vector<TableRow> rows = split_table(text, separator);
    for (std::size_t i = 0; i < std::min(rows.size(), most_rows_above_header); ++i) {
      const auto named = std::ranges::count_if(
          rows[i].cells, [&](auto& cell) { return parameter_called(cell, parameters) != nullptr; });
      if (named <= most) continue;
      most = named;
      best = {separator, {rows.begin() + i, rows.end()}};
    }
  }
  return best;
}

/// "4.096" and, beside semicolons, "4,096" could be either of two numbers, and so are neither.
std::optional<std::int64_t> number_in(std::string cell, char separator) {
  static const std::regex grouped(R"(\+?[1-9]\d{0,2}([,' _])\d{3}(\1\d{3})*(\.0+)?)");
  static const std::regex unclear(R"([1-9]\d{0,2}[.,]\d{3})");
  static const std::regex plain(R"([+-]?\d+([.,]0*)?|\d(\.\d+)?[eE]\+?\d\d?)");
  if (cell.size() > longest_number) return std::nullopt;
  if ((separator == ';' || cell.find('.') != cell.npos) && std::regex_match(cell, unclear))
    return std::nullopt;
  if (std::regex_match(cell, grouped))
    std::erase_if(cell, [](char c) { return c == ',' || c == '\'' || c == ' ' || c == '_'; });
  if (!std::regex_match(cell, plain)) return std::nullopt;
  const double value = std::stod(cell);
  if (value != std::floor(value) || std::abs(value) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

/// Text that is no value of the parameter stays text, for the check of the case to refuse.
Json item_in(const std::string& cell, const Json& parameter, char separator) {
  const std::string word = simplified(cell);
  const std::optional<std::int64_t> number = number_in(cell, separator);
  for (const Json& option : parameter.value("options", Json::array())) {
    if (option.is_string() && simplified(option.get<std::string>()) == word) return option;
    if (option == true && (word == "true" || word == "yes" || number == 1)) return option;
    if (option == false && (word == "false" || word == "no" || number == 0)) return option;
  }
  return number ? Json(*number) : Json(cell);
}

Json value_in(std::string cell, const Json& parameter, char separator) {
  if (cell.empty()) throw input_error("{} is empty; give it a value", dump(parameter["name"]));
  if (!parameter.contains("length")) return item_in(cell, parameter, separator);
  std::ranges::replace_if(cell, [](char c) { return std::strchr("[](),;\n", c) != nullptr; }, ' ');
  Json list = Json::array();
  for (const TableRow& row : split_table(cell, ' ')) {
    for (const std::string& item : row.cells) list.push_back(item_in(item, parameter, separator));
  }
  return list;
}

Json call_in(const TableRow& row, const Table& table, const std::vector<const Json*>& columns) {
  if (row.is_unfinished) throw input_error("a quote never closes");
  const std::size_t width = table.rows.front().cells.size();
  if (row.cells.size() > width &&
      !std::all_of(row.cells.begin() + width, row.cells.end(), std::mem_fn(&std::string::empty))) {
    throw input_error("the row has {} cells, and the header {}; quote a cell that holds '{}'",
                      row.cells.size(), width, table.separator);
  }
  Json call = Json::object();
  for (std::size_t i = 0; i < width; ++i) {
    if (columns[i] == nullptr) continue;
    call[columns[i]->value("name", "")] =
        value_in(i < row.cells.size() ? row.cells[i] : "", *columns[i], table.separator);
  }
  return call;
}

/// A comment, a rule under the header, or the header again where files were joined.
bool is_decoration(const TableRow& row, const TableRow& header) {
  // A spreadsheet's errors start as a comment does, and their rows must not vanish.
  static const std::regex error("#(N/A|[A-Z/0]+[!?]|##+)");
  const auto is_rule = [](const std::string& s) { return s.find_first_not_of("-=:+`") == s.npos; };
  const std::string& first = row.cells.front();
  const bool is_error = first.size() <= longest_number && std::regex_match(first, error) &&
                        (first[1] != '#' || row.cells.size() > 1);
  return (first.starts_with('#') && !is_error) || row.cells == header.cells ||
         std::ranges::all_of(row.cells, is_rule);
}

}  // namespace

Shapes read_shapes(const fs::path& file, const std::string& operator_name, const Json& parameters) {
  const std::string bytes = read_file(file);
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0"))
    throw input_error("{} is a spreadsheet; save it as CSV", file.string());
  const Table table = find_table(plain_text(bytes), parameters);
  Shapes shapes;
  if (table.rows.empty()) return shapes;

  const TableRow& header = table.rows.front();
  std::vector<const Json*> columns;
  for (const std::string& cell : header.cells) {
    const Json* parameter = parameter_called(cell, parameters);
    if (parameter != nullptr && std::ranges::count(columns, parameter) != 0) {
      throw input_error("{}:{}: two columns name {}; keep one", file.string(), header.line,
                        dump((*parameter)["name"]));
    }
    columns.push_back(parameter);
    if (parameter != nullptr) shapes.used.push_back((*parameter)["name"]);
    if (parameter == nullptr && !cell.empty()) shapes.ignored.push_back(printable(cell));
  }
  std::set<std::string> seen;
  for (const TableRow& row : table.rows) {
    if (is_decoration(row, header)) continue;
    const fs::path place = fmt::format("{}:{}", file.string(), row.line);
    const Json call = about(place, [&] { return call_in(row, table, columns); });
    if (!seen.insert(dump(call)).second) continue;
    shapes.cases.push_back(
        {place,
         {{"format", case_format}, {"operator", operator_name}, {"calls", Json::array({call})}},
         ""});
  }
  if (shapes.cases.empty()) throw input_error("{} has a header and no rows", file.string());
  return shapes;
}

}  // namespace wavefuzz
