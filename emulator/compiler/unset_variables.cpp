// A variable that the source never sets would become LLVM's undef, which the passes replace with
// whatever suits them. So each of the user's variables begins with a value that they cannot see.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/prepare.hpp"

namespace hipemu {
namespace {

constexpr std::uint64_t kLargestUnset = 1024;

}  // namespace

bool is_users_variable(const llvm::AllocaInst& variable) {
  // What clang makes for itself is nameless, is "retval", or has a dot, as "x.addr" does.
  const llvm::StringRef name = variable.getName();
  if (name.empty() || name == "retval" || name.contains('.')) return false;
  for (const llvm::Instruction& instruction : instructions(*variable.getFunction())) {
    if (const llvm::DILocation* at = instruction.getDebugLoc().get()) return is_users(*at);
  }
  return false;
}

void leave_unset(llvm::AllocaInst& variable, const std::string& name, llvm::Instruction& before) {
  llvm::Module& module = *variable.getModule();
  const auto bytes = variable.getAllocationSize(module.getDataLayout());
  if (!bytes || *bytes == 0 || *bytes > kLargestUnset) return;
  llvm::IRBuilder<> builder(&before);
  // Scalar replacement can cut an integer wherever the other accesses need it to.
  llvm::Type* type = variable.getAllocatedType();
  if (type->isAggregateType()) type = builder.getIntNTy(8 * *bytes);

  auto* source = llvm::Function::Create(llvm::FunctionType::get(type, false),
                                        llvm::GlobalValue::ExternalLinkage,
                                        std::string(kUnsetFunction) + "." + name, module);
  source->setDoesNotAccessMemory();
  source->setDoesNotThrow();
  source->setWillReturn();
  source->setSpeculatable();
  builder.CreateAlignedStore(builder.CreateCall(source), &variable, variable.getAlign());
}

}  // namespace hipemu
