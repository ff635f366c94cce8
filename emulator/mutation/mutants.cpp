#include "mutation/mutants.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Path.h>

#include <stdexcept>

#include "compiler/prepare.hpp"
#include "mutation/change.hpp"

namespace hipemu {

using namespace llvm;

namespace {

using Finder = std::optional<Change> (*)(llvm::Instruction&);

/// Where the user's source has the instruction, or calls the header's function that has it.
const DILocation* users_place(const llvm::Instruction& instruction, bool through_headers) {
  const DILocation* at = instruction.getDebugLoc().get();
  while (at && through_headers && !is_users(*at)) at = at->getInlinedAt();
  return at && at->getLine() != 0 && is_users(*at) ? at : nullptr;
}

/// Returns whether it changed anything.
bool mutate(llvm::Module& module, std::initializer_list<Finder> finders, bool inlined,
            const std::string& wanted, Mutants& found) {
  std::vector<std::pair<llvm::Instruction*, Change>> chosen;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : instructions(function)) {
      for (const Finder finder : finders) {
        std::optional<Change> change = finder(instruction);
        if (!change) continue;
        // Once inlined, a library's own additions would pass for the user's. Only fma is its own.
        const bool through_headers = inlined && callee_of(instruction) == "llvm.fma";
        const DILocation* at =
            users_place(change->named_by ? *change->named_by : instruction, through_headers);
        if (!at) continue;
        const std::string name = sys::path::filename(at->getFilename()).str() + ":" +
                                 std::to_string(at->getLine()) + ":" +
                                 std::to_string(at->getColumn()) + ":" + change->kind;
        found.try_emplace(name, Mutant{path_of(*at), at->getLine(), at->getColumn(), change->kind,
                                       change->description});
        if (name == wanted) chosen.emplace_back(&instruction, std::move(*change));
      }
    }
  }
  for (const auto& [instruction, change] : chosen) {
    mark(*instruction, kMutationMark, instruction->getDebugLoc().get());
    change.apply();
  }
  std::string complaint;
  raw_string_ostream stream(complaint);
  bool bad_lines = false;
  if (!chosen.empty() && verifyModule(module, &stream, &bad_lines))
    throw std::logic_error(wanted + " is not valid IR: " + complaint);
  return !chosen.empty();
}

}  // namespace

void prepare_mutant(llvm::Module& module, const Chip& chip, const std::string& name,
                    Mutants& found) {
  // Edges are marked afterwards, since that splits the blocks whose names tell a guard.
  mutate(module,
         {narrow_index, shift_comparison, shift_bound, drop_guard, drop_barrier, change_shuffle,
          change_rounding},
         false, name, found);
  mark_edges(module);
  prepare(module, chip);
  if (mutate(module, {reorder_additions}, true, name, found))
    run_passes(module, "function(mem2reg,lcssa)");
}

std::string optimized_text(llvm::Module& module) {
  if (llvm::Function* cover = module.getFunction(kCoverFunction)) {
    for (User* call : make_early_inc_range(cover->users())) cast<CallInst>(call)->eraseFromParent();
  }
  StripDebugInfo(module);
  run_passes(module, "default<O2>,strip");
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

}  // namespace hipemu
