// Brings the front end's IR into the form that the translator takes.
#pragma once

#include <set>
#include <string>
#include <tuple>

namespace llvm {
class AllocaInst;
class DILocation;
class Instruction;
class Module;
}  // namespace llvm

namespace hipemu {

struct Chip;

/// A call to this marks a covered edge. Its argument tells edges apart.
inline constexpr const char* kCoverFunction = "hipemu.cover";
/// A call to this, followed by a dot and a name, gives the value of that variable while it is
/// unset.
inline constexpr const char* kUnsetFunction = "hipemu.unset";
/// The argument that marks a mutant's change.
inline constexpr unsigned kMutationMark = 0x7fffffff;

/// The places in the source that copy memory which may hold padding.
class PaddedCopies {
 public:
  explicit PaddedCopies(const llvm::Module& module);
  bool contains(const llvm::DILocation* location) const;

 private:
  std::set<std::tuple<const void*, unsigned, unsigned>> places_;
};

/// Marks each edge of the user's own functions, before inlining and unrolling multiply them.
void mark_edges(llvm::Module& module);

void mark(llvm::Instruction& before, unsigned number, const llvm::DILocation* at);

/// `passes` is a pipeline as `opt` takes it.
void run_passes(llvm::Module& module, const std::string& passes);

/// Inlines, promotes variables and leaves loops in closed form with one latch each.
void prepare(llvm::Module& module, const Chip& chip);

/// Whether the user's own source declares a variable. It must be asked before inlining.
bool is_users_variable(const llvm::AllocaInst& variable);

/// Fills a variable with a value that the checkers know to be unset.
void leave_unset(llvm::AllocaInst& variable, const std::string& name, llvm::Instruction& before);

/// Hides arrays from scalar replacement, which would delete an access that is out of bounds, and
/// leaves the other variables unset. An array is left unset when it is released.
void pin_arrays(llvm::Module& module);

/// Releases the arrays whose accesses are now all known to be in bounds, or else every array.
/// Returns whether there were any.
bool unpin_arrays(llvm::Module& module, bool all);

/// Whether a location lies in the user's source, as opposed to a HIP, clang or C++ header.
bool is_users(const llvm::DILocation& location);

/// Relative if the file was compiled from the working directory.
std::string path_of(const llvm::DILocation& location);

}  // namespace hipemu
