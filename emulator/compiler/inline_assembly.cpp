// Inline assembly that computes nothing.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include "compiler/translator.hpp"

namespace hipemu {

Parts Translator::inline_assembly(const llvm::CallInst& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  for (const llvm::StringRef line : llvm::split(assembly.getAsmString(), '\n')) {
    const llvm::StringRef statement = line.split(';').first.trim();
    if (statement == "s_barrier") {
      interrupt_block(Exit::barrier);
    } else if (!statement.empty() && !statement.starts_with("s_waitcnt ") &&
               !statement.starts_with("s_nop ")) {
      throw Refusal("the inline assembly \"" + statement.str() + '"');
    }
  }
  // What is left computes nothing, so each output must be tied to an input.
  const auto constraints = assembly.ParseConstraints();
  const auto is_output = [](const auto& c) { return c.Type == llvm::InlineAsm::isOutput; };
  const auto outputs = llvm::count_if(constraints, is_output);
  Parts out;
  for (const auto& constraint : llvm::make_filter_range(constraints, is_output)) {
    if (!constraint.hasMatchingInput() || constraint.isIndirect) {
      throw Refusal("inline assembly with an output that it does not write");
    }
    llvm::append_range(out, parts(call.getArgOperand(constraint.MatchingInput - outputs)));
  }
  return out;
}

}  // namespace hipemu
