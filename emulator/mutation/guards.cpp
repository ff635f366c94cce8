// Dropped guards and barriers. The names that clang gives to blocks say what the source wrote.
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "mutation/change.hpp"

namespace hipemu {

using namespace llvm;

namespace {

bool is_named(const BasicBlock* block, StringRef name) {
  return block->getName().rtrim("0123456789") == name;
}

/// The condition that takes a branch to the first of these blocks that it can reach.
std::optional<bool> leading_to(const BranchInst& branch, std::initializer_list<StringRef> names) {
  for (const StringRef name : names) {
    for (const unsigned side : {0U, 1U}) {
      if (is_named(branch.getSuccessor(side), name)) return side == 0;
    }
  }
  return std::nullopt;
}

/// The condition under which a term of `a && b` or `a || b` leaves the decision to the others.
std::optional<bool> neutral_term(const BranchInst& branch) {
  if (auto next = leading_to(branch, {"land.lhs.true", "land.rhs", "lor.lhs.false", "lor.rhs"}))
    return next;
  const std::optional<bool> holds = leading_to(branch, {"if.then", "cond.true"});
  if (holds && is_named(branch.getParent(), "land.lhs.true")) return holds;
  if (holds && is_named(branch.getParent(), "lor.lhs.false")) return !*holds;
  return std::nullopt;
}

bool traps(const BasicBlock& block) {
  return any_of(block, [](const llvm::Instruction& in) { return callee_of(in) == "llvm.trap"; });
}

/// The condition under which an `if` with no `else`, or a choice of a constant, guards nothing.
std::optional<bool> unguarded(const BranchInst& branch) {
  for (const unsigned side : {0U, 1U}) {
    const BasicBlock* arm = branch.getSuccessor(side);
    const BasicBlock* other = branch.getSuccessor(1 - side);
    if (is_named(arm, "if.then") && is_named(other, "if.end")) {
      const bool leaves_early =
          traps(*arm) || none_of(predecessors(other), [&](const BasicBlock* from) {
            const auto* jump = dyn_cast<BranchInst>(from->getTerminator());
            return jump && jump->isUnconditional();
          });
      return leaves_early == (side == 1);
    }
    const BasicBlock* join = arm->getSingleSuccessor();
    const auto* chosen = join ? dyn_cast<PHINode>(&join->front()) : nullptr;
    if (chosen && (is_named(arm, "cond.true") || is_named(arm, "cond.false")) &&
        isa<Constant>(chosen->getIncomingValueForBlock(arm))) {
      return side == 1;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Change> drop_guard(llvm::Instruction& instruction) {
  auto* branch = dyn_cast<BranchInst>(&instruction);
  if (!branch || !branch->isConditional()) return std::nullopt;
  const auto* test = dyn_cast<llvm::Instruction>(branch->getCondition());
  std::optional<bool> value = neutral_term(*branch);
  if (!value) value = unguarded(*branch);
  if (!test || !value) return std::nullopt;
  return Change{"guard", *value ? "the test is always true" : "the test is always false",
                [=] { branch->setCondition(ConstantInt::getBool(branch->getContext(), *value)); },
                test};
}

std::optional<Change> drop_barrier(llvm::Instruction& instruction) {
  const std::string callee = callee_of(instruction);
  if (!is_contained({"__syncthreads", "__threadfence", "llvm.amdgcn.s.barrier"}, callee))
    return std::nullopt;
  return Change{"barrier", callee + " is dropped", [&] { instruction.eraseFromParent(); }};
}

}  // namespace hipemu
