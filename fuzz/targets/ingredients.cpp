#include "fuzz/targets/ingredients.hpp"

#include <sstream>

#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/user_module.hpp"

namespace wavefuzz {
namespace {

std::vector<std::string> next_cmake_list(std::istream& record) {
  std::string line;
  std::getline(record, line);
  std::istringstream list(line);
  std::vector<std::string> items;
  for (std::string item; std::getline(list, item, ';');) {
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

/// `folder` is where the compiler ran.
std::vector<std::string> whole_flags(const std::vector<std::string>& words,
                                     const fs::path& folder) {
  std::vector<std::string> flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string flag = words[i];
    if ((flag == "-I" || flag == "-D") && i + 1 < words.size()) flag += words[++i];
    flags.push_back(flag.starts_with("-I") ? "-I" + (folder / flag.substr(2)).string() : flag);
  }
  return flags;
}

}  // namespace

Ingredients ingredients_of(const fs::path& user_file) {
  if (is_source(user_file)) return {{user_file}, whole_flags(user_flags(), fs::current_path())};
  const fs::path file = user_file.string() + ".sources";
  if (!fs::exists(file)) {
    throw input_error(
        "a reproducer quotes the target's source, and {} is missing; "
        "wavefuzz_add_module writes it",
        file.string());
  }
  std::istringstream record(read_file(file));
  Ingredients ingredients;
  for (const std::string& source : next_cmake_list(record)) {
    if (!fs::is_regular_file(source))
      throw input_error("{} names the source {}, which is gone", file.string(), source);
    ingredients.sources.emplace_back(source);
  }
  ingredients.flags = whole_flags(next_cmake_list(record), file.parent_path());
  ingredients.libraries = next_cmake_list(record);
  return ingredients;
}

}  // namespace wavefuzz
