#include "fuzz/oracles/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wavefuzz {
namespace {

std::string describe_value(const Json& value) {
  constexpr std::size_t most_items = 16;
  if (value.is_string()) return value;
  if (!value.is_structured()) return dump(value);
  if (value.is_object()) return "{" + describe_call(value) + "}";
  std::vector<std::string> items;
  for (std::size_t i = 0; i < value.size() && i < most_items; ++i) {
    items.push_back(describe_value(value[i]));
  }
  if (value.size() > most_items) items.push_back(fmt::format("...{} in all", value.size()));
  return fmt::format("[{}]", fmt::join(items, ","));
}

/// Such as "k from 64 to 128".
std::string describe_changes(const Json& earlier, const Json& later) {
  std::vector<std::string> changes;
  for (const auto& [name, value] : later.items()) {
    if (name == "values" || !earlier.contains(name) || earlier[name] == value) continue;
    changes.push_back(fmt::format("{} from {} to {}", name, describe_value(earlier[name]),
                                  describe_value(value)));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

}  // namespace

std::string describe_call(const Json& call, bool shows_contiguous) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : call.items()) {
    if (name != "values" &&
        (shows_contiguous || !name.ends_with("_layout") || value != "contiguous"))
      settings.push_back(name + "=" + describe_value(value));
  }
  return fmt::format("{}", fmt::join(settings, " "));
}

std::string describe(const Failure& failure, const Json& c) {
  std::string text;
  const auto line = [&](std::string_view label, std::string_view value) {
    text += labelled(label, value);
  };
  const Json calls = c.value("calls", Json::array());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    line(calls.size() == 1 ? "call" : fmt::format("call {}", i + 1),
         describe_call(calls[i]) + (calls.size() > 1 && i == failure.call ? "  <- fails" : ""));
  }
  if (calls.size() == 2) line("changes", describe_changes(calls[0], calls[1]));
  for (const std::string& values : failure.inputs) line("input", values);
  line("what", failure.message);
  if (failure.message.find(failure.location) == std::string::npos) line("where", failure.location);
  if (const Difference& d = failure.difference; d.count > 0) {
    line("first", fmt::format("{}[{}] of {} [{}]", failure.tensor, fmt::join(d.coordinate, ", "),
                              d.dtype, fmt::join(d.shape, ", ")));
    line("expected", fmt::format("{} ({})", d.expected_bits, d.expected));
    line("actual", fmt::format("{} ({})", d.actual_bits, d.actual));
    if (!d.low.empty()) line("allowed", fmt::format("{} to {}", d.low, d.high));
    line("differ",
         fmt::format("{} of {} elements, which should match {}", d.count, d.compared, d.contract));
  }
  for (const std::string& note : failure.notes) line("note", note);
  return text;
}

}  // namespace wavefuzz
