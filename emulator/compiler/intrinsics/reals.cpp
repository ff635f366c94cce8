// Intrinsics of floating-point arithmetic.
#include <bit>

#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

Reg apply(const Element& x, Op op, Reg a, Reg b = {}, Reg c = {}) {
  return x.call.translator.real_op(op, x.type, a, b, c);
}
Reg widened(const Element& x) { return x.call.translator.to_real(x.a, x.type); }
Reg narrowed(const Element& x, Reg real) { return x.call.translator.from_real(real, x.type); }
std::uint64_t sign_bit(const Element& x) { return std::uint64_t{1} << (x.bits - 1); }

Meaning real(Op op) {
  return for_each_element([op](const Element& x) { return apply(x, op, x.a, x.b, x.c); });
}

Reg unchanged(const Element& x) { return x.a; }

Reg magnitude(const Element& x) { return x.emit.op(Op::bit_and, x.a, sign_bit(x) - 1); }

Reg copy_sign(const Element& x) {
  const Reg rest = magnitude(x);
  return x.emit.op(Op::bit_or, rest, x.emit.op(Op::bit_and, x.b, sign_bit(x)));
}

Reg reciprocal(const Element& x) {
  const Reg one = x.a.wide() ? x.emit.wide(std::bit_cast<std::uint64_t>(1.0))
                             : x.emit.narrow(std::bit_cast<std::uint32_t>(1.0F));
  return narrowed(x, x.emit.op(Op::fdiv, one, widened(x)));
}

Reg fraction(const Element& x) {
  const Reg exact = x.emit.op(Op::fract, widened(x));
  return x.bits == 16 ? x.emit.op(Op::to_half_toward_zero, exact) : exact;
}

Reg median(const Element& x) {
  const Reg low = apply(x, Op::fmin, x.a, x.b);
  const Reg high = apply(x, Op::fmax, x.a, x.b);
  return apply(x, Op::fmax, low, apply(x, Op::fmin, high, x.c));
}

Reg scale_by_power(const Element& x) {
  if (x.b.wide()) throw x.call.refusal();
  const Reg power = x.emit.with_sign(x.b, x.call.type(1)->getScalarSizeInBits());
  return narrowed(x, x.emit.op(Op::ldexp, widened(x), power));
}

/// The exponent is the last part of the result.
Reg exponent(const Element& x) {
  return x.emit.clip(x.emit.value(false, {.op = Op::exponent, .a = widened(x)}),
                     widths_of(x.call.source.getType()).back());
}

Parts mantissa_and_exponent(const Call& call) {
  Parts out = real(Op::mantissa)(call);
  llvm::append_range(out, for_each_element(exponent)(call));
  return out;
}

Reg two_over_pi(const Element& x) {
  if (!x.a.wide()) throw x.call.refusal();
  return x.emit.op(Op::two_over_pi, x.a, x.b);
}

Reg classify(const Element& x) {
  const bool is_half = x.type->isHalfTy();
  const std::uint16_t format = is_half ? 16 : std::max(x.bits, 32U);
  return x.emit.value(
      false, {.op = Op::fclass, .size = format, .a = is_half ? x.a : widened(x), .b = x.b});
}

}  // namespace

Meanings real_meanings() {
  return {
      {"fma", real(Op::fma)},
      {"fmuladd", real(Op::fma)},
      {"minnum", real(Op::fmin)},
      {"minimumnum", real(Op::fmin)},
      {"maxnum", real(Op::fmax)},
      {"maximumnum", real(Op::fmax)},
      {"minimum", real(Op::fminimum)},
      {"maximum", real(Op::fmaximum)},
      {"sqrt", real(Op::sqrt)},
      {"floor", real(Op::floor)},
      {"ceil", real(Op::ceil)},
      {"trunc", real(Op::trunc)},
      {"rint", real(Op::rint)},
      {"nearbyint", real(Op::rint)},
      {"roundeven", real(Op::rint)},
      {"round", real(Op::round)},
      {"exp", real(Op::exp)},
      {"exp2", real(Op::exp2)},
      {"log", real(Op::log)},
      {"log2", real(Op::log2)},
      {"log10", real(Op::log10)},
      {"sin", real(Op::sin)},
      {"cos", real(Op::cos)},
      {"canonicalize", for_each_element(unchanged)},
      {"arithmetic.fence", for_each_element(unchanged)},
      {"fabs", for_each_element(magnitude)},
      {"copysign", for_each_element(copy_sign)},
      {"ldexp", for_each_element(scale_by_power)},
      {"frexp", mantissa_and_exponent},
      {"is.fpclass", for_each_element(classify)},

      {"amdgcn.sqrt", real(Op::sqrt)},
      {"amdgcn.rsq", real(Op::rsqrt)},
      {"amdgcn.exp2", real(Op::exp2)},
      {"amdgcn.log", real(Op::log2)},
      {"amdgcn.sin", real(Op::sin_turns)},
      {"amdgcn.cos", real(Op::cos_turns)},
      {"amdgcn.frexp.mant", real(Op::mantissa)},
      {"amdgcn.frexp.exp", for_each_element(exponent)},
      {"amdgcn.rcp", for_each_element(reciprocal)},
      {"amdgcn.fract", for_each_element(fraction)},
      {"amdgcn.fmed3", for_each_element(median)},
      {"amdgcn.trig.preop", for_each_element(two_over_pi)},
      {"amdgcn.class", for_each_element(classify)},
  };
}

}  // namespace hipemu
