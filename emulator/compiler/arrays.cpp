// An array is pinned by passing its address to a function that the optimizer cannot see into.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/prepare.hpp"

namespace hipemu {
namespace {

using namespace llvm;

constexpr const char* kPin = "hipemu.pin";

bool holds_array(const Type* type) {
  return type->isArrayTy() || (type->isStructTy() && any_of(type->subtypes(), holds_array));
}

/// How many bytes a user of `pointer` touches, if that is all it does with it.
std::optional<std::uint64_t> bytes_touched(const Instruction& user, const Value& pointer) {
  const auto* store = dyn_cast<StoreInst>(&user);
  if (isa<LoadInst>(user) || (store && store->getValueOperand() != &pointer)) {
    return user.getDataLayout().getTypeStoreSize(getLoadStoreType(&user));
  }
  if (const auto* copy = dyn_cast<MemIntrinsic>(&user)) {
    if (const auto* length = dyn_cast<ConstantInt>(copy->getLength())) {
      return length->getZExtValue();
    }
  }
  return std::nullopt;
}

bool stays_inside(const Value& pointer, std::int64_t offset, std::uint64_t size,
                  const Function& pin) {
  return all_of(pointer.users(), [&](const User* any_user) {
    const auto& user = *cast<Instruction>(any_user);
    const auto* call = dyn_cast<CallInst>(&user);
    if (user.isLifetimeStartOrEnd() || (call && call->getCalledFunction() == &pin)) return true;
    if (isa<AddrSpaceCastInst>(user)) return stays_inside(user, offset, size, pin);
    if (const auto* step = dyn_cast<GetElementPtrInst>(&user)) {
      const DataLayout& layout = user.getDataLayout();
      APInt bytes(layout.getIndexTypeSizeInBits(step->getType()), 0);
      return step->accumulateConstantOffset(layout, bytes) &&
             stays_inside(user, offset + bytes.getSExtValue(), size, pin);
    }
    const auto bytes = bytes_touched(user, pointer);
    return bytes && offset >= 0 && offset + *bytes <= size;
  });
}

}  // namespace

void pin_arrays(Module& module) {
  IRBuilder<> builder(module.getContext());
  FunctionCallee pin = module.getOrInsertFunction(
      kPin, builder.getVoidTy(), builder.getPtrTy(module.getDataLayout().getAllocaAddrSpace()));
  cast<Function>(pin.getCallee())->setOnlyAccessesInaccessibleMemory();
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    builder.SetInsertPoint(function.getEntryBlock().getTerminator());
    for (Instruction& instruction : function.getEntryBlock()) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (variable && holds_array(variable->getAllocatedType())) builder.CreateCall(pin, variable);
    }
  }
}

bool unpin_arrays(Module& module, bool all) {
  Function* pin = module.getFunction(kPin);
  if (!pin) return false;
  bool any = false;
  for (User* user : make_early_inc_range(pin->users())) {
    auto* call = cast<CallInst>(user);
    const auto* array = dyn_cast<AllocaInst>(call->getArgOperand(0));
    const auto size = array ? array->getAllocationSize(module.getDataLayout()) : std::nullopt;
    if (all || (size && stays_inside(*array, 0, *size, *pin))) {
      call->eraseFromParent();
      any = true;
    }
  }
  return any;
}

}  // namespace hipemu
