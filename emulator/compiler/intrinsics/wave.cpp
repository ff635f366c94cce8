// Intrinsics that move data between lanes. Each fixed pattern becomes a table of source lanes.
#include "compiler/intrinsics/call.hpp"

namespace hipemu {
namespace {

constexpr std::uint32_t kNoLane = kLanes;

std::uint32_t lane_itself(unsigned lane, unsigned /*unused*/) { return lane; }

/// One half of the mask of the lanes below this one.
std::uint32_t lanes_below(unsigned lane, unsigned half) {
  return ((std::uint64_t{1} << lane) - 1) >> (32 * half);
}

std::uint32_t within_quad(unsigned lane, unsigned selectors) {
  return (lane & ~3U) | (selectors >> (2 * (lane % 4)) & 3);
}

std::uint32_t swizzle_source(unsigned lane, unsigned pattern) {
  if (pattern >= 0xC000) throw Refusal("the rotate and FFT modes of ds_swizzle");
  if (pattern >= 0x8000) return within_quad(lane, pattern);
  return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

std::uint32_t dpp_source(unsigned lane, unsigned control) {
  const unsigned row = lane & ~15U;
  const unsigned column = lane % 16;
  const unsigned n = control % 16;
  if (control <= 0xFF) return within_quad(lane, control);
  switch (control & ~15U) {
    case 0x100: return column + n < 16 ? lane + n : kNoLane;  // row_shl
    case 0x110: return column >= n ? lane - n : kNoLane;      // row_shr
    case 0x120: return row | (column - n) % 16;               // row_ror
    case 0x150: return row | n;                               // row_newbcast, row_share
    case 0x160: return lane ^ n;                              // row_xmask
    default: break;
  }
  switch (control) {
    case 0x130: return lane + 1;                        // wave_shl
    case 0x134: return (lane + 1) % kLanes;             // wave_rol
    case 0x138: return lane > 0 ? lane - 1 : kNoLane;   // wave_shr
    case 0x13C: return (lane - 1) % kLanes;             // wave_ror
    case 0x140: return lane ^ 15;                       // row_mirror
    case 0x141: return lane ^ 7;                        // row_half_mirror
    case 0x142: return lane >= 16 ? row - 1 : kNoLane;  // row_bcast15
    case 0x143: return lane >= 32 ? 31 : kNoLane;       // row_bcast31
    default: throw Refusal("the DPP control " + std::to_string(control));
  }
}

/// `masks` has a bit for each row of 16 lanes, and above those one for each bank of 4 in a row.
std::uint32_t dpp_writes(unsigned lane, unsigned masks) {
  return masks >> (lane / 16) & masks >> (4 + lane % 16 / 4) & 1;
}

Reg ballot(const Call& call, Reg condition) {
  return call.emit.value(call.source.getType()->isIntegerTy(64),
                         {.op = Op::ballot, .a = condition});
}

Reg active_lanes(Emitter& emit) {
  return emit.value(true, {.op = Op::ballot, .a = emit.narrow(1)});
}

unsigned lane_bits(const Call& call) { return llvm::Log2_32(call.chip().wave_size); }

Parts vote(const Call& call) { return {ballot(call, call[0])}; }

Parts vote_on_comparison(const Call& call) {
  const auto predicate = static_cast<llvm::CmpInst::Predicate>(call.immediate(2));
  return {ballot(call, call.translator.compare(predicate, call.type(0), call[0], call[1]))};
}

Parts own_bit_of_mask(const Call& call) {
  Emitter& emit = call.emit;
  return {emit.clip(emit.op(Op::lshr, call[0], emit.resize(lane_number(emit), call[0].wide())), 1)};
}

Meaning reduce_wave(Atomic kind) {
  return [kind](const Call& call) {
    if (call.type(0)->getScalarSizeInBits() % 32 != 0) throw call.refusal();
    return Parts{call.emit.value(
        call[0].wide(),
        {.op = Op::reduce, .flags = static_cast<std::uint8_t>(kind), .a = call[0]})};
  };
}

/// The operand has three bits for each of eight lanes, which name its source among those eight.
Parts permute_eights(const Call& call) {
  const auto source = [](unsigned lane, unsigned selectors) {
    return (lane & ~7U) | (selectors >> 3 * (lane % 8) & 7);
  };
  return shuffle(call.emit, call.parts(0), call.emit.table(source, call.immediate(1)),
                 flag::accidental);
}

Parts read_register(const Call& call) {
  const auto* node = llvm::cast<llvm::MetadataAsValue>(call.operand(0))->getMetadata();
  const llvm::StringRef which =
      llvm::cast<llvm::MDString>(llvm::cast<llvm::MDNode>(node)->getOperand(0))->getString();
  if (which == "exec" || which == "exec_lo") return {ballot(call, call.emit.narrow(1))};
  if (which != "exec_hi") throw Refusal("reading the register " + which.str());
  return {call.emit.extract(active_lanes(call.emit), 32, 32)};
}

Meaning count_lanes_below(bool high) {
  return [high](const Call& call) -> Parts {
    Emitter& emit = call.emit;
    // With a full mask this is how HIP finds the lane's number, once in every shuffle.
    const Reg low_count = emit.table([](unsigned lane, unsigned) { return std::min(lane, 32U); });
    if (call.known(0) == ~0U) {
      if (!high && call.known(1) == 0U) return {low_count};
      if (high && call[1] == low_count) return {lane_number(emit)};
    }
    const Reg below = emit.op(Op::bit_and, call[0], emit.table(lanes_below, high));
    return {emit.op(Op::add, emit.op(Op::popcount, below), call[1])};
  };
}

Parts pull_from_lane(const Call& call) {
  const Reg source = call.emit.extract(call[0], 2, lane_bits(call));
  return shuffle(call.emit, call.parts(1), source, flag::accidental);
}

Parts push_to_lane(const Call& call) {
  const Reg target = call.emit.extract(call[0], 2, lane_bits(call));
  return shuffle(call.emit, call.parts(1), call.emit.op(Op::senders, target), 0);
}

Parts swizzle(const Call& call) {
  const Reg source = call.emit.table(swizzle_source, call.immediate(1));
  return shuffle(call.emit, call.parts(0), source, flag::accidental);
}

Parts read_lane(const Call& call) {
  const Reg source = call.emit.clip(call[1], lane_bits(call));
  return shuffle(call.emit, call.parts(0), source, flag::any_lane);
}

Parts read_first(const Call& call) { return read_first_lane(call.emit, call.parts(0)); }

Parts write_lane(const Call& call) {
  Emitter& emit = call.emit;
  const Reg chosen = emit.clip(call[1], lane_bits(call));
  return {emit.select(emit.compare(Op::eq, lane_number(emit), chosen), call[0], call[2])};
}

/// The operands are [old,] source, control, row mask, bank mask and bound_ctrl.
Meaning data_parallel_move(bool has_old) {
  return [has_old](const Call& call) {
    Emitter& emit = call.emit;
    const unsigned first = has_old ? 1 : 0;
    const Parts& old = call.translator.parts(
        has_old ? call.operand(0) : llvm::Constant::getNullValue(call.source.getType()));
    const Reg source = emit.table(dpp_source, call.immediate(first + 1));
    const unsigned masks = call.immediate(first + 2) % 16 | call.immediate(first + 3) % 16 << 4;
    const bool zero_if_missing = call.immediate(first + 4) != 0;
    Parts out = shuffle(emit, call.parts(first), source, 0, zero_if_missing ? Parts{} : old);
    for (std::size_t i = 0; masks != 0xFF && i < out.size(); ++i) {
      out[i] = emit.select(emit.table(dpp_writes, masks), out[i], old[i]);
    }
    return out;
  };
}

/// The operands are old, source, two words of 4-bit selectors, fetch-inactive and bound_ctrl.
Meaning permute_rows(bool crosses) {
  return [crosses](const Call& call) {
    Emitter& emit = call.emit;
    const Reg lane = lane_number(emit);
    const Reg word = emit.select(emit.op(Op::bit_and, lane, 8), call[3], call[2]);
    const Reg column = emit.clip(emit.op(Op::lshr, word, emit.op(Op::shl, lane, 2)), 4);
    const Reg row = emit.op(Op::bit_xor, emit.op(Op::bit_and, lane, 48), crosses ? 16 : 0);
    return shuffle(emit, call.parts(1), emit.op(Op::bit_or, row, column),
                   call.immediate(4) ? flag::any_lane : 0,
                   call.immediate(5) ? Parts{} : call.parts(0));
  };
}

/// Takes runs of `run` lanes, and swaps each odd one of the first operand with the even one before
/// it of the second. The other operands are fetch-inactive and bound_ctrl.
Meaning swap_runs(unsigned run) {
  return [run](const Call& call) {
    Emitter& emit = call.emit;
    const Reg partner = emit.table([](unsigned lane, unsigned bit) { return lane ^ bit; }, run);
    const Reg is_odd = emit.table([](unsigned lane, unsigned bit) { return lane & bit; }, run);
    const auto fetch = [&](unsigned from, unsigned into) {
      return shuffle(emit, call.parts(from), partner, call.immediate(2) ? flag::any_lane : 0,
                     call.immediate(3) ? Parts{} : call.parts(into))[0];
    };
    return Parts{emit.select(is_odd, fetch(1, 0), call[0]),
                 emit.select(is_odd, call[1], fetch(0, 1))};
  };
}

/// Each lane reads 64 bits of LDS. Sixteen lanes then hold rows of 16 elements of `bits` each, one
/// row after another, and each lane receives the column of its own number.
Meaning read_transposed(unsigned bits) {
  return [bits](const Call& call) {
    Emitter& emit = call.emit;
    const unsigned count = 64 / bits;
    call.translator.access(call.operand(0), 8, flag::reads);
    const Parts word = call.translator.read(llvm::Type::getInt64Ty(call.source.getContext()));
    const Reg lane = lane_number(emit);
    const Reg shift =
        emit.resize(emit.op(Op::mul, emit.op(Op::bit_and, lane, count - 1), bits), true);
    Parts column;
    for (unsigned row = 0; row < count; ++row) {
      const auto holder = [](unsigned reader, unsigned row_and_count) {
        return (reader & ~15U) + (row_and_count % 16 * 16 + reader % 16) / (row_and_count / 16);
      };
      const Reg held =
          shuffle(emit, word, emit.table(holder, row + 16 * count), flag::accidental)[0];
      column.push_back(emit.clip(emit.op(Op::lshr, held, shift), bits));
    }
    return call.result_of(column, bits);
  };
}

}  // namespace

Parts shuffle(Emitter& emit, const Parts& value, Reg lane, std::uint8_t flags,
              const Parts& fallback) {
  Parts out;
  for (const Reg part : value) {
    const Reg otherwise = fallback.empty() ? emit.like(part, 0) : fallback[out.size()];
    out.push_back(emit.value(
        part.wide(), {.op = Op::shuffle, .flags = flags, .a = part, .b = lane, .c = otherwise}));
  }
  return out;
}

Parts read_first_lane(Emitter& emit, const Parts& value) {
  return shuffle(emit, value, emit.clip(emit.op(Op::trailing_zeros, active_lanes(emit)), 32), 0);
}

Reg lane_number(Emitter& emit) { return emit.table(lane_itself); }

Meanings wave_meanings() {
  return {
      {"read_register", read_register},
      {"amdgcn.ballot", vote},
      {"amdgcn.inverse.ballot", own_bit_of_mask},
      {"amdgcn.wave.reduce.add", reduce_wave(Atomic::add)},
      {"amdgcn.wave.reduce.sub", reduce_wave(Atomic::sub)},
      {"amdgcn.wave.reduce.and", reduce_wave(Atomic::bit_and)},
      {"amdgcn.wave.reduce.or", reduce_wave(Atomic::bit_or)},
      {"amdgcn.wave.reduce.xor", reduce_wave(Atomic::bit_xor)},
      {"amdgcn.wave.reduce.min", reduce_wave(Atomic::smin)},
      {"amdgcn.wave.reduce.max", reduce_wave(Atomic::smax)},
      {"amdgcn.wave.reduce.umin", reduce_wave(Atomic::umin)},
      {"amdgcn.wave.reduce.umax", reduce_wave(Atomic::umax)},
      {"amdgcn.wave.reduce.fadd", reduce_wave(Atomic::fadd)},
      {"amdgcn.wave.reduce.fsub", reduce_wave(Atomic::fsub)},
      {"amdgcn.wave.reduce.fmin", reduce_wave(Atomic::fmin)},
      {"amdgcn.wave.reduce.fmax", reduce_wave(Atomic::fmax)},
      {"amdgcn.mov.dpp8", permute_eights},
      {"amdgcn.icmp", vote_on_comparison},
      {"amdgcn.fcmp", vote_on_comparison},
      {"amdgcn.mbcnt.lo", count_lanes_below(false)},
      {"amdgcn.mbcnt.hi", count_lanes_below(true)},
      {"amdgcn.ds.bpermute", pull_from_lane},
      {"amdgcn.ds.permute", push_to_lane},
      {"amdgcn.ds.swizzle", swizzle},
      {"amdgcn.readlane", read_lane},
      {"amdgcn.readfirstlane", read_first},
      {"amdgcn.writelane", write_lane},
      {"amdgcn.update.dpp", data_parallel_move(true)},
      {"amdgcn.mov.dpp", data_parallel_move(false)},
      {"amdgcn.permlane16.swap", swap_runs(16)},
      {"amdgcn.permlane32.swap", swap_runs(32)},
      {"amdgcn.ds.read.tr16.b64", read_transposed(16)},
      {"amdgcn.ds.read.tr8.b64", read_transposed(8)},
      {"amdgcn.ds.read.tr4.b64", read_transposed(4)},
      {"amdgcn.permlane16", permute_rows(false)},
      {"amdgcn.permlanex16", permute_rows(true)},
  };
}

}  // namespace hipemu
