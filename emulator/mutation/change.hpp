// The small mistakes that can be made in an instruction.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace llvm {
class Instruction;
}  // namespace llvm

namespace hipemu {

struct Change {
  std::string kind;
  std::string description;
  std::function<void()> apply;  ///< Leaves every other instruction in place.
  /// Whose place in the source is the change's, if not the instruction's own.
  const llvm::Instruction* named_by = nullptr;
};

// These take the front end's IR, which still follows the source.
std::optional<Change> narrow_index(llvm::Instruction& instruction);
std::optional<Change> shift_comparison(llvm::Instruction& instruction);
/// Off by one in the direction that `shift_comparison` does not take.
std::optional<Change> shift_bound(llvm::Instruction& instruction);
std::optional<Change> drop_guard(llvm::Instruction& instruction);
std::optional<Change> drop_barrier(llvm::Instruction& instruction);
std::optional<Change> change_shuffle(llvm::Instruction& instruction);
std::optional<Change> change_rounding(llvm::Instruction& instruction);

/// This takes prepared IR, since only unrolling and inlining show which addition follows which.
/// It leaves variables in memory.
std::optional<Change> reorder_additions(llvm::Instruction& instruction);

/// Without namespaces or arguments; an intrinsic's has no types. Empty if it is no call.
std::string callee_of(const llvm::Instruction& instruction);

}  // namespace hipemu
