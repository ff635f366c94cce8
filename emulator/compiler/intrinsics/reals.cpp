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

Reg canonical(const Element& x) { return x.type->isFloatTy() ? x.emit.flushed(x.a) : x.a; }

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

/// Zero times anything, even infinity or NaN, is +0.
Reg legacy_product(const Element& x) {
  const auto is_zero = [&](Reg factor) {
    return x.call.translator.compare(llvm::CmpInst::FCMP_OEQ, x.type, factor, x.emit.narrow(0));
  };
  const Reg first_is_zero = is_zero(x.a);
  const Reg vanishes = x.emit.op(Op::bit_or, first_is_zero, is_zero(x.b));
  return x.emit.select(vanishes, x.emit.narrow(0), apply(x, Op::fmul, x.a, x.b));
}

/// The operands are two pairs of 16-bit numbers, a float to add, and whether to clamp to [0, 1].
/// The sum is rounded once.
Meaning dot_of_pairs(bool is_bfloat) {
  return [is_bfloat](const Call& call) {
    if (call.immediate(3) != 0) throw call.refusal("with clamping");
    Emitter& emit = call.emit;
    const auto as_double = [&](Reg real) {
      return emit.value(true, {.op = Op::fresize, .a = real});
    };
    const auto factor = [&](unsigned operand, unsigned i) {
      const Reg bits = call.fields(operand, 2, 16)[i];
      return as_double(is_bfloat ? emit.op(Op::shl, bits, 16) : emit.op(Op::from_half, bits));
    };
    Reg sum = as_double(call[2]);
    for (const unsigned i : {0U, 1U}) {
      const Reg left = factor(0, i);
      sum = emit.op(Op::fma, left, factor(1, i), sum);
    }
    return Parts{emit.value(false, {.op = Op::fresize, .a = sum})};
  };
}

/// Combines the elements of all operands in order: a sum or product has a first value before its
/// vector.
Meaning fold_reals(Op op) {
  return [op](const Call& call) {
    Reg total;
    for (unsigned operand = 0; operand < call.source.arg_size(); ++operand) {
      for (const Reg element : call.parts(operand)) {
        total = total ? call.translator.real_op(op, call.type(0), total, element) : element;
      }
    }
    return Parts{total};
  };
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
      {"exp10", real(Op::exp10)},
      {"log", real(Op::log)},
      {"log2", real(Op::log2)},
      {"log10", real(Op::log10)},
      {"sin", real(Op::sin)},
      {"cos", real(Op::cos)},
      {"canonicalize", for_each_element(canonical)},
      {"arithmetic.fence", for_each_element(unchanged)},
      {"fabs", for_each_element(magnitude)},
      {"copysign", for_each_element(copy_sign)},
      {"ldexp", for_each_element(scale_by_power)},
      {"frexp", mantissa_and_exponent},
      {"is.fpclass", for_each_element(classify)},
      {"vector.reduce.fadd", fold_reals(Op::fadd)},
      {"vector.reduce.fmul", fold_reals(Op::fmul)},
      {"vector.reduce.fmin", fold_reals(Op::fmin)},
      {"vector.reduce.fmax", fold_reals(Op::fmax)},

      {"amdgcn.fmul.legacy", for_each_element(legacy_product)},
      {"amdgcn.fdot2", dot_of_pairs(false)},
      {"amdgcn.fdot2.f32.bf16", dot_of_pairs(true)},
      {"amdgcn.fdot2c.f32.bf16", dot_of_pairs(true)},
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
