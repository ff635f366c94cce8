// Sends the calls of a shared library's functions elsewhere, for the whole process.
//
// Defining a function of the same name would not do. PyTorch is bound to the runtime before a
// worker is loaded into it, Triton looks functions up with dlsym, and an extension that is loaded
// with RTLD_DEEPBIND prefers its own dependencies.
#pragma once

#include <span>

namespace wavefuzz {

struct Redirection {
  const char* name;
  void* replacement;
  void** original;  ///< Gets the library's own function, before any call is redirected.
};

/// Changes the symbol table of the library that holds the address `inside`, which every later
/// lookup reads, and the addresses that loaded objects have looked up already. A function that the
/// library lacks is left out. Throws if the system forbids it.
void redirect_calls(const void* inside, std::span<const Redirection> redirections);

}  // namespace wavefuzz
