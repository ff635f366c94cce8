// Mistakes in indices, comparisons and shuffles.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>

#include "mutation/change.hpp"

namespace hipemu {

using namespace llvm;

namespace {

bool is_wide(const Value* value) {
  return value->getType()->isIntegerTy(64) && !isa<Constant, SExtInst, ZExtInst>(value);
}

Value* through_int(IRBuilder<>& builder, Value* value) {
  return builder.CreateSExt(builder.CreateTrunc(value, builder.getInt32Ty()), value->getType());
}

std::string operator_of(CmpInst::Predicate predicate) {
  const StringRef name = CmpInst::getPredicateName(predicate).take_back(2);
  return std::string(name[0] == 'l' ? "<" : ">") + (name[1] == 'e' ? "=" : "");
}

}  // namespace

std::string callee_of(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const auto* callee = call ? dyn_cast<llvm::Function>(call->getCalledOperand()) : nullptr;
  if (!callee) return "";
  if (const auto id = callee->getIntrinsicID()) return Intrinsic::getBaseName(id).str();
  std::string symbol = callee->getName().str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(demangler.getFunctionBaseName(nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : symbol;
}

std::optional<Change> narrow_index(llvm::Instruction& instruction) {
  if (instruction.getOpcode() == llvm::Instruction::Mul && is_wide(&instruction)) {
    return Change{"narrow", "a 64-bit product is cut to 32 bits", [&] {
                    IRBuilder<> builder(instruction.getNextNode());
                    llvm::Instruction* product = builder.Insert(instruction.clone());
                    product->dropPoisonGeneratingFlags();
                    instruction.replaceAllUsesWith(through_int(builder, product));
                  }};
  }
  if (!isa<GetElementPtrInst>(instruction)) return std::nullopt;
  Use& index = instruction.getOperandUse(instruction.getNumOperands() - 1);
  // To cut an index that is a product would be the same mutant again.
  if (!is_wide(index) || isa<MulOperator>(index)) return std::nullopt;
  return Change{"narrow", "a 64-bit index is cut to 32 bits", [&] {
                  IRBuilder<> builder(&instruction);
                  index = through_int(builder, index);
                }};
}

std::optional<Change> shift_comparison(llvm::Instruction& instruction) {
  auto* comparison = dyn_cast<CmpInst>(&instruction);
  if (!comparison || !(comparison->isStrictPredicate() ||
                       CmpInst::isNonStrictPredicate(comparison->getPredicate()))) {
    return std::nullopt;
  }
  const CmpInst::Predicate flipped = comparison->getFlippedStrictnessPredicate();
  return Change{"compare",
                operator_of(comparison->getPredicate()) + " becomes " + operator_of(flipped),
                [=] { comparison->setPredicate(flipped); }};
}

std::optional<Change> shift_bound(llvm::Instruction& instruction) {
  auto* comparison = dyn_cast<ICmpInst>(&instruction);
  if (!comparison || comparison->isEquality() ||
      !comparison->getOperand(1)->getType()->isIntegerTy())
    return std::nullopt;
  const std::string op = operator_of(comparison->getPredicate());
  const bool up = op == "<=" || op == ">";
  return Change{"bound", "the right side of " + op + (up ? " gains 1" : " loses 1"), [=] {
                  Use& bound = comparison->getOperandUse(1);
                  Value* step = ConstantInt::getSigned(bound->getType(), up ? 1 : -1);
                  bound = IRBuilder<>(comparison).CreateAdd(bound, step);
                }};
}

std::optional<Change> change_shuffle(llvm::Instruction& instruction) {
  const std::string callee = callee_of(instruction);
  StringRef name = callee;
  const unsigned place = name.consume_back("_sync") ? 2 : 1;
  if (!is_contained({"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor"}, name))
    return std::nullopt;
  const bool by_lane = name == "__shfl";
  return Change{"shuffle", callee + (by_lane ? " reads the next lane" : " goes twice as far"),
                [&instruction, place, by_lane] {
                  IRBuilder<> builder(&instruction);
                  Use& operand = instruction.getOperandUse(place);
                  Value* step = by_lane ? ConstantInt::get(operand->getType(), 1) : operand.get();
                  operand = builder.CreateAdd(operand, step);
                }};
}

}  // namespace hipemu
