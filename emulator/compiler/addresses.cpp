// Pointer arithmetic. Constant offsets are left for the access that follows.
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {

Reg Translator::pointer_from(Reg number, const llvm::Type* type) {
  const unsigned space = type->getPointerAddressSpace();
  if (space != kSharedSpace && space != kPrivateSpace) return emit_.resize(number, true);
  return emit_.op(Op::bit_or, emit_.resize(emit_.clip(number, 32), true),
                  aperture(space == kSharedSpace ? Space::shared : Space::lane_private));
}

Reg Translator::address(const llvm::GetElementPtrInst& step) {
  auto [base, offset] = base_and_offset(step.getPointerOperand());
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); ++at) {
    const llvm::Value* index = at.getOperand();
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(index);
    if (llvm::StructType* record = at.getStructTypeOrNull()) {
      offset += module_.layout.getStructLayout(record)->getElementOffset(known->getZExtValue());
      continue;
    }
    const std::int64_t stride = at.getSequentialElementStride(module_.layout);
    if (known) {
      offset += known->getSExtValue() * stride;
      continue;
    }
    std::uint8_t flags = flag::is_signed;
    const auto* widening = llvm::dyn_cast<llvm::CastInst>(index);
    if (widening && llvm::isa<llvm::SExtInst, llvm::ZExtInst>(widening) &&
        widening->getSrcTy()->isIntegerTy(32)) {
      index = widening->getOperand(0);
      if (llvm::isa<llvm::ZExtInst>(widening)) flags = 0;
    }
    const Reg count = emit_.with_sign(reg(index), index->getType()->getScalarSizeInBits());
    base =
        emit_.value(true, {.op = Op::index, .flags = flags, .a = base, .b = count, .imm = stride});
  }
  return offset == 0 ? base : emit_.op(Op::add, base, offset);
}

std::pair<Reg, std::int64_t> Translator::base_and_offset(const llvm::Value* pointer) {
  std::int64_t offset = 0;
  while (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(pointer)) {
    if (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction)) {
      llvm::APInt bytes(module_.layout.getIndexTypeSizeInBits(step->getType()), 0);
      if (!step->accumulateConstantOffset(module_.layout, bytes)) break;
      offset += bytes.getSExtValue();
    } else if (!llvm::isa<llvm::AddrSpaceCastInst>(instruction)) {
      break;
    }
    pointer = instruction->getOperand(0);
  }
  return {reg(pointer), offset};
}

}  // namespace hipemu
