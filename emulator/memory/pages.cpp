#include "memory/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace hipemu {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Sparse, so its length is only a limit on the offsets that one process may ever use.
int backing_file() {
  static const int file = [] {
    const int descriptor = memfd_create("hipemu", MFD_CLOEXEC);
    return ftruncate(descriptor, off_t{1} << 62) == 0 ? descriptor : -1;
  }();
  return file;
}

}  // namespace

std::byte* reserve_pages(std::size_t bytes, bool accessible) {
  const int protection = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
  void* base = mmap(nullptr, bytes, protection, kAnonymous, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  // A huge page would make one touched byte cost 2 MiB.
  if (accessible) madvise(base, bytes, MADV_NOHUGEPAGE);
  return static_cast<std::byte*>(base);
}

void unreserve_pages(void* base, std::size_t bytes) { munmap(base, bytes); }

void discard_pages(void* base, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(base);
  const std::uintptr_t begin = round_up(address, kPageBytes);
  const std::uintptr_t end = (address + bytes) / kPageBytes * kPageBytes;
  if (begin >= end) return;
  // The first is for mapped backing, and fails on anonymous memory.
  if (madvise(reinterpret_cast<void*>(begin), end - begin, MADV_REMOVE) != 0) {
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
  }
}

void zero_pages(void* base, std::size_t bytes) {
  const std::size_t end = std::min(bytes, 128 * kPageBytes);
  std::memset(base, 0, end);
  std::memset(static_cast<std::byte*>(base) + bytes - end, 0, end);
  if (bytes > 2 * end) discard_pages(base, bytes);
}

std::uint64_t create_backing(std::size_t bytes) {
  static std::uint64_t next = 0;
  return std::exchange(next, next + bytes);
}

void destroy_backing(std::uint64_t backing, std::size_t bytes) {
  fallocate(backing_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, backing, bytes);
}

bool map_backing(void* at, std::size_t bytes, std::uint64_t backing) {
  return mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, backing_file(), backing) !=
         MAP_FAILED;
}

bool unmap_backing(void* at, std::size_t bytes) {
  return mmap(at, bytes, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED;
}

}  // namespace hipemu
