// Calls that have no body: the intrinsics that describe a launch, the replaced parts of the device
// library, and inline assembly.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

/// FP16_OVFL: one bit, at place 23 of register 1, MODE.
constexpr std::uint64_t kOverflowModeBit = 23 << 6 | 1;

/// Hints, and waits for what the emulator does at once.
bool changes_nothing(llvm::StringRef name) {
  return llvm::is_contained(
      {"assume", "lifetime.start", "lifetime.end", "experimental.noalias.scope.decl", "donothing",
       "sideeffect", "prefetch", "invariant.start", "invariant.end", "amdgcn.wave.barrier",
       "amdgcn.sched.barrier", "amdgcn.sched.group.barrier", "amdgcn.iglp.opt", "amdgcn.s.setprio",
       "amdgcn.s.waitcnt", "amdgcn.s.nop", "amdgcn.s.sleep"},
      name);
}

}  // namespace

Translator::Result Translator::intrinsic(const Call& call, llvm::StringRef name) {
  const auto argument_block = [&](std::uint32_t offset) {
    return Parts{emit_.wide(aperture(Space::arguments) + offset)};
  };
  if (changes_nothing(name)) return Parts(widths_of(call.getType()).size(), emit_.wide(0));
  if (name.consume_front("amdgcn.workitem.id.")) return Parts{local_id(name[0] - 'x')};
  if (name.consume_front("amdgcn.workgroup.id.")) return Parts{group_id(name[0] - 'x')};
  if (name == "amdgcn.wavefrontsize") return Parts{emit_.narrow(module_.program.wave_size)};
  if (name == "amdgcn.implicitarg.ptr") return argument_block(argument_offset::hidden);
  if (name == "amdgcn.dispatch.ptr") return argument_block(argument_offset::dispatch);
  if (name == "amdgcn.kernarg.segment.ptr") return argument_block(argument_offset::kernel);
  if (name == "amdgcn.s.memtime" || name == "amdgcn.s.memrealtime" || name == "readcyclecounter" ||
      name == "readsteadycounter") {
    return Parts{emit_.value(true, {.op = Op::clock})};
  }
  if (name == "amdgcn.s.barrier") {
    interrupt_block(Exit::barrier);
    return Parts{};
  }
  if (name == "amdgcn.s.setreg" && immediate(call, 0) == kOverflowModeBit) {
    emit_.effect({.op = Op::saturate, .imm = static_cast<std::int64_t>(immediate(call, 1) & 1)});
    return Parts{};
  }
  if (name == "trap" || name == "debugtrap") {
    emit_.effect({.op = Op::fail});
    return Parts{};
  }
  if (Result result = memory_intrinsic(call, name)) return result;
  if (Result result = wave_intrinsic(call, name)) return result;
  if (Result result = packed_intrinsic(call, name)) return result;
  return lane_intrinsic(call, name);
}

Translator::Result Translator::library_call(const Call& call, llvm::StringRef name) {
  if (name == kCoverFunction) {
    emit_.effect({.op = Op::cover, .imm = module_.edge(immediate(call, 0), emit_.site)});
    return Parts{};
  }
  if (name == "__ockl_dm_alloc") {
    return Parts{emit_.value(true, {.op = Op::heap_allocate, .a = argument(call, 0)})};
  }
  if (name == "__ockl_dm_dealloc") {
    emit_.effect({.op = Op::heap_free, .a = argument(call, 0)});
    return Parts{};
  }
  if (name == "__assert_fail") {
    emit_.effect({.op = Op::fail, .a = argument(call, 0)});
    return Parts{};
  }
  if (name == "__ockl_get_local_size" || name == "__ockl_get_num_groups") {
    const Field x = name == "__ockl_get_local_size" ? Field{argument_offset::group_size, 2}
                                                    : Field{argument_offset::group_count, 4};
    const auto along = [&](std::uint32_t axis) {
      return axis < 3 ? module_.presets.input({x.offset + axis * x.bytes, x.bytes})
                      : emit_.narrow(1);
    };
    const Reg axis = argument(call, 0);
    const auto known = module_.presets.value_of(axis);
    Reg size = along(known.value_or(3));
    for (std::uint32_t i = 0; !known && i < 3; ++i) {
      size = emit_.select(emit_.compare(Op::eq, axis, emit_.narrow(i)), along(i), size);
    }
    return Parts{emit_.resize(size, true)};
  }

  // A message's handle is 1 for standard error. Its last piece carries a flag.
  if (name == "__ockl_printf_begin") return Parts{emit_.wide(0)};
  if (name == "__ockl_fprintf_stderr_begin") return Parts{emit_.wide(1)};
  if (!name.consume_front("__ockl_printf_") && !name.consume_front("__ockl_fprintf_")) {
    return std::nullopt;
  }
  if (name == "append_string_n") {
    emit_.effect({.op = Op::print_text, .a = argument(call, 1)});
  } else if (name == "append_args") {
    for (unsigned i = 0; i < immediate(call, 1); ++i) {
      emit_.effect({.op = Op::print_value, .a = argument(call, 2 + i)});
    }
  } else {
    return std::nullopt;
  }
  emit_.effect(
      {.op = Op::print_end, .a = argument(call, call.arg_size() - 1), .b = argument(call, 0)});
  return Parts{argument(call, 0)};
}

Parts Translator::inline_assembly(const Call& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  for (const llvm::StringRef line : llvm::split(assembly.getAsmString(), '\n')) {
    const llvm::StringRef statement = line.split(';').first.trim();
    if (statement == "s_barrier") {
      interrupt_block(Exit::barrier);
    } else if (!statement.empty() && !statement.starts_with("s_waitcnt ") &&
               !statement.starts_with("s_nop ")) {
      throw Refusal("the inline assembly \"" + statement.str() + '"');
    }
  }
  // What is left computes nothing, so each output must be tied to an input.
  const auto constraints = assembly.ParseConstraints();
  const auto is_output = [](const auto& c) { return c.Type == llvm::InlineAsm::isOutput; };
  const auto outputs = llvm::count_if(constraints, is_output);
  Parts out;
  for (const auto& constraint : llvm::make_filter_range(constraints, is_output)) {
    if (!constraint.hasMatchingInput() || constraint.isIndirect) {
      throw Refusal("inline assembly with an output that it does not write");
    }
    llvm::append_range(out, parts(call.getArgOperand(constraint.MatchingInput - outputs)));
  }
  return out;
}

}  // namespace hipemu
