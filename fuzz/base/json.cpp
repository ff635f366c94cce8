#include "fuzz/base/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "fuzz/base/error.hpp"

namespace wavefuzz {
namespace {

/// Builds the value, and stops at the first limit passed.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  Json root;

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t&) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return add(Json::object()); }
  bool start_array(std::size_t) override { return add(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    if (open_.back()->contains(name)) {
      throw input_error("field {} appears twice; keep one", excerpt(name));
    }
    if (open_.back()->size() == max_json_fields) {
      throw input_error("an object has more than the limit of {} fields", max_json_fields);
    }
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    std::string_view what = error.what();
    what.remove_prefix(what.find("] ") + 2);
    what = what.substr(0, std::min<std::size_t>(what.find("; last read"), 200));
    throw input_error("is not JSON{}: {}; mend it there, or copy the file again if it is cut short",
                      key_.empty() ? "" : fmt::format(" near field {}", excerpt(key_)), what);
  }

 private:
  bool add(Json value) {
    if (!open_.empty() && open_.back()->size() == max_json_items) {
      throw input_error("field {} has more than the limit of {} items; shorten it", excerpt(key_),
                        max_json_items);
    }
    Json& place = open_.empty()              ? root
                  : open_.back()->is_array() ? open_.back()->emplace_back()
                                             : (*open_.back())[key_];
    place = std::move(value);
    if (place.is_structured()) open_.push_back(&place);
    if (open_.size() > max_json_depth) {
      throw input_error("is nested deeper than the limit of {} levels; flatten it", max_json_depth);
    }
    return true;
  }

  std::vector<Json*> open_;
  std::string key_;
};

}  // namespace

Json parse_json(std::string_view text) {
  if (text.size() > max_json_bytes) {
    throw input_error("is larger than the limit of {} MiB", max_json_bytes >> 20);
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw input_error("is empty; it should hold a JSON object");
  }
  Builder builder;
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, true);
  return std::move(builder.root);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json object_with_room(std::size_t fields) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(fields);
  return object;
}

std::string one_line(const Json& json) {
  if (!json.is_structured()) return dump(json);
  std::vector<std::string> items;
  for (const auto& [key, value] : json.items()) {
    items.push_back((json.is_object() ? dump(key) + ": " : "") + one_line(value));
  }
  return json.is_object() ? fmt::format("{{{}}}", fmt::join(items, ", "))
                          : fmt::format("[{}]", fmt::join(items, ", "));
}

std::string excerpt(const Json& json) {
  if (json.is_array() && json.size() > 8) return fmt::format("a list of {} items", json.size());
  const std::string text = json.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() <= 60 ? text : text.substr(0, 57) + "...";
}

}  // namespace wavefuzz
