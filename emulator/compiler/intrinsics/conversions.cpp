// Intrinsics that convert between formats, most of them to or from several values packed in a word.
#include <llvm/ADT/StringExtras.h>

#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

Reg decode(const Call& call, Reg code, Format format) {
  const auto own = static_cast<int>(call.chip().own(format));
  return call.emit.value(false, {.op = Op::from_small, .a = code, .imm = own});
}

Reg encode(const Call& call, Reg real, Format format, Reg random = {}) {
  const auto own = static_cast<int>(call.chip().own(format));
  return call.emit.value(false, {.op = Op::to_small, .a = real, .b = random, .imm = own});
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
      out.push_back(decode(call, bytes[(count * call.immediate(1) + i) % 4], format));
    }
    return out;
  };
}

/// The operands are two floats, a word, and which half of it they replace.
Meaning pack_bytes(Format format) {
  return [=](const Call& call) {
    Parts bytes = call.fields(2, 4, 8);
    for (const unsigned i : {0U, 1U}) {
      bytes[2 * call.immediate(3) + i] = encode(call, call[i], format);
    }
    return call.result_of(bytes, 8);
  };
}

/// The operands are a float, random bits to round it with, a word, and which byte of it to replace.
Meaning pack_byte_randomly(Format format) {
  return [=](const Call& call) {
    Parts bytes = call.fields(2, 4, 8);
    bytes[call.immediate(3) % 4] = encode(call, call[0], format, call[1]);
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

/// Multiplies or divides by the power of two that is the exponent of a float. The rest of that
/// float is ignored, and the highest exponent means NaN.
Reg scaled(const Call& call, Reg real, Reg scale, bool divides) {
  Emitter& emit = call.emit;
  const Reg field = emit.extract(scale, 23, 8);
  const Reg bias = emit.narrow(127);
  const Reg power = divides ? emit.op(Op::sub, bias, field) : emit.op(Op::sub, field, bias);
  const Reg is_nan = emit.compare(Op::eq, field, emit.narrow(255));
  return emit.select(is_nan, emit.narrow(0x7FC00000), emit.op(Op::ldexp, real, power));
}

/// The operands are packed codes, the scale, and perhaps which group of the codes to convert.
Meaning unpack_scaled(Format format) {
  return [format](const Call& call) {
    const unsigned count = widths_of(call.source.getType()).size();
    const unsigned group = call.source.arg_size() > 2 ? call.immediate(2) % 4 : 0;
    const Parts codes = call.fields(0, count * (group + 1), bits_of(format));
    Parts out;
    for (const Reg code : llvm::ArrayRef(codes).take_back(count)) {
      const Reg real = scaled(call, decode(call, code, format), call[1], false);
      out.push_back(call.translator.from_real(real, call.source.getType()));
    }
    return out;
  };
}

/// The operands are two halves, a word, the scale, which byte to convert and which half to replace.
Meaning unpack_scaled_into_half(Format format) {
  return [format](const Call& call) {
    const Reg code = call.fields(1, 4, 8)[call.immediate(3) % 4];
    const Reg real = scaled(call, decode(call, code, format), call[2], false);
    Parts halves = call.parts(0);
    halves[call.immediate(4)] = call.translator.from_real(real, call.type(0));
    return halves;
  };
}

/// The elements of the operands from `first` up to the scale, taken from each in turn.
Parts encode_scaled(const Call& call, Format format, unsigned first, unsigned scale) {
  Parts codes;
  for (std::size_t i = 0; i < call.parts(first).size(); ++i) {
    for (unsigned operand = first; operand < scale; ++operand) {
      const Reg real = call.translator.to_real(call.parts(operand)[i], call.type(operand));
      codes.push_back(encode(call, scaled(call, real, call[scale], true), format));
    }
  }
  return codes;
}

/// The operands are a word, two reals, the scale, and which pair of codes in the word to replace.
Meaning pack_scaled_pair(Format format) {
  return [format](const Call& call) {
    const unsigned last = call.source.arg_size() - 1;
    Parts codes = call.fields(0, 32 / bits_of(format), bits_of(format));
    llvm::copy(encode_scaled(call, format, 1, last - 1),
               codes.begin() + 2 * call.immediate(last) % codes.size());
    return call.result_of(codes, bits_of(format));
  };
}

/// The operands are 32 reals in one vector or in two, and the scale.
Meaning pack_scaled_32(Format format) {
  return [format](const Call& call) {
    return call.result_of(encode_scaled(call, format, 0, call.source.arg_size() - 1),
                          bits_of(format));
  };
}

Meanings scaled_meanings() {
  const std::map<std::string, Format> formats{{"fp8", Format::e4m3},
                                              {"bf8", Format::e5m2},
                                              {"fp6", Format::e2m3},
                                              {"bf6", Format::e3m2},
                                              {"fp4", Format::e2m1}};
  Meanings meanings;
  const auto named = [&](const auto&... words) -> Meaning& {
    return meanings[llvm::join_items('.', "amdgcn.cvt.scalef32", words...)];
  };
  for (const auto& [small, format] : formats) {
    const bool in_pairs = bits_of(format) != 6;
    for (const char* real : {"f32", "f16", "bf16"}) {
      named(in_pairs ? "pk" : "pk32", real, small) = unpack_scaled(format);
      named(in_pairs ? "pk" : "pk32", small, real) =
          in_pairs ? pack_scaled_pair(format) : pack_scaled_32(format);
    }
    if (!in_pairs) named("2xpk16", small, "f32") = pack_scaled_32(format);
    if (bits_of(format) != 8) continue;
    named("f32", small) = unpack_scaled(format);
    named("f16", small) = unpack_scaled_into_half(format);
  }
  return meanings;
}

}  // namespace

Meanings conversion_meanings() {
  Meanings meanings{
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
  meanings.merge(scaled_meanings());
  return meanings;
}

}  // namespace hipemu
