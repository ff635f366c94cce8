// What stands between an operation's plain values and an instruction's operands.
#include "compiler/assembly/machine.hpp"

namespace hipemu {
namespace {

using llvm::Value;

llvm::Type* type_named(Machine& m, char letter) {
  switch (letter) {
    case 'h': return m.ir.getHalfTy();
    case 'f': return m.ir.getFloatTy();
    case 'd': return m.ir.getDoubleTy();
    case 'w': return m.ir.getInt16Ty();
    case 'i': return m.ir.getInt32Ty();
    case 'l': return m.ir.getInt64Ty();
    default: return m.ir.getInt1Ty();
  }
}

/// Some bits of a register.
struct Selection {
  unsigned first, bits;
};

/// Reads an SDWA modifier, such as src0_sel:BYTE_2.
std::optional<Selection> take_selection(Machine& m, const std::string& modifier) {
  const auto name = m.take(modifier);
  if (!name || name == "DWORD") return std::nullopt;
  const unsigned bits = name->starts_with("BYTE") ? 8 : 16;
  return Selection{bits * (name->back() - '0'), bits};
}

Value* selected(Machine& m, unsigned operand, Selection part, llvm::Type* type) {
  llvm::IRBuilder<>& ir = m.ir;
  Value* bits = ir.CreateLShr(m.read(operand, ir.getInt32Ty()), part.first);
  bits =
      ir.CreateIntCast(ir.CreateTrunc(bits, ir.getIntNTy(part.bits)),
                       ir.getIntNTy(type->getScalarSizeInBits()), m.operand(operand).sign_extended);
  return ir.CreateBitCast(bits, type);
}

/// These act on the top bit, even in an instruction that only moves bits.
Value* with_sign_modifiers(Machine& m, Value* value, bool absolute, bool negated) {
  if (!absolute && !negated) return value;
  const unsigned bits = value->getType()->getScalarSizeInBits();
  Value* pattern = m.ir.CreateBitCast(value, m.ir.getIntNTy(bits));
  if (absolute) pattern = m.ir.CreateAnd(pattern, llvm::APInt::getSignedMaxValue(bits));
  if (negated) pattern = m.ir.CreateXor(pattern, llvm::APInt::getSignMask(bits));
  return m.ir.CreateBitCast(pattern, value->getType());
}

/// To [0, 1], and NaN to 0.
Value* clamped(Machine& m, Value* value) {
  llvm::Type* type = value->getType();
  if (!type->isFloatingPointTy()) throw m.refusal("with the modifier clamp");
  return m.ir.CreateMinNum(m.ir.CreateMaxNum(value, llvm::ConstantFP::get(type, 0.0)),
                           llvm::ConstantFP::get(type, 1.0));
}

/// The DPP modifiers of an instruction, which fetch its first source from another lane.
class DataParallel {
 public:
  explicit DataParallel(Machine& m)
      : m_(m),
        control_(take_control(m)),
        rows_(m.take_number("row_mask", 15)),
        banks_(m.take_number("bank_mask", 15)),
        zero_if_missing_(m.take("bound_ctrl")) {}

  explicit operator bool() const { return control_.has_value(); }

  Value* fetch(Value* own) const { return move(llvm::Constant::getNullValue(own->getType()), own); }

  /// Whether this lane writes its result: it is not masked, and has a source or takes 0 for one.
  Value* writes() const {
    if (!zero_if_missing_) return m_.ir.CreateIsNotNull(fetch(m_.ir.getInt32(1)));
    if (rows_ == 15 && banks_ == 15) return m_.ir.getTrue();
    return m_.ir.CreateIsNull(move(m_.ir.getInt32(1), m_.ir.getInt32(0)));
  }

 private:
  /// The number by which llvm.amdgcn.update.dpp knows the pattern.
  static std::optional<unsigned> take_control(Machine& m) {
    if (m.instruction().modifiers.contains("quad_perm")) return m.take_list("quad_perm", 0, 2);
    if (const auto lane = m.take("row_bcast")) return lane == "15" ? 0x142 : 0x143;
    // The pattern's argument, if any, is added to the number here.
    static const std::map<std::string, unsigned> patterns{
        {"row_shl", 0x100},   {"row_shr", 0x110},      {"row_ror", 0x120},
        {"wave_shl", 0x12F},  {"wave_rol", 0x133},     {"wave_shr", 0x137},
        {"wave_ror", 0x13B},  {"row_mirror", 0x140},   {"row_half_mirror", 0x141},
        {"row_share", 0x150}, {"row_newbcast", 0x150}, {"row_xmask", 0x160}};
    for (const auto& [name, base] : patterns) {
      if (const auto count = m.take(name)) return base + (count->empty() ? 0 : std::stoi(*count));
    }
    return std::nullopt;
  }

  Value* move(Value* old, Value* source) const {
    llvm::IRBuilder<>& ir = m_.ir;
    return m_.call(llvm::Intrinsic::amdgcn_update_dpp, source->getType(),
                   {old, source, ir.getInt32(*control_), ir.getInt32(rows_), ir.getInt32(banks_),
                    ir.getInt1(zero_if_missing_)});
  }

  Machine& m_;
  std::optional<unsigned> control_;
  unsigned rows_, banks_;
  bool zero_if_missing_;
};

/// The whole register, once `part` of it has received the low bits of a result.
Value* placed(Machine& m, Value* result, Selection part, const std::string& rest) {
  llvm::IRBuilder<>& ir = m.ir;
  result = ir.CreateBitCast(result, ir.getIntNTy(result->getType()->getScalarSizeInBits()));
  result = ir.CreateIntCast(ir.CreateZExtOrTrunc(result, ir.getIntNTy(part.bits)), ir.getInt32Ty(),
                            rest == "UNUSED_SEXT");
  result = ir.CreateShl(result, part.first);
  if (rest != "UNUSED_PRESERVE") return result;
  const auto kept = ~llvm::APInt::getBitsSet(32, part.first, part.first + part.bits);
  return ir.CreateOr(result, ir.CreateAnd(m.previous(0), kept));
}

void run_with_modifiers(Machine& m, const Operation& operation) {
  llvm::IRBuilder<>& ir = m.ir;
  const unsigned operands = m.instruction().operands.size();
  const DataParallel dpp(m);
  const bool is_short = operation.signature.find_first_of("hw") != std::string::npos;
  const unsigned high_halves = is_short ? m.take_list("op_sel") : 0;

  Values sources;
  for (unsigned i = 1; i < operation.signature.size(); ++i) {
    llvm::Type* type = type_named(m, operation.signature[i]);
    if (i >= operands) {
      sources.push_back(m.read(0, type));
      continue;
    }
    auto part = take_selection(m, "src" + std::to_string(i - 1) + "_sel");
    if (high_halves >> (i - 1) & 1) part = {16, 16};
    Value* source = part ? selected(m, i, *part, type) : m.read(i, type);
    if (dpp && i == 1) source = dpp.fetch(source);
    const auto [absolute, negated] = m.take_sign_modifiers(i);
    sources.push_back(with_sign_modifiers(m, source, absolute, negated));
  }
  if (operands > operation.signature.size()) throw m.refusal("with these operands");

  Value* result = operation.compute(m, sources);
  if (m.take("clamp")) result = clamped(m, result);
  auto part = take_selection(m, "dst_sel");
  std::optional<std::string> rest = m.take("dst_unused");
  if (!rest && result->getType()->getScalarSizeInBits() == 16) {
    // Before RDNA, only the instructions that can choose a half keep the other one.
    const bool is_high = high_halves >> (operands - 1) & 1;
    part = {is_high ? 16U : 0U, 16};
    if (m.chip.keeps_other_half || operands == 4 || is_high) rest = "UNUSED_PRESERVE";
  }
  if (part) result = placed(m, result, *part, rest.value_or("UNUSED_PAD"));
  if (Value* writes = dpp ? dpp.writes() : ir.getTrue(); writes != ir.getTrue()) {
    if (result->getType()->getScalarSizeInBits() != 32) throw m.refusal("with masked DPP");
    result = ir.CreateSelect(writes, ir.CreateBitCast(result, ir.getInt32Ty()), m.previous(0));
  }
  m.write(0, result);
}

void run_on_both_halves(Machine& m, const Operation& operation) {
  llvm::IRBuilder<>& ir = m.ir;
  llvm::Type* type = type_named(m, operation.signature[0]);
  auto* pair = llvm::FixedVectorType::get(type, 2);
  const std::array takes_high{m.take_list("op_sel"), m.take_list("op_sel_hi", ~0U)};
  const std::array negates{m.take_list("neg_lo"), m.take_list("neg_hi")};
  const bool clamps = m.take("clamp").has_value();

  Value* result = llvm::PoisonValue::get(pair);
  for (const unsigned half : {0U, 1U}) {
    Values sources;
    for (unsigned i = 1; i < operation.signature.size(); ++i) {
      const unsigned chosen = takes_high[half] >> (i - 1) & 1;
      const bool is_constant = m.operand(i).words.empty();
      if (is_constant && chosen == 1 && m.operand(i).integer != 0) {
        throw m.refusal("on the high half of a constant");
      }
      Value* source =
          is_constant ? m.read(i, type) : ir.CreateExtractElement(m.read(i, pair), chosen);
      sources.push_back(with_sign_modifiers(m, source, false, negates[half] >> (i - 1) & 1));
    }
    Value* element = operation.compute(m, sources);
    result = ir.CreateInsertElement(result, clamps ? clamped(m, element) : element, half);
  }
  m.write(0, result);
}

}  // namespace

Semantics with_modifiers(Operation operation) {
  return [operation = std::move(operation)](Machine& m) { run_with_modifiers(m, operation); };
}

Semantics on_both_halves(Operation operation) {
  return [operation = std::move(operation)](Machine& m) { run_on_both_halves(m, operation); };
}

Operation as_binary(std::string signature, llvm::Instruction::BinaryOps opcode) {
  return {std::move(signature),
          [opcode](Machine& m, const Values& x) { return m.ir.CreateBinOp(opcode, x[0], x[1]); }};
}

Operation as_intrinsic(std::string signature, llvm::Intrinsic::ID intrinsic) {
  const char result = signature[0];
  return {std::move(signature),
          [=](Machine& m, const Values& x) { return m.call(intrinsic, type_named(m, result), x); }};
}

Operation as_shift(std::string signature, llvm::Instruction::BinaryOps opcode) {
  return {std::move(signature), [opcode](Machine& m, const Values& x) {
            llvm::Type* type = x[0]->getType();
            Value* amount = m.ir.CreateAnd(x[1], type->getScalarSizeInBits() - 1);
            return m.ir.CreateBinOp(opcode, x[0], m.ir.CreateZExt(amount, type));
          }};
}

}  // namespace hipemu
