#include "fuzz/base/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstring>

#include "fuzz/base/random.hpp"

namespace wavefuzz {
namespace {

/// A lock on a folder is seen by one machine only, so each sweeps just its own.
std::string scratch_prefix() {
  utsname machine{};
  uname(&machine);
  return fmt::format(".wavefuzz-{:08x}-", hash_text(machine.nodename, getuid()) >> 32);
}

Descriptor open_folder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void sweep(const fs::path& parent, const std::string& prefix) {
  std::error_code error, ignored;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with(prefix)) continue;
    const Descriptor folder = open_folder(entry->path());
    if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry->path(), ignored);
  }
}

}  // namespace

Scratch::Scratch(fs::path parent) {
  parent = fs::absolute(parent.empty() ? fs::temp_directory_path() : parent);
  const std::string prefix = scratch_prefix();
  sweep(parent, prefix);
  do {  // Until it is locked, another may sweep it away.
    std::string pattern = parent / (prefix + "XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr) {
      throw machine_error("cannot write in {}: {}", parent.string(), std::strerror(errno));
    }
    path_ = pattern;
    lock_ = open_folder(path_);
    while (flock(lock_.get(), LOCK_EX) != 0 && errno == EINTR) {
    }
  } while (!fs::exists(path_));
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wavefuzz
