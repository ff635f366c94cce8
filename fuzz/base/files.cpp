#include "fuzz/base/files.hpp"

#include <unistd.h>

#include <iconv.h>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

namespace wavefuzz {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// A path that cannot exist is the user's mistake; a full or read-only disk is the machine's.
Error write_error(const fs::path& path, int code) {
  const bool mistake = code == ENOENT || code == ENOTDIR || code == EISDIR || code == EEXIST;
  return {mistake ? bad_input : machine_cannot,
          fmt::format("cannot write {}: {}", path.string(), std::strerror(code))};
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw input_error("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string contents;
  std::array<char, 1 << 14> chunk{};
  while (const std::size_t n = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), n);
    if (contents.size() > limit) {
      throw input_error("{}: is larger than the limit of {} MiB; check that it is the right file",
                        path.string(), limit >> 20);
    }
  }
  if (std::ferror(file.get()) != 0) {
    throw input_error("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return contents;
}

std::string read_text(const fs::path& path, std::size_t limit) {
  std::string bytes = read_file(path, limit);
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  const std::unique_ptr<void, int (*)(iconv_t)> utf16(iconv_open("UTF-8", "UTF-16"), iconv_close);
  iconv(utf16.get(), &from, &unread, &to, &room);
  if (unread > 0)
    throw input_error("{}: is not UTF-16 after byte {}", path.string(), bytes.size() - unread);
  return text.substr(0, text.size() - room);
}

Json read_json(const fs::path& path) {
  const std::string text = read_text(path);
  return about(path, [&] { return parse_json(text); });
}

void write_file(const fs::path& path, std::string_view contents, bool durable) {
  // Renaming over a device or a pipe would replace it.
  std::error_code ignored;
  const bool in_place = fs::is_other(path, ignored);
  const fs::path draft =
      in_place ? path : path.parent_path() / fmt::format(".draft-{:08x}", std::random_device{}());
  const File file(std::fopen(draft.c_str(), "wbe"), std::fclose);
  if (file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 &&
      (in_place || ((!durable || fsync(fileno(file.get())) == 0) &&
                    std::rename(draft.c_str(), path.c_str()) == 0))) {
    return;
  }
  const int code = errno;
  if (!in_place) fs::remove(draft, ignored);
  throw write_error(path, code);
}

void make_directories(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw write_error(path, error.value());
}

std::vector<fs::path> list_directory(const fs::path& path) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) entries.push_back(entry->path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw input_error("cannot read {}: {}", path.string(), error.message());
  }
  std::ranges::sort(entries, {}, [](const fs::path& p) -> auto& { return p.native(); });
  return entries;
}

}  // namespace wavefuzz
