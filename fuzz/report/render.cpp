#include <kainjow/mustache.hpp>

#include "fuzz/report/report.hpp"

namespace wavefuzz {
namespace {

using Fields = kainjow::mustache::data;

Fields fields_of(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_null()) return false;
  if (!json.is_structured()) {
    const std::string text = json.is_string() ? json.get<std::string>() : dump(json);
    return text.empty() ? Fields(false) : Fields(text);
  }
  Fields fields(json.is_array() ? Fields::type::list : Fields::type::object);
  for (const auto& [name, value] : json.items())
    json.is_array() ? fields.push_back(fields_of(value)) : fields.set(name, fields_of(value));
  return fields;
}

}  // namespace

std::string render(const std::string& name, const Json& fields) {
  const fs::path file = source_folder() / "fuzz/report" / (name + ".mustache");
  kainjow::mustache::mustache layout(read_file(file));
  layout.set_custom_escape(escaped);
  std::string text = layout.render(fields_of(fields));
  if (!layout.is_valid()) throw machine_error("{}: {}", file.string(), layout.error_message());
  return text;
}

std::string escaped(std::string_view text) {
  // The round trip replaces bytes that are not UTF-8.
  const std::string valid = Json::parse(dump(printable(text)));
  std::string result;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const std::string_view rest = std::string_view(valid).substr(i);
    if (rest.starts_with("\xef\xbf\xbe") ||
        rest.starts_with("\xef\xbf\xbf")) {  // XML forbids both.
      i += 2;
    } else if (std::string_view("&<>\"'").find(rest[0]) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      result += rest[0];
    }
  }
  return result;
}

}  // namespace wavefuzz
