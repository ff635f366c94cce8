// Intrinsics that convert between formats, most of them to or from several values packed in a word.
#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

Reg decode(Emitter& emit, Reg code, Format format) {
  return emit.value(false, {.op = Op::from_fp8, .a = code, .imm = static_cast<int>(format)});
}

Reg encode(Emitter& emit, Reg real, Format format, Reg random = {}) {
  return emit.value(false,
                    {.op = Op::to_fp8, .a = real, .b = random, .imm = static_cast<int>(format)});
}

Parts pack_halves_toward_zero(const Call& call) {
  return {call.emit.op(Op::to_half_toward_zero, call[0]),
          call.emit.op(Op::to_half_toward_zero, call[1])};
}

/// The operands are a word, and which of its groups of `count` bytes to convert.
Meaning unpack_bytes(Format format, unsigned count) {
  return [=](const Call& call) {
    const Parts bytes = call.fields(0, 4, 8);
    Parts out;
    for (unsigned i = 0; i < count; ++i) {
      out.push_back(decode(call.emit, bytes[(count * call.immediate(1) + i) % 4], format));
    }
    return out;
  };
}

/// The operands are two floats, a word, and which half of it they replace.
Meaning pack_bytes(Format format) {
  return [=](const Call& call) {
    Parts bytes = call.fields(2, 4, 8);
    for (const unsigned i : {0U, 1U}) {
      bytes[2 * call.immediate(3) + i] = encode(call.emit, call[i], format);
    }
    return call.result_of(bytes, 8);
  };
}

/// The operands are a float, random bits to round it with, a word, and which byte of it to replace.
Meaning pack_byte_randomly(Format format) {
  return [=](const Call& call) {
    Parts bytes = call.fields(2, 4, 8);
    bytes[call.immediate(3) % 4] = encode(call.emit, call[0], format, call[1]);
    return call.result_of(bytes, 8);
  };
}

Meaning saturate_to_integer(bool is_signed) {
  return for_each_element([is_signed](const Element& x) {
    const unsigned bits = x.call.source.getType()->getScalarSizeInBits();
    if (bits > 64) throw x.call.refusal();
    return x.call.translator.to_integer_saturating(x.a, x.type, bits, is_signed);
  });
}

Meaning round_to_integer(Op rounding) {
  return for_each_element([rounding](const Element& x) {
    Translator& translator = x.call.translator;
    return translator.to_integer(translator.real_op(rounding, x.type, x.a), x.type,
                                 x.call.source.getType()->getScalarSizeInBits(), true);
  });
}

Meaning pack_shorts(bool is_signed) {
  return [is_signed](const Call& call) {
    Emitter& emit = call.emit;
    const auto clamped = [&](Reg x) {
      if (!is_signed) return emit.op(Op::umin, x, llvm::maxUIntN(16));
      x = emit.op(Op::smin, x, llvm::maxIntN(16));
      return emit.clip(emit.op(Op::smax, x, llvm::minIntN(16)), 16);
    };
    return Parts{clamped(call[0]), clamped(call[1])};
  };
}

}  // namespace

Meanings conversion_meanings() {
  return {
      {"fptosi.sat", saturate_to_integer(true)},
      {"fptoui.sat", saturate_to_integer(false)},
      {"lrint", round_to_integer(Op::rint)},
      {"llrint", round_to_integer(Op::rint)},
      {"lround", round_to_integer(Op::round)},
      {"llround", round_to_integer(Op::round)},

      {"amdgcn.cvt.pk.i16", pack_shorts(true)},
      {"amdgcn.cvt.pk.u16", pack_shorts(false)},
      {"amdgcn.cvt.sr.fp8.f32", pack_byte_randomly(Format::fp8)},
      {"amdgcn.cvt.sr.bf8.f32", pack_byte_randomly(Format::bf8)},
      {"amdgcn.cvt.pkrtz", pack_halves_toward_zero},
      {"amdgcn.cvt.f32.fp8", unpack_bytes(Format::fp8, 1)},
      {"amdgcn.cvt.f32.bf8", unpack_bytes(Format::bf8, 1)},
      {"amdgcn.cvt.pk.f32.fp8", unpack_bytes(Format::fp8, 2)},
      {"amdgcn.cvt.pk.f32.bf8", unpack_bytes(Format::bf8, 2)},
      {"amdgcn.cvt.pk.fp8.f32", pack_bytes(Format::fp8)},
      {"amdgcn.cvt.pk.bf8.f32", pack_bytes(Format::bf8)},
  };
}

}  // namespace hipemu
