// JSON as users save it, within stated limits.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace wavefuzz {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t max_json_bytes = std::size_t{16} << 20;
inline constexpr int max_json_depth = 16;
inline constexpr std::size_t max_json_fields = 1024;        ///< In one object.
inline constexpr std::size_t max_json_items = 1024 * 1024;  ///< In one list.

/// Takes comments. Refuses a field that appears twice, since either reading could be the wrong one.
Json parse_json(std::string_view text);

/// Never throws: bytes that are not UTF-8, as in a path or a kernel's output, become U+FFFD.
std::string dump(const Json& json, int indent = -1);

/// An object copies all of its fields whenever it grows, and so does one that is built from braces.
Json object_with_room(std::size_t fields);

/// As `dump`, with a space after each separator.
std::string one_line(const Json& json);

/// Of a value of an enum that is stored as a word.
std::string json_name(auto value) { return Json(value).template get<std::string>(); }

/// Short enough to quote in a message.
std::string excerpt(const Json& json);

}  // namespace wavefuzz

/// Converts a struct field by field. Absent fields keep their defaults, so older files still open.
/// The library's own macros take ordered JSON only from release 3.12 on.
#define WAVEFUZZ_JSON_FIELDS(Type, ...)                   \
  inline void to_json(Json& json, const Type& object) {   \
    WAVEFUZZ_EACH(WAVEFUZZ_WRITE, __VA_ARGS__)            \
  }                                                       \
  inline void from_json(const Json& json, Type& object) { \
    WAVEFUZZ_EACH(WAVEFUZZ_READ, __VA_ARGS__)             \
  }
#define WAVEFUZZ_WRITE(field) json[#field] = object.field;
#define WAVEFUZZ_READ(field) \
  if (json.contains(#field)) json.at(#field).get_to(object.field);

/// Applies a macro to each of up to 40 names. Each rescan of the text takes one more name.
#define WAVEFUZZ_EACH(macro, ...) WAVEFUZZ_RESCAN(WAVEFUZZ_FIRST(macro, __VA_ARGS__))
#define WAVEFUZZ_FIRST(macro, name, ...) \
  macro(name) __VA_OPT__(WAVEFUZZ_REST WAVEFUZZ_LATER(macro, __VA_ARGS__))
#define WAVEFUZZ_REST() WAVEFUZZ_FIRST
#define WAVEFUZZ_LATER ()
#define WAVEFUZZ_RESCAN(...) WAVEFUZZ_RESCAN_13(WAVEFUZZ_RESCAN_13(WAVEFUZZ_RESCAN_13(__VA_ARGS__)))
#define WAVEFUZZ_RESCAN_13(...) WAVEFUZZ_RESCAN_4(WAVEFUZZ_RESCAN_4(WAVEFUZZ_RESCAN_4(__VA_ARGS__)))
#define WAVEFUZZ_RESCAN_4(...) WAVEFUZZ_RESCAN_1(WAVEFUZZ_RESCAN_1(WAVEFUZZ_RESCAN_1(__VA_ARGS__)))
#define WAVEFUZZ_RESCAN_1(...) __VA_ARGS__
