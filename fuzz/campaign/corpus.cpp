#include "fuzz/campaign/corpus.hpp"

#include <set>

namespace wavefuzz {

std::size_t update_corpus(const fs::path& corpus, const fs::path& kept,
                          const std::vector<fs::path>& loaded) {
  make_directories(corpus);
  std::set<fs::path> live;
  for (const fs::path& file : list_directory(kept)) {
    // A kill or a full disk may have cut libFuzzer's write short.
    if (!Json::accept(read_file(file))) continue;
    const fs::path entry = *live.insert(corpus / (file.filename().string() + ".json")).first;
    if (!fs::exists(entry)) fs::rename(file, entry);
  }
  // With nothing kept, it is more likely that nothing could be written than that all is redundant.
  for (const fs::path& entry : loaded) {
    if (!live.empty() && !live.contains(entry) && entry.stem().native().size() == 40)
      fs::remove(entry);
  }
  return list_directory(corpus).size();
}

}  // namespace wavefuzz
