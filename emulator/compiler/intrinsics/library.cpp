// The functions of AMD's device library that the emulator supplies itself, and its own markers.
#include "compiler/intrinsics/call.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

Parts cover(const Call& call) {
  const std::uint32_t edge = call.translator.module().edge(call.immediate(0), call.emit.site);
  call.emit.effect({.op = Op::cover, .imm = edge});
  return {};
}

Parts unset(const Call& call) {
  const llvm::StringRef function = call.source.getCalledOperand()->getName();
  const llvm::StringRef name =
      function.drop_front(std::strlen(kUnsetFunction) + 1).split('.').first;
  auto& privates = call.translator.module().program.privates;
  privates.push_back({name.str(), 0});
  std::map<unsigned, Reg> by_width;
  Parts out;
  for (const std::uint16_t bits : widths_of(call.source.getType())) {
    Reg& part = by_width[bits];
    if (!part) {
      part = call.emit.value(bits > 32,
                             {.op = Op::unset, .size = bits, .imm = std::ssize(privates) - 1});
    }
    out.push_back(part);
  }
  return out;
}

Parts allocate(const Call& call) {
  return {call.emit.value(true, {.op = Op::heap_allocate, .a = call[0]})};
}

Meaning effect_on_operand(Op op) {
  return [op](const Call& call) {
    call.emit.effect({.op = op, .a = call[0]});
    return Parts{};
  };
}

/// `x` is the first of three neighbouring fields of the argument block. The operand is the axis.
Meaning extent(Field x) {
  return [x](const Call& call) {
    Emitter& emit = call.emit;
    const auto along = [&](std::uint32_t axis) {
      if (axis >= 3) return emit.narrow(1);
      return call.translator.module().presets.input({x.offset + axis * x.bytes, x.bytes});
    };
    const auto known = call.known(0);
    Reg size = along(known.value_or(3));
    for (std::uint32_t i = 0; !known && i < 3; ++i) {
      size = emit.select(emit.compare(Op::eq, call[0], emit.narrow(i)), along(i), size);
    }
    return Parts{emit.resize(size, true)};
  };
}

/// A message's handle is 0 for standard output, and 1 for standard error.
Meaning begin_message(unsigned handle) {
  return [handle](const Call& call) { return Parts{call.emit.wide(handle)}; };
}

/// The first operand is the message's handle, and the last says whether the message is complete.
Parts end_piece(const Call& call) {
  call.emit.effect({.op = Op::print_end, .a = call[call.source.arg_size() - 1], .b = call[0]});
  return {call[0]};
}

Parts append_text(const Call& call) {
  call.emit.effect({.op = Op::print_text, .a = call[1]});
  return end_piece(call);
}

Parts append_values(const Call& call) {
  for (unsigned i = 0; i < call.immediate(1); ++i) {
    call.emit.effect({.op = Op::print_value, .a = call[2 + i]});
  }
  return end_piece(call);
}

}  // namespace

Meanings library_meanings() {
  return {
      {kCoverFunction, cover},
      {kUnsetFunction, unset},
      {"__ockl_dm_alloc", allocate},
      {"__ockl_dm_dealloc", effect_on_operand(Op::heap_free)},
      {"__assert_fail", effect_on_operand(Op::fail)},
      {"__ockl_get_local_size", extent({argument_offset::group_size, 2})},
      {"__ockl_get_num_groups", extent({argument_offset::group_count, 4})},
      {"__ockl_printf_begin", begin_message(0)},
      {"__ockl_fprintf_stderr_begin", begin_message(1)},
      {"__ockl_printf_append_string_n", append_text},
      {"__ockl_fprintf_append_string_n", append_text},
      {"__ockl_printf_append_args", append_values},
      {"__ockl_fprintf_append_args", append_values},
  };
}

}  // namespace hipemu
