#include "fuzz/cli/given.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "fuzz/cli/common.hpp"
#include "fuzz/store/case_paths.hpp"
#include "fuzz/store/shapes.hpp"

namespace wavefuzz {
namespace {

std::string too_long() {
  return fmt::format("is over the limit of {} KiB for a starting case; replay it instead",
                     max_generated_bytes >> 10);
}

/// Each target starts from the cases of its own operator.
void add_corpus(const std::string& path, const std::vector<BuiltTarget>& targets,
                CampaignSettings& settings) {
  std::vector<StoredCase> stored = read_stored(path, targets.front().name);
  std::set<const StoredCase*> used;
  for (const BuiltTarget& target : targets) {
    std::vector<StoredCase> its;
    for (const StoredCase& c : stored) {
      if (operator_of(c.c) != target.operator_name) continue;
      its.push_back(c);
      used.insert(&c);
    }
    if (its.empty()) continue;
    std::vector<StoredCase*> pointers(its.size());
    std::ranges::transform(its, pointers.begin(), [](StoredCase& c) { return &c; });
    validate(target, pointers);
    for (const StoredCase& c : its) {
      const GivenCase& given = settings.given[target.name].emplace_back(dump(c.c), c.file);
      if (given.text.size() > max_generated_bytes)
        throw input_error("{}: {}", c.file.string(), too_long());
    }
  }
  if (used.empty()) throw input_error("--corpus {}: none of its cases is for these targets", path);
  if (used.size() < stored.size()) {
    settings.notices.push_back(fmt::format("--corpus {}: {} left out, being for other operators",
                                           path, counted(stored.size() - used.size(), "case")));
  }
}

/// Turns the rows of one table into cases of one target, a batch at a time.
class RowReader {
 public:
  RowReader(const Options& options, std::string path, const BuiltTarget& target,
            const ShapeTable& table, std::deque<GivenCase>& cases)
      : options_(&options),
        path_(std::move(path)),
        target_(&target),
        table_(&table),
        cases_(&cases) {}

  /// Returns what is wrong with each bad row, in order.
  std::vector<std::string> read() {
    constexpr std::size_t batch = 10'000;
    table_->for_each_row([&](ShapeRow row) {
      if (stop_requested()) throw Interrupted{};
      if (!row.error.empty()) {
        bad_[row.line] = std::move(row.error);
      } else if (seen_.insert(dump(row.call)).second) {
        lines_.push_back(row.line);
        request_.cases.push_back({{"format", case_format},
                                  {"operator", target_->operator_name},
                                  {"calls", Json::array({std::move(row.call)})}});
      }
      if (lines_.size() == batch) validate_batch();
    });
    if (!lines_.empty()) validate_batch();
    std::vector<std::string> errors;
    errors.reserve(bad_.size());
    for (const auto& [line, error] : bad_)
      errors.push_back(fmt::format("{}:{}: {}", path_, line, error));
    return errors;
  }

 private:
  void validate_batch() {
    Validate::Result valid = ask({target_->platform}, *target_, std::exchange(request_, {}));
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (valid.texts[i].size() > max_generated_bytes) valid.errors[i] = "it " + too_long();
      if (valid.errors[i].empty()) {
        cases_->push_back(
            {std::move(valid.texts[i]), fmt::format("{}:{}", path_, lines_[i]), false, true});
      } else {
        bad_[lines_[i]] = table_->columns().in_own_words(valid.errors[i]);
      }
    }
    if (seconds_now() > last_word_ + 1) {
      say(*options_,
          fmt::format("shapes: read {} as far as line {}\n", path_, count_text(lines_.back())));
      last_word_ = seconds_now();
    }
    lines_.clear();
  }

  const Options* options_;
  std::string path_;
  const BuiltTarget* target_;
  const ShapeTable* table_;
  std::deque<GivenCase>* cases_;
  std::unordered_set<std::string> seen_;
  Validate request_;
  std::vector<std::size_t> lines_;  ///< Of the request's cases.
  std::map<std::size_t, std::string> bad_;
  double last_word_ = seconds_now();
};

std::string columns_text(const ShapeColumns& columns, const OperatorFacts& op) {
  std::vector<std::string> used, defaults;
  for (const ParameterFacts& parameter : op.parameters) {
    const auto column = columns.used.find(parameter.name);
    if (column == columns.used.end()) {
      defaults.push_back(fmt::format("{}={}", parameter.name, one_line(parameter.default_value)));
    } else {
      const bool is_same = simplified_name(column->second) == simplified_name(parameter.name);
      used.push_back(is_same ? column->second : column->second + " as " + parameter.name);
    }
  }
  std::string text = fmt::format("from the columns {}", fmt::join(used, ", "));
  if (!columns.ignored.empty())
    text += fmt::format("; ignoring {}", fmt::join(columns.ignored, ", "));
  if (!defaults.empty()) text += fmt::format("; with no column, {}", fmt::join(defaults, ", "));
  return text;
}

ColumnNames column_names(const Options& options) {
  ColumnNames names;
  for (const std::string& text : options.columns) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
      throw input_error("--column {}: give COLUMN=PARAMETER, such as M=tokens", text);
    if (!names.try_emplace(simplified_name(text.substr(0, equals)), text.substr(equals + 1)).second)
      throw input_error("--column {}: that column has a parameter already", text);
  }
  return names;
}

/// A table is for every target that has a parameter among its columns. `mapped` gains the columns
/// that were used.
void add_shapes(const Options& options, const std::string& path,
                const std::vector<BuiltTarget>& targets, CampaignSettings& settings,
                std::set<std::string>& mapped) {
  std::set<std::string> names;
  std::vector<std::string> refused;
  bool used = false;
  for (const BuiltTarget& target : targets) {
    const OperatorFacts op = ask({target.platform}, target, DescribeOperator{});
    for (const ParameterFacts& parameter : op.parameters) names.insert(parameter.name);
    const ShapeTable table(path, op.parameters, column_names(options));
    if (table.columns().used.empty()) continue;
    used = true;
    for (const auto& entry : table.columns().used) mapped.insert(simplified_name(entry.second));
    std::deque<GivenCase>& cases = settings.given[target.name];
    const std::size_t before = cases.size();
    const std::vector<std::string> bad = RowReader(options, path, target, table, cases).read();
    say(options, fmt::format("shapes: {} for {}, {}\n", count_text(cases.size() - before),
                             target.symbol, columns_text(table.columns(), op)));
    if (cases.size() == before && bad.empty())
      throw input_error("{} has a header and no rows", path);
    if (bad.empty()) continue;
    const std::string text = fmt::format("{} of {} that {} cannot take", counted(bad.size(), "row"),
                                         path, target.symbol);
    if (options.skip_bad_rows && cases.size() > before) {
      say(options, fmt::format("{}\n", fmt::join(bad, "\n")));
      settings.notices.push_back("left out " + text);
    } else {
      refused.push_back(fmt::format("{}:\n{}", text, fmt::join(bad, "\n")));
    }
  }
  if (!refused.empty()) {
    throw input_error("{}\nMend them, or leave them out with --skip-bad-rows, if some row is good.",
                      fmt::join(refused, "\n"));
  }
  if (!used) {
    throw input_error("--shapes {}: no row is a header that names any of {}; see --column", path,
                      fmt::join(names, ", "));
  }
}

}  // namespace

void add_given_cases(const Options& options, const std::vector<BuiltTarget>& targets,
                     CampaignSettings& settings) {
  for (const std::string& path : options.corpus) add_corpus(path, targets, settings);
  std::set<std::string> mapped;
  for (const std::string& path : options.shapes)
    add_shapes(options, path, targets, settings, mapped);
  for (const auto& [column, parameter] : column_names(options)) {
    if (mapped.contains(column)) continue;
    throw input_error("--column {}={}: no table has that column, or no target that parameter",
                      column, parameter);
  }
}

}  // namespace wavefuzz
