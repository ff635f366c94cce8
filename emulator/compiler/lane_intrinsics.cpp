// Intrinsics that work on each element of each lane by itself.
#include <llvm/ADT/StringSwitch.h>

#include <bit>

#include "compiler/translator.hpp"

namespace hipemu {
namespace {

std::optional<Op> plain_real_op(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<Op>>(name)
      .Cases({"fma", "fmuladd"}, Op::fma)
      .Cases({"minnum", "minimumnum"}, Op::fmin)
      .Cases({"maxnum", "maximumnum"}, Op::fmax)
      .Case("minimum", Op::fminimum)
      .Case("maximum", Op::fmaximum)
      .Cases({"sqrt", "amdgcn.sqrt"}, Op::sqrt)
      .Case("amdgcn.rsq", Op::rsqrt)
      .Case("floor", Op::floor)
      .Case("ceil", Op::ceil)
      .Case("trunc", Op::trunc)
      .Cases({"rint", "nearbyint", "roundeven"}, Op::rint)
      .Case("round", Op::round)
      .Case("amdgcn.frexp.mant", Op::mantissa)
      .Case("exp", Op::exp)
      .Cases({"exp2", "amdgcn.exp2"}, Op::exp2)
      .Case("log", Op::log)
      .Cases({"log2", "amdgcn.log"}, Op::log2)
      .Case("log10", Op::log10)
      .Case("sin", Op::sin)
      .Case("cos", Op::cos)
      .Case("amdgcn.sin", Op::sin_turns)
      .Case("amdgcn.cos", Op::cos_turns)
      .Default(std::nullopt);
}

}  // namespace

std::optional<Reg> Translator::real_intrinsic(llvm::StringRef name, const Call& call, Parts in) {
  const llvm::Type* type = call.getArgOperand(0)->getType()->getScalarType();
  const unsigned bits = type->getScalarSizeInBits();
  const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
  in.resize(3);
  const auto [a, b, c] = std::tuple(in[0], in[1], in[2]);

  if (const auto op = plain_real_op(name)) return real_op(*op, type, a, b, c);
  if (name == "canonicalize" || name == "arithmetic.fence") return a;
  if (name == "fabs") return emit_.op(Op::bit_and, a, sign - 1);
  if (name == "copysign") {
    const Reg magnitude = emit_.op(Op::bit_and, a, sign - 1);
    return emit_.op(Op::bit_or, magnitude, emit_.op(Op::bit_and, b, sign));
  }
  if (name == "amdgcn.rcp") {
    const Reg one = a.wide() ? emit_.wide(std::bit_cast<std::uint64_t>(1.0))
                             : emit_.narrow(std::bit_cast<std::uint32_t>(1.0F));
    return from_real(emit_.op(Op::fdiv, one, to_real(a, type)), type);
  }
  if (name == "amdgcn.fract") {
    const Reg fraction = emit_.op(Op::fract, to_real(a, type));
    return bits == 16 ? emit_.op(Op::to_half_toward_zero, fraction) : fraction;
  }
  if (name == "amdgcn.fmed3") {
    const Reg low = real_op(Op::fmin, type, a, b);
    const Reg high = real_op(Op::fmax, type, a, b);
    return real_op(Op::fmax, type, low, real_op(Op::fmin, type, high, c));
  }
  if (name == "ldexp" && !b.wide()) {
    const Reg power = with_sign(b, call.getArgOperand(1)->getType()->getScalarSizeInBits());
    return from_real(emit_.op(Op::ldexp, to_real(a, type), power), type);
  }
  if (name == "amdgcn.frexp.exp") {
    return emit_.clip(emit_.value(false, {.op = Op::exponent, .a = to_real(a, type)}),
                      call.getType()->getScalarSizeInBits());
  }
  if (name == "amdgcn.trig.preop" && a.wide()) return emit_.op(Op::two_over_pi, a, b);
  if (name == "is.fpclass" || name == "amdgcn.class") {
    const bool is_half = type->isHalfTy();
    const std::uint16_t format = is_half ? 16 : std::max(bits, 32U);
    return emit_.value(
        false, {.op = Op::fclass, .size = format, .a = is_half ? a : to_real(a, type), .b = b});
  }
  return std::nullopt;
}

std::optional<Reg> Translator::integer_intrinsic(llvm::StringRef name, const llvm::Type* type,
                                                 Parts in) {
  const unsigned bits = type->getScalarSizeInBits();
  in.resize(3);
  const auto [a, b, c] = std::tuple(in[0], in[1], in[2]);
  const unsigned spare = (a.wide() ? 64 : 32) - bits;
  const auto signed_op = [&](Op op, Reg x, Reg y) {
    x = with_sign(x, bits);
    return emit_.clip(emit_.op(op, x, with_sign(y, bits)), bits);
  };

  if (name == "umin") return emit_.op(Op::umin, a, b);
  if (name == "umax") return emit_.op(Op::umax, a, b);
  if (name == "smin") return signed_op(Op::smin, a, b);
  if (name == "smax") return signed_op(Op::smax, a, b);
  if (name == "abs") return signed_op(Op::smax, a, emit_.op(Op::sub, emit_.like(a, 0), a));
  if (name == "ctpop") return emit_.op(Op::popcount, a);
  if (name == "ctlz") return emit_.op(Op::sub, emit_.op(Op::leading_zeros, a), spare);
  if (name == "cttz") return emit_.op(Op::umin, emit_.op(Op::trailing_zeros, a), bits);
  if (name == "bitreverse") return emit_.op(Op::lshr, emit_.op(Op::reverse_bits, a), spare);
  if (name == "bswap") {
    Parts bytes = emit_.repack({a}, {bits}, Widths(bits / 8, 8));
    std::ranges::reverse(bytes);
    return emit_.repack(bytes, Widths(bits / 8, 8), {bits})[0];
  }
  if (name == "usub.sat") return emit_.op(Op::sub, emit_.op(Op::umax, a, b), b);
  if (name == "uadd.sat") {
    const Reg room = emit_.op(Op::bit_xor, a, llvm::maskTrailingOnes<std::uint64_t>(bits));
    return emit_.op(Op::add, a, emit_.op(Op::umin, b, room));
  }
  if ((name == "fshl" || name == "fshr" || name == "amdgcn.alignbyte") &&
      llvm::isPowerOf2_32(bits)) {
    const Reg amount = name == "amdgcn.alignbyte" ? emit_.op(Op::shl, c, 3) : c;
    const Reg near = emit_.op(Op::bit_and, amount, bits - 1);
    // Two steps, because the far operand may have to move by its whole width.
    const Reg far = emit_.op(Op::bit_xor, near, bits - 1);
    const bool left = name == "fshl";
    const Reg high = emit_.op(Op::shl, left ? a : emit_.op(Op::shl, a, 1), left ? near : far);
    const Reg low = emit_.op(Op::lshr, left ? emit_.op(Op::lshr, b, 1) : b, left ? far : near);
    return emit_.clip(emit_.op(Op::bit_or, high, low), bits);
  }
  if (bits != 32) return std::nullopt;

  if (name == "amdgcn.perm") return emit_.op(Op::permute_bytes, a, b, c);
  if (name == "amdgcn.ubfe") {
    const Reg mask = emit_.op(Op::sub, emit_.op(Op::shl, emit_.narrow(1), c), 1);
    return emit_.op(Op::bit_and, emit_.op(Op::lshr, a, b), mask);
  }
  if (name == "amdgcn.sbfe") {
    const Reg width = emit_.op(Op::bit_and, c, 31);
    const Reg above = emit_.op(Op::sub, emit_.narrow(32), width);
    const Reg field = emit_.op(Op::shl, emit_.op(Op::ashr, a, b), above);
    return emit_.select(width, emit_.op(Op::ashr, field, above), emit_.narrow(0));
  }
  return std::nullopt;
}

Translator::Result Translator::lane_intrinsic(const Call& call, llvm::StringRef name) {
  if (call.arg_empty() || call.getType()->isVoidTy() || call.getType()->isStructTy()) {
    return std::nullopt;
  }
  const llvm::Type* type = call.getArgOperand(0)->getType();
  if (!type->isFPOrFPVectorTy() && !type->isIntOrIntVectorTy()) return std::nullopt;
  if (type->getScalarSizeInBits() > 64) return std::nullopt;
  Parts out;
  for (std::size_t i = 0; i < parts(call.getArgOperand(0)).size(); ++i) {
    Parts in;
    for (const llvm::Value* operand : call.args()) {
      if (operand->getType()->isMetadataTy()) return std::nullopt;
      const Parts& elements = parts(operand);
      in.push_back(elements[i % elements.size()]);
    }
    const auto element = type->isFPOrFPVectorTy() ? real_intrinsic(name, call, in)
                                                  : integer_intrinsic(name, type, in);
    if (!element) return std::nullopt;
    out.push_back(*element);
  }
  return out;
}

}  // namespace hipemu
