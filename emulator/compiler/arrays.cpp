// An array is pinned by passing its address to a function that the optimizer cannot see into.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/prepare.hpp"

namespace hipemu {
namespace {

using namespace llvm;

constexpr const char* kPin = "hipemu.pin";
constexpr unsigned kConstantSpace = 4;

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

bool is_marker(const Instruction& user, const Function& pin) {
  const auto* call = dyn_cast<CallInst>(&user);
  return user.isLifetimeStartOrEnd() || (call && call->getCalledFunction() == &pin);
}

bool stays_inside(const Value& pointer, std::int64_t offset, std::uint64_t size,
                  const Function& pin) {
  return all_of(pointer.users(), [&](const User* any_user) {
    const auto& user = *cast<Instruction>(any_user);
    if (is_marker(user, pin)) return true;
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

/// The copy that fills an array, if nothing else may write to it.
MemCpyInst* only_write(AllocaInst& array, const Function& pin) {
  MemCpyInst* fill = nullptr;
  SmallSetVector<Value*, 16> pointers;
  pointers.insert(&array);
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    for (User* user : pointers[i]->users()) {
      if (isa<AddrSpaceCastInst, GetElementPtrInst, SelectInst, PHINode>(user)) {
        pointers.insert(user);
      } else if (auto* copy = dyn_cast<MemCpyInst>(user)) {
        if (copy->getRawDest() == pointers[i] && std::exchange(fill, copy)) return nullptr;
      } else if (!isa<LoadInst>(user) && !is_marker(*cast<Instruction>(user), pin)) {
        return nullptr;
      }
    }
  }
  return fill;
}

/// Clang copies each struct argument to private memory. If the copy never changes, the argument
/// itself will do.
bool read_in_place(AllocaInst& array, std::uint64_t size, const Function& pin) {
  MemCpyInst* copy = only_write(array, pin);
  if (!copy || bytes_touched(*copy, array) != size) return false;
  auto* argument = dyn_cast<Argument>(copy->getSource());
  if (!argument || copy->getDest() != &array || copy->getSourceAddressSpace() != kConstantSpace) {
    return false;
  }
  copy->eraseFromParent();
  for (User* user : make_early_inc_range(array.users())) {
    if (is_marker(*cast<Instruction>(user), pin)) cast<Instruction>(user)->eraseFromParent();
  }
  IRBuilder<> builder(&*array.getParent()->getFirstNonPHIOrDbgOrAlloca());
  array.replaceAllUsesWith(builder.CreateAddrSpaceCast(argument, array.getType()));
  return true;
}

}  // namespace

void pin_arrays(Module& module) {
  IRBuilder<> builder(module.getContext());
  FunctionCallee pin = module.getOrInsertFunction(
      kPin, builder.getVoidTy(), builder.getPtrTy(module.getDataLayout().getAllocaAddrSpace()));
  cast<Function>(pin.getCallee())->setOnlyAccessesInaccessibleMemory();
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    for (Instruction& instruction : make_early_inc_range(function.getEntryBlock())) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (!variable) continue;
      const std::string name = is_users_variable(*variable) ? variable->getName().str() : "";
      if (holds_array(variable->getAllocatedType())) {
        builder.SetInsertPoint(variable->getNextNode());
        builder.CreateCall(pin, variable)
            ->addFnAttr(Attribute::get(module.getContext(), kPin, name));
      } else if (!name.empty()) {
        leave_unset(*variable, name, *variable->getNextNode());
      }
    }
  }
}

bool unpin_arrays(Module& module, bool all) {
  Function* pin = module.getFunction(kPin);
  if (!pin) return false;
  bool any = false;
  for (User* user : make_early_inc_range(pin->users())) {
    auto* call = cast<CallInst>(user);
    auto* array = dyn_cast<AllocaInst>(call->getArgOperand(0));
    const auto size = array ? array->getAllocationSize(module.getDataLayout()) : std::nullopt;
    if (all || (size && stays_inside(*array, 0, *size, *pin))) {
      // An array that stays in memory needs no such value: memory knows what has been written.
      const std::string name = call->getFnAttr(kPin).getValueAsString().str();
      if (!all && !name.empty()) leave_unset(*array, name, *call);
      call->eraseFromParent();
      any = true;
    } else if (size) {
      any |= read_in_place(*array, *size, *pin);
    }
  }
  return any;
}

}  // namespace hipemu
