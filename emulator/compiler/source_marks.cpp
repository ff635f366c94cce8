// What must be read from, or written into, the IR while it still follows the source line by line.
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/prepare.hpp"

namespace hipemu {
namespace {

using namespace llvm;

/// Clang lists the fields of a copied struct as triples of offset, size and type.
bool may_copy_padding(const MemTransferInst& copy) {
  const MDNode* fields = copy.getMetadata(LLVMContext::MD_tbaa_struct);
  const auto* length = dyn_cast<ConstantInt>(copy.getLength());
  if (!fields || !length) return true;
  std::uint64_t bytes = 0;
  for (unsigned i = 1; i < fields->getNumOperands(); i += 3) {
    bytes += mdconst::extract<ConstantInt>(fields->getOperand(i))->getZExtValue();
  }
  return bytes < length->getZExtValue();
}

const DILocation* first_location(const BasicBlock& block) {
  for (const Instruction& instruction : block) {
    const DILocation* location = instruction.getDebugLoc().get();
    if (location && location->getLine() != 0) return location;
  }
  return nullptr;
}

}  // namespace

bool is_users(const DILocation& location) {
  // Clang splits a path at the part it shares with the working directory.
  const std::string path = (location.getDirectory() + "/" + location.getFilename()).str();
  const auto under = [&](const char* folder) { return path.find(folder) != std::string::npos; };
  return !under("/include/hip/") && !under("/lib/clang/") && !under("/include/c++/") &&
         !under("/include/hipemu/") && !under("/triton/language/");
}

std::string path_of(const DILocation& location) {
  SmallString<256> here;
  const bool is_here = !sys::fs::current_path(here) && location.getDirectory() == here;
  if (is_here || sys::path::is_absolute(location.getFilename())) {
    return location.getFilename().str();
  }
  SmallString<256> path = location.getDirectory();
  sys::path::append(path, location.getFilename());
  return path.str().str();
}

PaddedCopies::PaddedCopies(const Module& module) {
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      const auto* copy = dyn_cast<MemTransferInst>(&instruction);
      const DILocation* at = instruction.getDebugLoc().get();
      if (copy && at && may_copy_padding(*copy)) {
        places_.emplace(at->getFile(), at->getLine(), at->getColumn());
      }
    }
  }
}

bool PaddedCopies::contains(const DILocation* at) const {
  return at && places_.contains({at->getFile(), at->getLine(), at->getColumn()});
}

void mark(Instruction& before, unsigned number, const DILocation* at) {
  IRBuilder<> builder(&before);
  FunctionCallee cover = before.getModule()->getOrInsertFunction(
      kCoverFunction, builder.getVoidTy(), builder.getInt32Ty());
  cast<Function>(cover.getCallee())->setOnlyAccessesInaccessibleMemory();
  cast<Function>(cover.getCallee())->setDoesNotThrow();
  cast<Function>(cover.getCallee())->setWillReturn();
  builder.CreateCall(cover, builder.getInt32(number))->setDebugLoc(DebugLoc(at));
}

void mark_edges(Module& module) {
  unsigned edges = 0;
  for (Function& function : module) {
    if (!function.getSubprogram()) continue;
    SplitAllCriticalEdges(function);
    for (BasicBlock& block : function) {
      const BasicBlock* from = block.getUniquePredecessor();
      const bool chosen = from && from->getTerminator()->getNumSuccessors() > 1;
      const bool launched =
          block.isEntryBlock() && function.getCallingConv() == CallingConv::AMDGPU_KERNEL;
      const DILocation* at = first_location(block);
      if (!at && from) at = from->getTerminator()->getDebugLoc().get();
      if (!(chosen || launched) || !at || !is_users(*at)) continue;
      mark(*block.getFirstNonPHIOrDbgOrAlloca(), edges++, at);
    }
  }
}

}  // namespace hipemu
