#include "fuzz/store/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <regex>

#include "fuzz/oracles/verdict.hpp"
#include "fuzz/store/table.hpp"

namespace wavefuzz {
namespace {

constexpr std::size_t most_rows_above_header = 100, longest_number = 40;
constexpr std::size_t most_table_bytes = 256 << 20;

/// "4.096" and, beside semicolons, "4,096" could be either of two numbers, and so are neither.
std::optional<std::int64_t> number_in(std::string cell, char separator) {
  static const std::regex grouped(R"(\+?[1-9]\d{0,2}([,' _])\d{3}(\1\d{3})*(\.0+)?)");
  static const std::regex unclear(R"([1-9]\d{0,2}[.,]\d{3})");
  static const std::regex plain(R"([+-]?\d+([.,]0*)?|\d(\.\d+)?[eE]\+?\d\d?)");
  if (cell.size() > longest_number) return std::nullopt;
  if (cell.find_first_of("0123456789") == cell.npos) return std::nullopt;
  if (cell.size() < 16 && cell.find_first_not_of("0123456789") == cell.npos)
    return std::stoll(cell);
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
Json item_in(const std::string& cell, const ParameterFacts& parameter, char separator) {
  const std::string word = simplified_name(cell);
  const std::optional<std::int64_t> number = number_in(cell, separator);
  for (const Json& option : parameter.options) {
    if (option.is_string() && simplified_name(option.get<std::string>()) == word) return option;
    if (option == true && (word == "true" || word == "yes" || number == 1)) return option;
    if (option == false && (word == "false" || word == "no" || number == 0)) return option;
  }
  return number ? Json(*number) : Json(cell);
}

Json value_in(std::string cell, const ParameterFacts& parameter, char separator) {
  if (parameter.length.empty()) return item_in(cell, parameter, separator);
  std::ranges::replace_if(cell, [](char c) { return std::strchr("[](),;\n", c) != nullptr; }, ' ');
  Json list = Json::array();
  read_rows(cell, ' ', [&](const TableRow& row) {
    for (const std::string& item : row.cells) list.push_back(item_in(item, parameter, separator));
    return true;
  });
  return list;
}

/// A comment, a rule under the header, or the header again where files were joined.
bool is_decoration(const TableRow& row, const std::vector<std::string>& header) {
  // A spreadsheet's errors start as a comment does, and their rows must not vanish.
  static const std::regex error("#(N/A|[A-Z/0]+[!?]|##+)");
  const auto is_rule = [](const std::string& s) { return s.find_first_not_of("-=:+`") == s.npos; };
  const std::string& first = row.cells.front();
  const bool is_error = first.starts_with('#') && first.size() <= longest_number &&
                        std::regex_match(first, error) && (first[1] != '#' || row.cells.size() > 1);
  return (first.starts_with('#') && !is_error) || row.cells == header ||
         std::ranges::all_of(row.cells, is_rule);
}

}  // namespace

std::string simplified_name(std::string_view text) {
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

std::string ShapeColumns::in_own_words(const std::string& error) const {
  for (const auto& [parameter, column] : used) {
    const std::string field = fmt::format("field \"calls[0].{}\"", parameter);
    if (error.starts_with(field)) return "column " + dump(column) + error.substr(field.size());
  }
  const std::string_view any = "field \"calls[0].";
  return error.starts_with(any) ? "with no column for it, \"" + error.substr(any.size()) : error;
}

ShapeTable::ShapeTable(const fs::path& file, std::vector<ParameterFacts> parameters,
                       ColumnNames names)
    : parameters_(std::move(parameters)), names_(std::move(names)) {
  text_ = read_text(file, most_table_bytes);
  if (text_.starts_with("PK\3\4") || text_.starts_with("\xd0\xcf\x11\xe0"))
    throw input_error("{} is a spreadsheet; save it as CSV", file.string());
  text_ = plain_text(text_);
  find_header();
  describe_columns(file);
}

const ParameterFacts* ShapeTable::parameter_called(const std::string& cell) const {
  const auto mapped = names_.find(simplified_name(cell));
  const std::string& name = mapped != names_.end() ? mapped->second : cell;
  const ParameterFacts* found = nullptr;
  for (const ParameterFacts& parameter : parameters_) {
    if (parameter.name == name) return &parameter;
    if (simplified_name(parameter.name) == simplified_name(name)) found = &parameter;
  }
  return found;
}

/// The header is the first row to name the most parameters, under any separator.
void ShapeTable::find_header() {
  std::ptrdiff_t most = 0;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    // A title may have words in it that name parameters, so spaces are the last resort.
    if (separator == ' ' && most > 0) break;
    std::size_t rows = 0;
    read_rows(text_, separator, [&](const TableRow& row) {
      const auto named = std::ranges::count_if(
          row.cells, [&](auto& cell) { return parameter_called(cell) != nullptr; });
      if (named > most)
        std::tie(most, separator_, header_line_, header_) =
            std::tie(named, separator, row.line, row.cells);
      return ++rows < most_rows_above_header;
    });
  }
}

void ShapeTable::describe_columns(const fs::path& file) {
  const auto is_mapped = [&](const std::string& cell) {
    return names_.contains(simplified_name(cell));
  };
  for (const std::string& cell : header_) {
    const ParameterFacts* parameter = parameter_called(cell);
    const auto takes_it = [&](const std::string& other) {
      return is_mapped(other) && parameter_called(other) == parameter;
    };
    if (!is_mapped(cell) && std::ranges::any_of(header_, takes_it)) parameter = nullptr;
    columns_.push_back(parameter);
    if (parameter == nullptr) {
      if (!cell.empty()) described_.ignored.push_back(printable(cell));
    } else if (!described_.used.try_emplace(parameter->name, cell).second) {
      throw input_error("{}:{}: two columns name {}; keep one", file.string(), header_line_,
                        dump(parameter->name));
    }
  }
}

void ShapeTable::for_each_row(const std::function<void(ShapeRow)>& visit) const {
  const std::size_t width = header_.size();
  read_rows(text_, separator_, [&](const TableRow& row) {
    if (row.line <= header_line_ || is_decoration(row, header_)) return true;
    ShapeRow shape{row.line, Json::object()};
    for (std::size_t i = 0; i < width && shape.error.empty(); ++i) {
      if (columns_[i] == nullptr) continue;
      if (i >= row.cells.size() || row.cells[i].empty()) {
        shape.error = fmt::format("column {} is empty; give it a value", dump(header_[i]));
      } else {
        shape.call[columns_[i]->name] = value_in(row.cells[i], *columns_[i], separator_);
      }
    }
    const auto extra = std::span(row.cells).subspan(std::min(width, row.cells.size()));
    if (!std::ranges::all_of(extra, &std::string::empty)) {
      shape.error =
          fmt::format("the row has {} cells, and the header {}; quote a cell that holds '{}'",
                      row.cells.size(), width, separator_);
    }
    if (row.is_unfinished) shape.error = "a quote never closes";
    visit(std::move(shape));
    return true;
  });
}

}  // namespace wavefuzz
