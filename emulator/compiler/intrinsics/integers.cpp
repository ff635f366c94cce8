// Intrinsics of integer arithmetic and bit fields.
#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

/// How many bits of a lane the element leaves unused.
unsigned spare_bits(const Element& x) { return (x.a.wide() ? 64 : 32) - x.bits; }

Reg apply_with_sign(const Element& x, Op op, Reg a, Reg b) {
  a = x.emit.with_sign(a, x.bits);
  return x.emit.clip(x.emit.op(op, a, x.emit.with_sign(b, x.bits)), x.bits);
}

Meaning without_sign(Op op) {
  return for_each_element([op](const Element& x) { return x.emit.op(op, x.a, x.b, x.c); });
}

Meaning with_sign(Op op) {
  return for_each_element([op](const Element& x) { return apply_with_sign(x, op, x.a, x.b); });
}

Reg absolute(const Element& x) {
  return apply_with_sign(x, Op::smax, x.a, x.emit.op(Op::sub, x.emit.like(x.a, 0), x.a));
}

Reg leading_zeros(const Element& x) {
  return x.emit.op(Op::sub, x.emit.op(Op::leading_zeros, x.a), spare_bits(x));
}

Reg trailing_zeros(const Element& x) {
  return x.emit.op(Op::umin, x.emit.op(Op::trailing_zeros, x.a), x.bits);
}

Reg reverse_bits(const Element& x) {
  return x.emit.op(Op::lshr, x.emit.op(Op::reverse_bits, x.a), spare_bits(x));
}

Reg reverse_bytes(const Element& x) {
  Parts bytes = x.emit.repack({x.a}, {x.bits}, Widths(x.bits / 8, 8));
  std::ranges::reverse(bytes);
  return x.emit.repack(bytes, Widths(x.bits / 8, 8), {x.bits})[0];
}

Reg subtract_to_zero(const Element& x) {
  return x.emit.op(Op::sub, x.emit.op(Op::umax, x.a, x.b), x.b);
}

Reg add_to_all_ones(const Element& x) {
  const Reg room = x.emit.op(Op::bit_xor, x.a, llvm::maskTrailingOnes<std::uint64_t>(x.bits));
  return x.emit.op(Op::add, x.a, x.emit.op(Op::umin, x.b, room));
}

/// Shifts a:b by c units of 2^`unit_log` bits.
Meaning funnel_shift(bool left, unsigned unit_log = 0) {
  return for_each_element([=](const Element& x) {
    if (!llvm::isPowerOf2_32(x.bits)) throw x.call.refusal();
    Emitter& emit = x.emit;
    const Reg amount = unit_log != 0 ? emit.op(Op::shl, x.c, unit_log) : x.c;
    const Reg near = emit.op(Op::bit_and, amount, x.bits - 1);
    // Two steps, because the far operand may have to move by its whole width.
    const Reg far = emit.op(Op::bit_xor, near, x.bits - 1);
    const Reg high = emit.op(Op::shl, left ? x.a : emit.op(Op::shl, x.a, 1), left ? near : far);
    const Reg low = emit.op(Op::lshr, left ? emit.op(Op::lshr, x.b, 1) : x.b, left ? far : near);
    return emit.clip(emit.op(Op::bit_or, high, low), x.bits);
  });
}

Reg unsigned_field(const Element& x) {
  if (x.bits != 32) throw x.call.refusal();
  const Reg mask = x.emit.op(Op::sub, x.emit.op(Op::shl, x.emit.narrow(1), x.c), 1);
  return x.emit.op(Op::bit_and, x.emit.op(Op::lshr, x.a, x.b), mask);
}

Reg signed_field(const Element& x) {
  if (x.bits != 32) throw x.call.refusal();
  const Reg width = x.emit.op(Op::bit_and, x.c, 31);
  const Reg above = x.emit.op(Op::sub, x.emit.narrow(32), width);
  const Reg field = x.emit.op(Op::shl, x.emit.op(Op::ashr, x.a, x.b), above);
  return x.emit.select(width, x.emit.op(Op::ashr, field, above), x.emit.narrow(0));
}

/// Gives the result and whether it overflowed.
Meaning checked(Op op, bool is_signed) {
  return [=](const Call& call) -> Parts {
    Emitter& emit = call.emit;
    const Reg a = call[0];
    const Reg b = call[1];
    const unsigned bits = call.type(0)->getScalarSizeInBits();
    if (!is_signed && op != Op::mul) {
      const Reg result = emit.clip(emit.op(op, a, b), bits);
      return {result,
              op == Op::add ? emit.compare(Op::ult, result, a) : emit.compare(Op::ult, a, b)};
    }
    if (bits > 32) throw call.refusal();
    const auto widen = [&](Reg x) {
      return is_signed ? emit.sign_extend(x, bits, true) : emit.resize(x, true);
    };
    const Reg exact = emit.op(op, widen(a), widen(b));
    const Reg result = emit.clip(exact, bits);
    return {result, emit.compare(Op::ne, widen(result), exact)};
  };
}

/// The operands are two words of `terms` elements, an addend, and whether the sum saturates.
Meaning dot_product(unsigned terms, bool is_signed) {
  return [=](const Call& call) {
    if (call.immediate(3) != 0) throw Refusal("a dot product that saturates");
    Emitter& emit = call.emit;
    const auto elements = [&](unsigned operand) {
      Parts out = call.fields(operand, terms, 32 / terms);
      for (Reg& element : out) element = is_signed ? emit.with_sign(element, 32 / terms) : element;
      return out;
    };
    const Parts a = elements(0);
    const Parts b = elements(1);
    Reg sum = call[2];
    for (unsigned i = 0; i < terms; ++i) sum = emit.op(Op::add, sum, emit.op(Op::mul, a[i], b[i]));
    return Parts{sum};
  };
}

Meaning reduce_vector(Op op) {
  return [op](const Call& call) {
    const unsigned bits = call.type(0)->getScalarSizeInBits();
    if (bits > 64) throw call.refusal();
    const Parts& elements = call.parts(0);
    Reg total = elements[0];
    for (const Reg element : llvm::drop_begin(elements)) total = call.emit.op(op, total, element);
    return Parts{call.emit.clip(total, bits)};
  };
}

}  // namespace

Meanings integer_meanings() {
  return {
      {"umin", without_sign(Op::umin)},
      {"umax", without_sign(Op::umax)},
      {"smin", with_sign(Op::smin)},
      {"smax", with_sign(Op::smax)},
      {"abs", for_each_element(absolute)},
      {"ctpop", without_sign(Op::popcount)},
      {"ctlz", for_each_element(leading_zeros)},
      {"cttz", for_each_element(trailing_zeros)},
      {"bitreverse", for_each_element(reverse_bits)},
      {"bswap", for_each_element(reverse_bytes)},
      {"usub.sat", for_each_element(subtract_to_zero)},
      {"uadd.sat", for_each_element(add_to_all_ones)},
      {"fshl", funnel_shift(true)},
      {"fshr", funnel_shift(false)},
      {"uadd.with.overflow", checked(Op::add, false)},
      {"usub.with.overflow", checked(Op::sub, false)},
      {"umul.with.overflow", checked(Op::mul, false)},
      {"sadd.with.overflow", checked(Op::add, true)},
      {"ssub.with.overflow", checked(Op::sub, true)},
      {"smul.with.overflow", checked(Op::mul, true)},
      {"vector.reduce.add", reduce_vector(Op::add)},
      {"vector.reduce.mul", reduce_vector(Op::mul)},
      {"vector.reduce.and", reduce_vector(Op::bit_and)},
      {"vector.reduce.or", reduce_vector(Op::bit_or)},
      {"vector.reduce.xor", reduce_vector(Op::bit_xor)},
      {"vector.reduce.umin", reduce_vector(Op::umin)},
      {"vector.reduce.umax", reduce_vector(Op::umax)},

      {"amdgcn.alignbyte", funnel_shift(false, 3)},
      {"amdgcn.perm", without_sign(Op::permute_bytes)},
      {"amdgcn.ubfe", for_each_element(unsigned_field)},
      {"amdgcn.sbfe", for_each_element(signed_field)},
      {"amdgcn.sdot2", dot_product(2, true)},
      {"amdgcn.sdot4", dot_product(4, true)},
      {"amdgcn.sdot8", dot_product(8, true)},
      {"amdgcn.udot2", dot_product(2, false)},
      {"amdgcn.udot4", dot_product(4, false)},
      {"amdgcn.udot8", dot_product(8, false)},
  };
}

}  // namespace hipemu
