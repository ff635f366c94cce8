// Arithmetic, comparisons and casts.
#include <llvm/IR/Operator.h>

#include "compiler/translator.hpp"

namespace hipemu {
namespace {

using I = llvm::Instruction;
using llvm::dyn_cast;

Op binary_op(unsigned opcode) {
  switch (opcode) {
    case I::Add: return Op::add;
    case I::Sub: return Op::sub;
    case I::Mul: return Op::mul;
    case I::UDiv: return Op::udiv;
    case I::SDiv: return Op::sdiv;
    case I::URem: return Op::urem;
    case I::SRem: return Op::srem;
    case I::And: return Op::bit_and;
    case I::Or: return Op::bit_or;
    case I::Xor: return Op::bit_xor;
    case I::Shl: return Op::shl;
    case I::LShr: return Op::lshr;
    case I::AShr: return Op::ashr;
    case I::FAdd: return Op::fadd;
    case I::FSub: return Op::fsub;
    case I::FMul: return Op::fmul;
    case I::FDiv: return Op::fdiv;
    default: return Op::frem;
  }
}

unsigned element_bits(const llvm::Type* type) {
  return type->isPtrOrPtrVectorTy() ? 64 : type->getScalarSizeInBits();
}

bool is_sum_or_product(const llvm::Value* value) {
  return llvm::isa<llvm::BinaryOperator>(value) &&
         llvm::isa<llvm::OverflowingBinaryOperator>(value);
}

Refusal too_long(const I& instruction) {
  return Refusal(std::string(instruction.getOpcodeName()) + " on integers over 64 bits");
}

bool is_long(const llvm::Type* type) { return widths_of(type->getScalarType()).size() > 1; }

}  // namespace

Reg Translator::to_real(Reg a, const llvm::Type* type) {
  if (type->getScalarType()->isHalfTy()) return emit_.op(Op::from_half, a);
  return type->getScalarType()->isBFloatTy() ? emit_.op(Op::shl, a, 16) : a;
}

Reg Translator::from_real(Reg a, const llvm::Type* type) {
  type = type->getScalarType();
  if (type->isHalfTy()) return emit_.value(false, {.op = Op::to_half, .a = a});
  if (type->isBFloatTy()) return emit_.value(false, {.op = Op::to_bfloat, .a = a});
  return a.wide() == type->isDoubleTy() ? a : emit_.value(!a.wide(), {.op = Op::fresize, .a = a});
}

Reg Translator::real_op(Op op, const llvm::Type* type, Reg a, Reg b, Reg c) {
  const auto prepared = [&](Reg operand) {
    if (!operand) return operand;
    operand = to_real(operand, type);
    // Float is too narrow to add to a product of 16-bit numbers without rounding twice.
    const bool needs_double = op == Op::fma && element_bits(type) == 16;
    return needs_double ? emit_.value(true, {.op = Op::fresize, .a = operand}) : operand;
  };
  const Parts in{prepared(a), prepared(b), prepared(c)};
  return from_real(emit_.op(op, in[0], in[1], in[2]), type);
}

Reg Translator::binary(const I& instruction, Reg a, Reg b) {
  const Op op = binary_op(instruction.getOpcode());
  const llvm::Type* type = instruction.getType();
  if (type->isFPOrFPVectorTy()) return real_op(op, type, a, b);

  const unsigned bits = element_bits(type);
  const auto divisor = module_.presets.value_of(b);
  if (divisor && llvm::isPowerOf2_64(*divisor)) {
    if (op == Op::udiv) return emit_.op(Op::lshr, a, llvm::Log2_64(*divisor));
    if (op == Op::urem) return emit_.op(Op::bit_and, a, *divisor - 1);
  }
  switch (op) {
    case Op::sdiv:
    case Op::srem: b = emit_.with_sign(b, bits); [[fallthrough]];
    case Op::ashr: return emit_.clip(emit_.op(op, emit_.with_sign(a, bits), b), bits);
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::shl: {
      const std::uint8_t flags = instruction.hasNoSignedWrap() ? flag::is_signed : 0;
      return emit_.clip(emit_.value(a.wide(), {.op = op, .flags = flags, .a = a, .b = b}), bits);
    }
    default: return emit_.op(op, a, b);
  }
}

/// Integers over 64 bits come from copies, which only mask and shift them, and from wide products.
Parts Translator::long_binary(const I& instruction) {
  const Parts& a = parts(instruction.getOperand(0));
  const auto* amount = dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  if (instruction.isLogicalShift() && amount && instruction.getType()->isIntegerTy()) {
    const Widths widths = widths_of(instruction.getType());
    const int bits = static_cast<int>(amount->getZExtValue());
    return emit_.repack(a, widths, widths, instruction.getOpcode() == I::Shl ? -bits : bits);
  }
  if (instruction.getType()->isIntegerTy(128)) {
    const Parts& b = parts(instruction.getOperand(1));
    const Op op = binary_op(instruction.getOpcode());
    const auto sum = [&](Reg x, Reg y) { return emit_.op(Op::add, x, y); };
    if (op == Op::add || op == Op::sub) {
      const Reg low = emit_.op(op, a[0], b[0]);
      const Reg carry =
          op == Op::add ? emit_.compare(Op::ult, low, a[0]) : emit_.compare(Op::ult, a[0], b[0]);
      return {low, emit_.op(op, a[1], sum(b[1], emit_.resize(carry, true)))};
    }
    if (op == Op::mul) {
      const Reg crossed = sum(emit_.op(op, a[0], b[1]), emit_.op(op, a[1], b[0]));
      return {emit_.op(op, a[0], b[0]), sum(crossed, emit_.op(Op::mul_high, a[0], b[0]))};
    }
  }
  if (!instruction.isBitwiseLogicOp()) throw too_long(instruction);
  Parts out;
  for (const auto [x, y] : llvm::zip(a, parts(instruction.getOperand(1)))) {
    out.push_back(emit_.op(binary_op(instruction.getOpcode()), x, y));
  }
  return out;
}

Reg Translator::compare(llvm::CmpInst::Predicate predicate, const llvm::Type* type, Reg a, Reg b) {
  using P = llvm::CmpInst;
  if (P::isFPPredicate(predicate)) {
    return emit_.value(
        false,
        {.op = Op::fcompare, .a = to_real(a, type), .b = to_real(b, type), .imm = predicate});
  }
  if (P::isSigned(predicate)) {
    a = emit_.with_sign(a, element_bits(type));
    b = emit_.with_sign(b, element_bits(type));
  }
  switch (predicate) {
    case P::ICMP_EQ: return emit_.compare(Op::eq, a, b);
    case P::ICMP_NE: return emit_.compare(Op::ne, a, b);
    case P::ICMP_ULT: return emit_.compare(Op::ult, a, b);
    case P::ICMP_ULE: return emit_.compare(Op::ule, a, b);
    case P::ICMP_UGT: return emit_.compare(Op::ult, b, a);
    case P::ICMP_UGE: return emit_.compare(Op::ule, b, a);
    case P::ICMP_SLT: return emit_.compare(Op::slt, a, b);
    case P::ICMP_SLE: return emit_.compare(Op::sle, a, b);
    case P::ICMP_SGT: return emit_.compare(Op::slt, b, a);
    default: return emit_.compare(Op::sle, b, a);
  }
}

/// The most significant parts that differ decide, and only the topmost has a sign.
Reg Translator::long_compare(const llvm::CmpInst& comparison) {
  llvm::Type* type = comparison.getOperand(0)->getType();
  const Parts& a = parts(comparison.getOperand(0));
  const Parts& b = parts(comparison.getOperand(1));
  Reg outcome;
  for (const auto [i, bits] : llvm::enumerate(widths_of(type))) {
    auto predicate = comparison.getPredicate();
    if (i + 1 < a.size()) predicate = llvm::ICmpInst::getUnsignedPredicate(predicate);
    const Reg here =
        compare(predicate, llvm::IntegerType::get(type->getContext(), bits), a[i], b[i]);
    outcome = i == 0 ? here : emit_.select(emit_.compare(Op::eq, a[i], b[i]), outcome, here);
  }
  return outcome;
}

Reg Translator::to_integer_saturating(Reg a, const llvm::Type* type, unsigned bits,
                                      bool is_signed) {
  const Reg whole = emit_.value(bits > 32, {.op = is_signed ? Op::to_signed : Op::to_unsigned,
                                            .flags = flag::saturates,
                                            .a = to_real(a, type)});
  if (bits % 32 == 0) return whole;
  if (!is_signed) return emit_.op(Op::umin, whole, llvm::maxUIntN(bits));
  const Reg capped = emit_.op(Op::smin, whole, llvm::maxIntN(bits));
  return emit_.clip(emit_.op(Op::smax, capped, llvm::minIntN(bits)), bits);
}

/// The hardware converts a half to 16 bits and any other real to 32, and saturates. A narrower
/// result is the low bits of that, and the back end converts with a sign if it has under 16.
Reg Translator::to_integer(Reg a, const llvm::Type* type, unsigned bits, bool is_signed) {
  const bool is_half = type->getScalarType()->isHalfTy();
  if (bits > 32 && !is_half) {
    const Op op = is_signed ? Op::to_signed : Op::to_unsigned;
    return emit_.clip(emit_.value(true, {.op = op, .a = to_real(a, type)}), bits);
  }
  Reg whole =
      to_integer_saturating(a, type, is_half && bits <= 16 ? 16 : 32, is_signed || bits < 16);
  if (bits > 32) whole = is_signed ? emit_.sign_extend(whole, 32, true) : emit_.resize(whole, true);
  return emit_.clip(whole, bits);
}

Reg Translator::convert(const llvm::CastInst& cast, Reg a) {
  const llvm::Type* from = cast.getSrcTy();
  const llvm::Type* to = cast.getDestTy();
  const unsigned bits = element_bits(to);
  const bool wide = bits > 32;
  switch (cast.getOpcode()) {
    case I::ZExt: return emit_.resize(a, wide);
    case I::SExt: return emit_.clip(emit_.sign_extend(a, element_bits(from), wide), bits);
    case I::Trunc:
      if (bits != 32 || !is_sum_or_product(cast.getOperand(0))) return emit_.clip(a, bits);
      return emit_.value(false, {.op = Op::resize, .flags = flag::narrows_sum, .a = a});
    case I::FPExt:
    case I::FPTrunc: return from_real(to_real(a, from), to);
    case I::FPToSI: return to_integer(a, from, bits, true);
    case I::FPToUI: return to_integer(a, from, bits, false);
    case I::SIToFP:
      return from_real(
          emit_.value(wide, {.op = Op::from_signed, .a = emit_.with_sign(a, element_bits(from))}),
          to);
    case I::UIToFP: return from_real(emit_.value(wide, {.op = Op::from_unsigned, .a = a}), to);
    case I::PtrToInt: {
      const unsigned kept = module_.layout.getPointerSizeInBits(from->getPointerAddressSpace());
      return emit_.resize(emit_.clip(a, std::min(bits, kept)), wide);
    }
    case I::IntToPtr: return pointer_from(a, to);
    default: throw Refusal(std::string("the instruction ") + cast.getOpcodeName());
  }
}

Translator::Result Translator::arithmetic(const I& instruction) {
  const auto* cast = dyn_cast<llvm::CastInst>(&instruction);
  const auto* comparison = dyn_cast<llvm::CmpInst>(&instruction);
  if (!cast && !comparison && !instruction.isBinaryOp() && !instruction.isUnaryOp()) {
    return std::nullopt;
  }
  const llvm::Type* type = instruction.getOperand(0)->getType();
  const Parts& first = parts(instruction.getOperand(0));
  if (is_long(type) || is_long(instruction.getType())) {
    if (instruction.isBinaryOp()) return long_binary(instruction);
    if (comparison && type->isIntegerTy()) return Parts{long_compare(*comparison)};
    if (llvm::isa<llvm::SExtInst>(instruction) && !is_long(type) &&
        instruction.getType()->isIntegerTy(128)) {
      const Reg low = emit_.sign_extend(first[0], element_bits(type), true);
      return Parts{low, emit_.op(Op::ashr, low, 63)};
    }
    if (!llvm::isa<llvm::ZExtInst, llvm::TruncInst, llvm::PtrToIntInst, llvm::IntToPtrInst>(
            instruction) ||
        type->isVectorTy()) {
      throw too_long(instruction);
    }
    return emit_.repack(first, widths_of(type), widths_of(instruction.getType()));
  }

  Parts out;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (cast) {
      out.push_back(convert(*cast, first[i]));
    } else if (instruction.isUnaryOp()) {
      out.push_back(emit_.op(Op::bit_xor, first[i], std::uint64_t{1} << (element_bits(type) - 1)));
    } else {
      const Reg second = parts(instruction.getOperand(1))[i];
      out.push_back(comparison ? compare(comparison->getPredicate(), type, first[i], second)
                               : binary(instruction, first[i], second));
    }
  }
  return out;
}

}  // namespace hipemu
