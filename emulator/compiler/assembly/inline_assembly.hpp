// Inline assembly becomes ordinary IR, so that the translator and the checkers need not know of it.
#pragma once

#include <string>

namespace llvm {
class CallInst;
class Module;
}  // namespace llvm

namespace hipemu {

struct Chip;

/// An attribute of each call that was made from assembly. The real compiler knows nothing of such
/// an instruction, and so inserts no waits for it.
inline constexpr const char* kFromAssembly = "hipemu.assembly";

/// Replaces each statement whose instructions are all modelled, and leaves the others in place.
void lower_inline_assembly(llvm::Module& module, const Chip& chip);

/// What is not modelled in a statement that was left in place.
std::string why_not_lowered(const llvm::CallInst& statement);

}  // namespace hipemu
