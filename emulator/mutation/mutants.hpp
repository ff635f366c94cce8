// A mutant is one kind of change at one place in the source, made in every copy of that place:
// each instantiation of a template, each inlined call and each unrolled pass of a loop.
#pragma once

#include <map>
#include <string>

namespace llvm {
class Module;
}

namespace hipemu {

struct Chip;

struct Mutant {
  std::string file;
  unsigned line = 0, column = 0;
  std::string kind, description;
};

/// By name, such as "sum.hip:12:30:compare".
using Mutants = std::map<std::string, Mutant>;

/// Does what `prepare` does to the front end's IR, with the named mutant's changes made, and a
/// counter beside each and on each edge. Adds every mutant that the module has to `found`. Counters
/// change what gets merged, and so which additions there are, so even a listing needs them.
void prepare_mutant(llvm::Module& module, const Chip& chip, const std::string& name,
                    Mutants& found);

/// The text of prepared IR after -O2, without counters, names and debugging information.
std::string optimized_text(llvm::Module& module);

}  // namespace hipemu
