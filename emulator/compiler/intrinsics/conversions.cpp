// Intrinsics that convert between formats, most of them to or from several values packed in a word.
#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

Reg decode(Emitter& emit, Reg code, Format format) {
  return emit.value(false, {.op = Op::from_fp8, .a = code, .imm = static_cast<int>(format)});
}

Reg encode(Emitter& emit, Reg real, Format format) {
  return emit.value(false, {.op = Op::to_fp8, .a = real, .imm = static_cast<int>(format)});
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

}  // namespace

Meanings conversion_meanings() {
  return {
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
