#include "checkers/undefined_bits.hpp"

namespace hipemu {
namespace {

u64 spread_sign(u64 bits, unsigned width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

u64 unclipped(const Instruction& in, const Operand& a, const Operand& b, const Operand& c) {
  const unsigned width = in.a.wide() ? 64 : 32;
  const u64 any = a.undefined | b.undefined | c.undefined;
  const u64 all = any != 0 ? ~u64{0} : 0;
  const u64 both = a.undefined & b.undefined;
  const unsigned shift = b.value % width;
  const auto is_zero = [](Operand x) { return (x.value | x.undefined) == 0; };
  switch (in.op) {
    case Op::move:
    case Op::resize:
    case Op::bit_xor: return any;
    case Op::select: return a.undefined ? all : a.value ? b.undefined : c.undefined;
    case Op::sign_extend: return spread_sign(any, in.size);
    case Op::extract: return any >> in.imm & low_bits(in.size);
    case Op::deposit: return a.undefined | b.undefined << in.imm;
    case Op::bit_and: return both | (a.undefined & b.value) | (b.undefined & a.value);
    case Op::bit_or: return both | (a.undefined & ~b.value) | (b.undefined & ~a.value);
    case Op::shl: return b.undefined ? all : any << shift;
    case Op::lshr: return b.undefined ? all : any >> shift;
    case Op::ashr: return b.undefined ? all : spread_sign(any >> shift, width - shift);
    case Op::mul:
      if (is_zero(a) || is_zero(b)) return 0;
      [[fallthrough]];
    case Op::add:
    case Op::sub: return any | -any;  // Carries only go up.
    case Op::permute_bytes: {
      const u64 bytes = a.undefined << 32 | b.undefined;
      u64 out = 0;
      for (unsigned i = 0; i < 32; i += 8) {
        const unsigned selector = c.value >> i & 0xFF;
        out |= (selector < 8 ? bytes >> 8 * selector & 0xFF : selector < 12 ? all & 0xFF : 0) << i;
      }
      return c.undefined ? all : out;
    }
    case Op::eq:
    case Op::ne: return (a.value ^ b.value) & ~any ? 0 : all & 1;
    case Op::ult:
    case Op::ule:
    case Op::slt:
    case Op::sle:
    case Op::fcompare:
    case Op::fclass: return all & 1;
    case Op::to_half:
    case Op::to_half_toward_zero:
    case Op::to_bfloat: return all & 0xFFFF;
    case Op::to_small: return all & low_bits(bits_of(static_cast<Format>(in.imm)));
    default: return all;
  }
}

}  // namespace

u64 undefined_result(const Instruction& in, const Operand& a, const Operand& b, const Operand& c) {
  return unclipped(in, a, b, c) & low_bits(in.out.wide() ? 64 : 32);
}

bool only_moves_bits(Op op) {
  return op <= Op::deposit || (op >= Op::bit_and && op <= Op::ashr) || op == Op::permute_bytes;
}

}  // namespace hipemu
