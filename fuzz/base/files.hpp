// Files that survive a kill at any moment. Every error names its path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/base/error.hpp"
#include "fuzz/base/json.hpp"

namespace wavefuzz {

namespace fs = std::filesystem;

/// Refuses a file of more than `limit` bytes without reading the rest.
std::string read_file(const fs::path& path, std::size_t limit = max_json_bytes);
/// For the files that people save: UTF-8, or UTF-16 with its byte-order mark. No mark is kept.
std::string read_text(const fs::path& path, std::size_t limit = max_json_bytes);
Json read_json(const fs::path& path);

/// The file is replaced whole or not at all. `durable` also waits for the disk.
void write_file(const fs::path& path, std::string_view contents, bool durable = true);
void make_directories(const fs::path& path);

/// Sorted, without hidden entries, which is where unfinished writes live. Empty if it is missing.
std::vector<fs::path> list_directory(const fs::path& path);

/// Runs `action`, and starts any complaint about input with `path`.
template <class Action>
auto about(const fs::path& path, Action action) {
  try {
    return action();
  } catch (const NewerFormat& error) {
    throw NewerFormat(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const Error& error) {
    if (error.status != bad_input) throw;
    throw input_error("{}: {}", path.string(), error.what());
  } catch (const Json::exception& error) {
    throw input_error("{}: a field has the wrong type: {}", path.string(), error.what());
  }
}

}  // namespace wavefuzz
