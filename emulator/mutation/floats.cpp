// Mistakes that change only the last bits of a floating-point result.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "mutation/change.hpp"

namespace hipemu {

using namespace llvm;

namespace {

using Rewrite = std::function<Value*(IRBuilder<>&)>;

Change rounding(const char* description, llvm::Instruction& instruction, Rewrite rewrite) {
  return {"rounding", description, [&instruction, rewrite = std::move(rewrite)] {
            IRBuilder<> builder(&instruction);
            instruction.replaceAllUsesWith(rewrite(builder));
          }};
}

/// Clears the digits of a conversion's operand that would be rounded away.
std::optional<Change> truncation(llvm::Instruction& conversion, int kept_digits) {
  const auto found = find_if(conversion.operands(), [&](const Use& x) {
    return x->getType()->isFPOrFPVectorTy() && x->getType()->getFPMantissaWidth() > kept_digits;
  });
  if (found == conversion.op_end()) return std::nullopt;
  return Change{
      "rounding", "a conversion rounds toward zero", [&conversion, &x = *found, kept_digits] {
        IRBuilder<> builder(&conversion);
        Type* type = x->getType();
        Value* bits = builder.CreateBitCast(
            x, type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits())));
        const int lost = type->getFPMantissaWidth() - kept_digits;
        Value* cut = builder.CreateShl(builder.CreateLShr(bits, lost), lost);
        x = builder.CreateSelect(builder.CreateFCmpUNO(x, x), x, builder.CreateBitCast(cut, type));
      }};
}

/// Tells the library's function from an overload of the same name.
bool is_on_one_float_type(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call && call->getType()->isFPOrFPVectorTy() &&
         all_of(call->args(), [&](const Use& x) { return x->getType() == call->getType(); });
}

/// `sum + term`, or `sum + term * factor` with one rounding.
struct Addition {
  Value* sum;
  Value* term;
  Value* factor = nullptr;

  Value* onto(IRBuilder<>& builder, Value* other) const {
    return factor ? builder.CreateFMA(term, factor, other) : builder.CreateFAdd(other, term);
  }
};

/// Each way of reading a value as an addition.
SmallVector<Addition, 2> as_additions(Value* value) {
  auto* in = dyn_cast<llvm::Instruction>(value);
  if (!in || in->getType()->isVectorTy()) return {};
  if (in->getOpcode() == llvm::Instruction::FAdd)
    return {{in->getOperand(0), in->getOperand(1)}, {in->getOperand(1), in->getOperand(0)}};
  if (!is_contained({"llvm.fma", "llvm.fmuladd"}, callee_of(*in))) return {};
  return {{in->getOperand(2), in->getOperand(0), in->getOperand(1)}};
}

/// The nearest addition whose result may arrive as `sum`.
llvm::Instruction* addition_before(Value* sum) {
  SmallVector<Value*> sources{sum};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    auto* source = dyn_cast<llvm::Instruction>(sources[i]);
    if (!as_additions(sources[i]).empty()) return source;
    if (!isa_and_present<PHINode, SelectInst>(source)) continue;
    for (Value* operand : source->operands()) {
      if (operand->getType() == sum->getType() && !is_contained(sources, operand))
        sources.push_back(operand);
    }
  }
  return nullptr;
}

/// Turns (s + a) + b into (s + b) + a. A branch or a loop may lie between the two, so the earlier
/// addition leaves its parts in variables, and they are used if its result is what arrived.
void swap_additions(llvm::Instruction& earlier, llvm::Instruction& later, unsigned reading) {
  Type* type = later.getType();
  IRBuilder<> entry(&later.getFunction()->getEntryBlock().front());
  IRBuilder<> after(earlier.getNextNode()), builder(&later);
  const auto remembered = [&](Value* value) -> Value* {
    if (!value) return nullptr;
    Value* variable = entry.CreateAlloca(type);
    entry.CreateStore(ConstantFP::getNaN(type), variable);
    after.CreateStore(value, variable);
    return builder.CreateLoad(type, variable);
  };
  const Addition parts = as_additions(&earlier)[0];
  const Addition first{remembered(parts.sum), remembered(parts.term), remembered(parts.factor)};
  const Addition second = as_additions(&later)[reading];
  // A zero may as well be the start of a new sum.
  Value* follows = builder.CreateAnd(builder.CreateFCmpOEQ(second.sum, remembered(&earlier)),
                                     builder.CreateFCmpONE(second.sum, ConstantFP::getZero(type)));
  // The addition itself stays, since it may be the earlier one of another pair.
  later.setOperand(second.factor ? 2 : reading,
                   builder.CreateSelect(follows, second.onto(builder, first.sum), second.sum));
  Value* term = first.term;
  Value* factor = first.factor ? first.factor : ConstantFP::get(type, 1);
  if (second.factor) {
    later.setOperand(0, builder.CreateSelect(follows, term, second.term));
    later.setOperand(1, builder.CreateSelect(follows, factor, second.factor));
  } else {
    later.setOperand(1 - reading,
                     builder.CreateSelect(follows, builder.CreateFMul(term, factor), second.term));
  }
}

}  // namespace

std::optional<Change> reorder_additions(llvm::Instruction& instruction) {
  for (const auto& [reading, addition] : enumerate(as_additions(&instruction))) {
    if (llvm::Instruction* earlier = addition_before(addition.sum)) {
      return Change{"reorder", "an addition changes places with the one before",
                    [&instruction, earlier, reading = reading] {
                      swap_additions(*earlier, instruction, reading);
                    }};
    }
  }
  return std::nullopt;
}

std::optional<Change> change_rounding(llvm::Instruction& instruction) {
  const auto operand = [&](unsigned i) { return instruction.getOperand(i); };
  const std::string callee = callee_of(instruction);
  if (isa<FPTruncInst>(instruction))
    return truncation(instruction, instruction.getType()->getFPMantissaWidth());
  if (is_contained({"__half", "__float2half", "__float2half_rn"}, callee))
    return truncation(instruction, 11);
  if (is_contained({"hip_bfloat16", "__hip_bfloat16", "__float2bfloat16"}, callee))
    return truncation(instruction, 8);

  if (is_on_one_float_type(instruction) &&
      is_contained({"rint", "rintf", "nearbyint", "nearbyintf", "llvm.rint"}, callee)) {
    return rounding("ties round away from zero", instruction, [=](IRBuilder<>& builder) {
      return builder.CreateUnaryIntrinsic(Intrinsic::round, operand(0));
    });
  }
  if (is_on_one_float_type(instruction) &&
      is_contained({"fma", "fmaf", "__fmaf_rn", "llvm.fma"}, callee)) {
    return rounding("a fused multiply-add rounds twice", instruction, [=](IRBuilder<>& builder) {
      return builder.CreateFAdd(builder.CreateFMul(operand(0), operand(1)), operand(2));
    });
  }
  const unsigned opcode = instruction.getOpcode();
  if (opcode == llvm::Instruction::FDiv &&
      operand(0) != ConstantFP::get(instruction.getType(), 1)) {
    return rounding("a division multiplies by the reciprocal", instruction,
                    [=](IRBuilder<>& builder) {
                      Value* unit = ConstantFP::get(operand(0)->getType(), 1);
                      return builder.CreateFMul(operand(0), builder.CreateFDiv(unit, operand(1)));
                    });
  }
  for (const Addition& addition : as_additions(&instruction)) {
    const auto* product = dyn_cast<BinaryOperator>(addition.term);
    if (addition.factor || !product || product->getOpcode() != llvm::Instruction::FMul) continue;
    return rounding("a product is fused into a sum", instruction, [=](IRBuilder<>& builder) {
      return builder.CreateFMA(product->getOperand(0), product->getOperand(1), addition.sum);
    });
  }
  // Code that rounds to bf16 by itself adds half a last place, or one less, to the bits.
  const auto* half = opcode == llvm::Instruction::Add ? dyn_cast<ConstantInt>(operand(1)) : nullptr;
  if (!half || half->getBitWidth() != 32 || !(half->equalsInt(0x7fff) || half->equalsInt(0x8000)))
    return std::nullopt;
  return rounding("bf16 ties round the other way", instruction, [=](IRBuilder<>& builder) {
    return builder.CreateAdd(operand(0), builder.getInt32(half->getZExtValue() ^ 0xffff));
  });
}

}  // namespace hipemu
