#include "fuzz/store/corpus.hpp"

#include <algorithm>
#include <fstream>

namespace wavefuzz {
namespace {

void prune(const fs::path& corpus, const fs::path& kept, const fs::path& loaded) {
  constexpr std::size_t hash_digits = 40;  // An entry with another name is the user's own.
  // With nothing kept, it is more likely that nothing could be written than that all is redundant.
  if (fs::is_empty(kept)) return;
  std::ifstream names(loaded);
  for (std::string name; std::getline(names, name);) {
    const fs::path hash = fs::path(name).stem();
    if (hash.native().size() == hash_digits && !fs::exists(kept / hash)) fs::remove(corpus / name);
  }
}

}  // namespace

std::size_t update_corpus(const fs::path& corpus, const fs::path& kept, const fs::path& loaded) {
  make_directories(corpus);
  if (!loaded.empty()) prune(corpus, kept, loaded);
  std::size_t size = std::ranges::count_if(
      fs::directory_iterator(corpus),
      [](const fs::path& path) { return !path.filename().native().starts_with('.'); });
  // A worker that loaded only a part keeps much that the rest covers, and would do so at every
  // turn.
  constexpr std::size_t most_unpruned = 2048;
  for (const fs::path& file : fs::directory_iterator(kept)) {
    if (loaded.empty() && size >= most_unpruned) break;
    const fs::path entry = corpus / (file.filename().string() + ".json");
    // A kill or a full disk may have cut libFuzzer's write short.
    if (fs::exists(entry) || !Json::accept(read_file(file))) continue;
    fs::rename(file, entry);
    ++size;
  }
  return size;
}

}  // namespace wavefuzz
