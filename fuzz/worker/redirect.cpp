#include "fuzz/worker/redirect.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <vector>

#include "fuzz/core/error.hpp"

namespace wavefuzz {
namespace {

using Address = ElfW(Addr);

/// The program, or one of its libraries.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  /// Replaces every address of another object's symbol that is a key of `replacements`. A function
  /// that is bound lazily has no address here yet, and will get it from the symbol table.
  void rebind(const std::map<Address, Address>& replacements) const {
    // Relocations that name no symbol come first, and in a large library they are most of them.
    for (const auto table : {relocations(DT_JMPREL, DT_PLTRELSZ),
                             relocations(DT_RELA, DT_RELASZ).subspan(entry(DT_RELACOUNT))}) {
      for (const ElfW(Rela) & relocation : table) {
        if (ELF64_R_SYM(relocation.r_info) == 0) continue;
        auto* const slot = reinterpret_cast<void*>(base_ + relocation.r_offset);
        Address bound = 0;
        std::memcpy(&bound, slot, sizeof bound);
        const auto found = replacements.find(bound);
        if (found != replacements.end()) overwrite(slot, found->second);
      }
    }
  }

  /// Writes a word of this object, even where the loader has made it read-only.
  void overwrite(void* word, Address value) const {
    const Address page_bytes = getpagesize(), address = reinterpret_cast<Address>(word);
    auto* const page = reinterpret_cast<void*>(address / page_bytes * page_bytes);
    const int usual = protection_at(address, page_bytes);
    if (mprotect(page, page_bytes, usual | PROT_WRITE) != 0) {
      throw machine_error("the GPU runtime's calls cannot be watched: mprotect: {}",
                          std::strerror(errno));
    }
    std::memcpy(word, &value, sizeof value);
    mprotect(page, page_bytes, usual);
  }

  Address base() const { return base_; }

 private:
  int protection_at(Address address, Address page_bytes) const {
    int protection = PROT_READ;
    for (const ElfW(Phdr) & segment : segments_) {
      const Address begin = base_ + segment.p_vaddr, end = begin + segment.p_memsz;
      if (address < begin || address >= end) continue;
      // The loader seals only the whole pages of this segment.
      if (segment.p_type == PT_GNU_RELRO && address < end / page_bytes * page_bytes)
        return PROT_READ;
      if (segment.p_type != PT_LOAD) continue;
      if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
      if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
    }
    return protection;
  }

  /// An entry of the dynamic section, or 0.
  Address entry(ElfW(Sxword) tag) const {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto* item = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment.p_vaddr);
      for (; item->d_tag != DT_NULL; ++item) {
        if (item->d_tag == tag) return item->d_un.d_val;
      }
    }
    return 0;
  }

  std::span<const ElfW(Rela)> relocations(ElfW(Sxword) start_tag, ElfW(Sxword) size_tag) const {
    // The loader adds the base to these entries only where the section is writable.
    const Address start = entry(start_tag);
    return {reinterpret_cast<const ElfW(Rela)*>(start < base_ ? base_ + start : start),
            entry(size_tag) / sizeof(ElfW(Rela))};
  }

  Address base_;
  std::span<const ElfW(Phdr)> segments_;
};

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* all) {
        static_cast<std::vector<LoadedObject>*>(all)->emplace_back(*info);
        return 0;
      },
      &objects);
  return objects;
}

}  // namespace

void redirect_calls(const void* inside, std::span<const Redirection> redirections) {
  Dl_info place{};
  link_map* library = nullptr;
  dladdr1(inside, &place, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  void* const handle = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) throw machine_error("the GPU runtime is not a shared library");

  std::map<Address, Address> replacements;
  std::map<ElfW(Sym)*, Address> symbols;
  for (const Redirection& redirection : redirections) {
    void* const original = *redirection.original = dlsym(handle, redirection.name);
    if (original == nullptr) continue;
    ElfW(Sym)* symbol = nullptr;
    dladdr1(original, &place, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT);
    const auto replacement = reinterpret_cast<Address>(redirection.replacement);
    replacements[reinterpret_cast<Address>(original)] = symbols[symbol] = replacement;
  }
  for (const LoadedObject& object : loaded_objects()) {
    object.rebind(replacements);
    if (object.base() != library->l_addr) continue;
    // The loader adds the base to a symbol's value, and the sum may wrap.
    for (const auto& [symbol, replacement] : symbols)
      object.overwrite(&symbol->st_value, replacement - object.base());
  }
}

}  // namespace wavefuzz
