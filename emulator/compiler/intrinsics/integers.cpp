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
    if (bits == 64 && !is_signed) {
      return {emit.op(op, a, b), emit.compare(Op::ne, emit.op(Op::mul_high, a, b), emit.wide(0))};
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

/// On overflow the result has the wrong sign, and becomes the limit on the other side.
Meaning saturating_with_sign(Op op) {
  return for_each_element([op](const Element& x) {
    Emitter& emit = x.emit;
    const Reg wrapped = emit.clip(emit.op(op, x.a, x.b), x.bits);
    const Reg flipped = emit.op(Op::bit_xor, wrapped, x.a);
    const Reg opposed = emit.op(Op::bit_xor, op == Op::add ? wrapped : x.a, x.b);
    const Reg overflows = emit.extract(emit.op(Op::bit_and, flipped, opposed), x.bits - 1, 1);
    const Reg limit = emit.op(Op::add, emit.op(Op::lshr, x.a, x.bits - 1), llvm::maxIntN(x.bits));
    return emit.select(overflows, limit, wrapped);
  });
}

/// Gives -1, 0 or 1.
Meaning three_way(llvm::CmpInst::Predicate less) {
  return for_each_element([less](const Element& x) {
    const unsigned bits = x.call.source.getType()->getScalarSizeInBits();
    const Reg below = x.call.translator.compare(less, x.type, x.a, x.b);
    const Reg above = x.call.translator.compare(less, x.type, x.b, x.a);
    return x.emit.clip(x.emit.sign_extend(x.emit.op(Op::sub, above, below), 32, bits > 32), bits);
  });
}

/// The result is the product's bits from `first_bit` on.
Meaning product_of_24_bits(bool is_signed, unsigned first_bit) {
  return [=](const Call& call) {
    Emitter& emit = call.emit;
    const auto factor = [&](Reg x) {
      return is_signed ? emit.sign_extend(x, 24, true) : emit.resize(emit.clip(x, 24), true);
    };
    const Reg left = factor(call[0]);
    return Parts{emit.extract(emit.op(Op::mul, left, factor(call[1])), first_bit,
                              call.source.getType()->getIntegerBitWidth())};
  };
}

/// Adds the absolute differences of the fields of two words, shifted left, to a third. A masked
/// sum leaves out each field that is 0 in the second word.
Meaning sum_of_differences(unsigned bits, unsigned shift, bool is_masked) {
  return [=](const Call& call) {
    Emitter& emit = call.emit;
    const Parts first = call.fields(0, 32 / bits, bits);
    Reg sum = call[2];
    for (const auto [a, b] : llvm::zip(first, call.fields(1, 32 / bits, bits))) {
      const Reg larger = emit.op(Op::umax, a, b);
      Reg difference = emit.op(Op::sub, larger, emit.op(Op::umin, a, b));
      if (is_masked) difference = emit.select(b, difference, emit.narrow(0));
      sum = emit.op(Op::add, sum, emit.op(Op::shl, difference, shift));
    }
    return Parts{sum};
  };
}

/// The means of the bytes of two words. The low bit of each byte of a third rounds them up.
Parts mean_of_bytes(const Call& call) {
  Emitter& emit = call.emit;
  Parts means = call.fields(0, 4, 8);
  for (unsigned i = 0; i < 4; ++i) {
    const Reg sum = emit.op(Op::add, means[i], emit.extract(call[1], 8 * i, 8));
    means[i] = emit.op(Op::lshr, emit.op(Op::add, sum, emit.extract(call[2], 8 * i, 1)), 1);
  }
  return call.result_of(means, 8);
}

/// The last operand is a truth table, in which the bits of a, b and c count 4, 2 and 1.
Reg any_function_of_bits(const Element& x) {
  Reg result = x.emit.narrow(0);
  for (unsigned row = 0; row < 8; ++row) {
    if (!(x.call.immediate(3) >> row & 1)) continue;
    Reg term = x.emit.narrow(llvm::maxUIntN(x.bits));
    for (const auto& [input, weight] : {std::pair(x.a, 4U), {x.b, 2U}, {x.c, 1U}}) {
      term =
          x.emit.op(Op::bit_and, term, row & weight ? input : x.emit.op(Op::bit_xor, input, ~0U));
    }
    result = x.emit.op(Op::bit_or, result, term);
  }
  return result;
}

/// One operand of a dot product.
struct Factors {
  unsigned operand;
  bool is_signed;
};

/// The last two operands are an addend, and whether the sum saturates.
Parts dot(const Call& call, unsigned terms, Factors left, Factors right, bool has_sign) {
  Emitter& emit = call.emit;
  const bool saturates = call.immediate(call.source.arg_size() - 1) != 0;
  const auto extended = [&](Reg x, unsigned bits, bool is_signed) {
    return is_signed ? emit.sign_extend(x, bits, saturates) : emit.resize(x, saturates);
  };
  const auto elements = [&](Factors factors) {
    Parts out = call.fields(factors.operand, terms, 32 / terms);
    for (Reg& element : out) element = extended(element, 32 / terms, factors.is_signed);
    return out;
  };
  const Parts a = elements(left);
  const Parts b = elements(right);
  Reg sum = extended(call[call.source.arg_size() - 2], 32, has_sign);
  for (unsigned i = 0; i < terms; ++i) sum = emit.op(Op::add, sum, emit.op(Op::mul, a[i], b[i]));
  if (!saturates) return {sum};
  sum = emit.op(Op::smin, sum, has_sign ? llvm::maxIntN(32) : llvm::maxUIntN(32));
  return {emit.clip(emit.op(Op::smax, sum, llvm::minIntN(32)), 32)};
}

Meaning dot_product(unsigned terms, bool is_signed) {
  return
      [=](const Call& call) { return dot(call, terms, {0, is_signed}, {1, is_signed}, is_signed); };
}

/// Before each word is an operand that says whether its elements have a sign.
Meaning mixed_dot_product(unsigned terms) {
  return [=](const Call& call) {
    return dot(call, terms, {1, call.immediate(0) != 0}, {3, call.immediate(2) != 0}, true);
  };
}

Meaning reduce_vector(Op op) {
  return [op](const Call& call) {
    const unsigned bits = call.type(0)->getScalarSizeInBits();
    if (bits > 64) throw call.refusal();
    Reg total;
    for (Reg element : call.parts(0)) {
      if (op == Op::smin || op == Op::smax) element = call.emit.with_sign(element, bits);
      total = total ? call.emit.op(op, total, element) : element;
    }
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
      {"sadd.sat", saturating_with_sign(Op::add)},
      {"ssub.sat", saturating_with_sign(Op::sub)},
      {"scmp", three_way(llvm::CmpInst::ICMP_SLT)},
      {"ucmp", three_way(llvm::CmpInst::ICMP_ULT)},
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
      {"vector.reduce.smin", reduce_vector(Op::smin)},
      {"vector.reduce.smax", reduce_vector(Op::smax)},
      {"vector.reduce.umin", reduce_vector(Op::umin)},
      {"vector.reduce.umax", reduce_vector(Op::umax)},

      {"amdgcn.alignbyte", funnel_shift(false, 3)},
      {"amdgcn.perm", without_sign(Op::permute_bytes)},
      {"amdgcn.ubfe", for_each_element(unsigned_field)},
      {"amdgcn.sbfe", for_each_element(signed_field)},
      {"amdgcn.mul.i24", product_of_24_bits(true, 0)},
      {"amdgcn.mul.u24", product_of_24_bits(false, 0)},
      {"amdgcn.mulhi.i24", product_of_24_bits(true, 32)},
      {"amdgcn.mulhi.u24", product_of_24_bits(false, 32)},
      {"amdgcn.sad.u8", sum_of_differences(8, 0, false)},
      {"amdgcn.sad.hi.u8", sum_of_differences(8, 16, false)},
      {"amdgcn.sad.u16", sum_of_differences(16, 0, false)},
      {"amdgcn.msad.u8", sum_of_differences(8, 0, true)},
      {"amdgcn.bitop3", for_each_element(any_function_of_bits)},
      {"amdgcn.lerp", mean_of_bytes},
      {"amdgcn.sudot4", mixed_dot_product(4)},
      {"amdgcn.sudot8", mixed_dot_product(8)},
      {"amdgcn.sdot2", dot_product(2, true)},
      {"amdgcn.sdot4", dot_product(4, true)},
      {"amdgcn.sdot8", dot_product(8, true)},
      {"amdgcn.udot2", dot_product(2, false)},
      {"amdgcn.udot4", dot_product(4, false)},
      {"amdgcn.udot8", dot_product(8, false)},
  };
}

}  // namespace hipemu
