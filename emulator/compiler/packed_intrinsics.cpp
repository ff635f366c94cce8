// Intrinsics that take or give several values in each lane.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/translator.hpp"

namespace hipemu {

/// Only gfx942 has these instructions, and its 8-bit formats are the FNUZ ones.
Translator::Result Translator::fp8_intrinsic(const Call& call, llvm::StringRef name) {
  const auto format = static_cast<std::int64_t>(name.contains("bf8") ? Format::bf8 : Format::fp8);
  const auto decode = [&](unsigned byte) {
    const Reg code = emit_.extract(argument(call, 0), 8 * byte, 8);
    return emit_.value(false, {.op = Op::from_fp8, .a = code, .imm = format});
  };
  const auto encode = [&](unsigned operand) {
    return emit_.value(false, {.op = Op::to_fp8, .a = argument(call, operand), .imm = format});
  };
  if (name == "f32.fp8" || name == "f32.bf8") return Parts{decode(immediate(call, 1) % 4)};
  if (name == "pk.f32.fp8" || name == "pk.f32.bf8") {
    const unsigned word = immediate(call, 1);
    return Parts{decode(2 * word), decode(2 * word + 1)};
  }
  if (name == "pk.fp8.f32" || name == "pk.bf8.f32") {
    Parts bytes = emit_.repack({argument(call, 2)}, {32}, Widths(4, 8));
    for (const unsigned i : {0U, 1U}) bytes[2 * immediate(call, 3) + i] = encode(i);
    return emit_.repack(bytes, Widths(4, 8), {32});
  }
  return std::nullopt;
}

Reg Translator::integer_dot(const Call& call, bool is_signed, unsigned terms) {
  if (immediate(call, 3) != 0) throw Refusal("a dot product that saturates");
  const auto elements = [&](unsigned operand) {
    const llvm::Value* value = call.getArgOperand(operand);
    Parts out = emit_.repack(parts(value), widths_of(value->getType()), Widths(terms, 32 / terms));
    for (Reg& element : out) element = is_signed ? with_sign(element, 32 / terms) : element;
    return out;
  };
  const Parts a = elements(0);
  const Parts b = elements(1);
  Reg sum = argument(call, 2);
  for (unsigned i = 0; i < terms; ++i) sum = emit_.op(Op::add, sum, emit_.op(Op::mul, a[i], b[i]));
  return sum;
}

/// The result and whether it overflowed, for operands of up to 32 bits.
Translator::Result Translator::checked_arithmetic(const Call& call, llvm::StringRef name) {
  const llvm::Type* type = call.getArgOperand(0)->getType();
  if (!type->isIntegerTy()) return std::nullopt;
  const unsigned bits = type->getIntegerBitWidth();
  const Reg a = argument(call, 0);
  const Reg b = argument(call, 1);
  if (name == "uadd" || name == "usub") {
    const Reg result = emit_.clip(emit_.op(name == "uadd" ? Op::add : Op::sub, a, b), bits);
    return Parts{result,
                 name == "uadd" ? emit_.compare(Op::ult, result, a) : emit_.compare(Op::ult, a, b)};
  }
  if (bits > 32) return std::nullopt;
  const auto widen = [&](Reg x) {
    return name[0] == 's' ? emit_.sign_extend(x, bits, true) : emit_.resize(x, true);
  };
  const Op op = name.ends_with("add") ? Op::add : name.ends_with("sub") ? Op::sub : Op::mul;
  const Reg exact = emit_.op(op, widen(a), widen(b));
  const Reg result = emit_.clip(exact, bits);
  return Parts{result, emit_.compare(Op::ne, widen(result), exact)};
}

Translator::Result Translator::packed_intrinsic(const Call& call, llvm::StringRef name) {
  if (name == "amdgcn.cvt.pkrtz") {
    return Parts{emit_.op(Op::to_half_toward_zero, argument(call, 0)),
                 emit_.op(Op::to_half_toward_zero, argument(call, 1))};
  }
  if (name.consume_front("amdgcn.cvt.")) return fp8_intrinsic(call, name);
  if (name.consume_back(".with.overflow")) return checked_arithmetic(call, name);
  if (name == "frexp") {
    const llvm::Type* type = call.getArgOperand(0)->getType();
    const Reg real = to_real(argument(call, 0), type);
    return Parts{from_real(emit_.op(Op::mantissa, real), type),
                 emit_.clip(emit_.value(false, {.op = Op::exponent, .a = real}),
                            widths_of(call.getType())[1])};
  }
  if (name.size() == 12 && (name.starts_with("amdgcn.sdot") || name.starts_with("amdgcn.udot"))) {
    return Parts{integer_dot(call, name.contains("sdot"), name.back() - '0')};
  }
  if (name.consume_front("vector.reduce.")) {
    const llvm::Type* type = call.getType();
    const auto op = llvm::StringSwitch<std::optional<Op>>(name)
                        .Case("add", Op::add)
                        .Case("mul", Op::mul)
                        .Case("and", Op::bit_and)
                        .Case("or", Op::bit_or)
                        .Case("xor", Op::bit_xor)
                        .Case("umin", Op::umin)
                        .Case("umax", Op::umax)
                        .Default(std::nullopt);
    if (!op || type->getScalarSizeInBits() > 64) return std::nullopt;
    const Parts& elements = parts(call.getArgOperand(0));
    Reg total = elements[0];
    for (const Reg element : llvm::drop_begin(elements)) total = emit_.op(*op, total, element);
    return Parts{emit_.clip(total, type->getScalarSizeInBits())};
  }
  return std::nullopt;
}

}  // namespace hipemu
