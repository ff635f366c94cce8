// Intrinsics that describe the launch, or steer the wave that runs them.
#include "compiler/intrinsics/call.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

/// FP16_OVFL is at place 23 of register 1, MODE. A field's width is encoded above these 11 bits.
constexpr std::uint64_t kOverflowModeBit = 23 << 6 | 1;

/// For hints, and for waits for what the emulator does at once.
Parts change_nothing(const Call& call) {
  return Parts(widths_of(call.source.getType()).size(), call.emit.wide(0));
}

Meaning give(Reg reg) {
  return [reg](const Call&) { return Parts{reg}; };
}

Meaning point_into_arguments(std::uint32_t offset) {
  return [offset](const Call& call) {
    return Parts{call.emit.wide(aperture(Space::arguments) + offset)};
  };
}

Parts wave_size(const Call& call) { return {call.emit.narrow(call.chip().wave_size)}; }

Parts read_clock(const Call& call) { return {call.emit.value(true, {.op = Op::clock})}; }

Parts barrier(const Call& call) {
  call.translator.interrupt_block(Exit::barrier);
  return {};
}

/// On the chips that load straight into LDS, vmcnt is in bits 0 to 3, 14 and 15.
Parts wait_for_counters(const Call& call) {
  constexpr std::uint64_t kNoWait = 63;
  const std::uint64_t count = call.immediate(0) % 16 | (call.immediate(0) >> 14 & 3) << 4;
  if (count != kNoWait) call.translator.wait_for_memory(count);
  return {};
}

Parts set_register(const Call& call) {
  // A wider field may also clear the bits above it, which are clear already.
  const std::uint64_t field = (2ULL << (call.immediate(0) >> 11 & 31)) - 1;
  if (call.immediate(0) % (1 << 11) != kOverflowModeBit || (call.immediate(1) & field) > 1) {
    throw call.refusal("for any bit but FP16_OVFL");
  }
  call.emit.effect({.op = Op::saturate, .imm = static_cast<std::int64_t>(call.immediate(1) & 1)});
  return {};
}

/// Workgroups go to the dies in turn, and within a die to its compute units in turn. That is one
/// of the placements that the hardware may choose.
Parts get_register(const Call& call) {
  constexpr unsigned kEnginesOfDie = 4;
  Emitter& emit = call.emit;
  const Chip& chip = call.chip();
  const unsigned number = call.immediate(0) % 64;
  const unsigned first_bit = call.immediate(0) >> 6 & 31;
  const unsigned bits = (call.immediate(0) >> 11 & 31) + 1;
  const auto* field = llvm::find_if(chip.location, [&](const StatusField& known) {
    return known.number == number && known.first_bit == first_bit && known.bits >= bits;
  });
  if (field == chip.location.end()) {
    throw call.refusal("for any field but XCC_ID, SE_ID and CU_ID of a CDNA chip");
  }
  Reg group = emit.wide(0);
  for (const unsigned axis : {2U, 1U, 0U}) {
    const Reg count =
        call.translator.module().presets.input({argument_offset::group_count + 4 * axis, 4});
    group = emit.op(Op::mul, group, emit.resize(count, true));
    group = emit.op(Op::add, group, emit.resize(group_id(axis), true));
  }
  const Reg unit = emit.op(Op::udiv, emit.op(Op::urem, group, chip.compute_units), chip.dies);
  const std::array values{emit.op(Op::urem, group, chip.dies),
                          emit.op(Op::urem, unit, kEnginesOfDie),
                          emit.op(Op::udiv, unit, kEnginesOfDie)};
  return {emit.clip(values[field - chip.location.begin()], bits)};
}

Parts end_program(const Call& call) {
  call.emit.effect({.op = Op::end_wave});
  call.translator.interrupt_block(Exit::leave);
  return {};
}

Parts trap(const Call& call) {
  call.emit.effect({.op = Op::fail});
  return {};
}

}  // namespace

Meanings launch_meanings() {
  return {
      {"amdgcn.workitem.id.x", give(local_id(0))},
      {"amdgcn.workitem.id.y", give(local_id(1))},
      {"amdgcn.workitem.id.z", give(local_id(2))},
      {"amdgcn.workgroup.id.x", give(group_id(0))},
      {"amdgcn.workgroup.id.y", give(group_id(1))},
      {"amdgcn.workgroup.id.z", give(group_id(2))},
      {"amdgcn.wavefrontsize", wave_size},
      {"amdgcn.implicitarg.ptr", point_into_arguments(argument_offset::hidden)},
      {"amdgcn.dispatch.ptr", point_into_arguments(argument_offset::dispatch)},
      {"amdgcn.kernarg.segment.ptr", point_into_arguments(argument_offset::kernel)},
      {"amdgcn.s.memtime", read_clock},
      {"amdgcn.s.memrealtime", read_clock},
      {"readcyclecounter", read_clock},
      {"readsteadycounter", read_clock},
      {"amdgcn.s.barrier", barrier},
      {"amdgcn.s.waitcnt", wait_for_counters},
      {"amdgcn.s.setreg", set_register},
      {"amdgcn.s.getreg", get_register},
      {"amdgcn.endpgm", end_program},
      {"trap", trap},
      {"ubsantrap", trap},
      {"debugtrap", trap},

      {"assume", change_nothing},
      {"donothing", change_nothing},
      {"experimental.noalias.scope.decl", change_nothing},
      {"invariant.end", change_nothing},
      {"invariant.start", change_nothing},
      {"lifetime.end", change_nothing},
      {"lifetime.start", change_nothing},
      {"prefetch", change_nothing},
      {"sideeffect", change_nothing},
      {"amdgcn.iglp.opt", change_nothing},
      {"amdgcn.s.dcache.inv", change_nothing},
      {"amdgcn.s.dcache.wb", change_nothing},
      {"amdgcn.s.nop", change_nothing},
      {"amdgcn.s.setprio", change_nothing},
      {"amdgcn.s.sleep", change_nothing},
      {"amdgcn.sched.barrier", change_nothing},
      {"amdgcn.sched.group.barrier", change_nothing},
      {"amdgcn.wave.barrier", change_nothing},
  };
}

}  // namespace hipemu
