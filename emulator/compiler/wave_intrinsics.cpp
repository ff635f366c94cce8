// Intrinsics that move data between lanes. Each fixed pattern becomes a table of source lanes.
#include "compiler/translator.hpp"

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

}  // namespace

Parts Translator::shuffle(const llvm::Value* value, Reg lane, std::uint8_t flags,
                          const Parts& fallback) {
  Parts out;
  for (const Reg part : parts(value)) {
    const Reg otherwise = fallback.empty() ? emit_.like(part, 0) : fallback[out.size()];
    out.push_back(emit_.value(
        part.wide(), {.op = Op::shuffle, .flags = flags, .a = part, .b = lane, .c = otherwise}));
  }
  return out;
}

Reg Translator::ballot(Reg condition, const llvm::Type* type) {
  return emit_.value(type->isIntegerTy(64), {.op = Op::ballot, .a = condition});
}

/// The operands are [old,] source, control, row mask, bank mask and bound_ctrl.
Parts Translator::data_parallel_move(const Call& call, bool has_old) {
  const unsigned first = has_old ? 1 : 0;
  const Parts& old =
      parts(has_old ? call.getArgOperand(0) : llvm::Constant::getNullValue(call.getType()));
  const Reg source = emit_.table(dpp_source, immediate(call, first + 1));
  const unsigned masks = immediate(call, first + 2) % 16 | immediate(call, first + 3) % 16 << 4;
  const bool zero_if_missing = immediate(call, first + 4) != 0;
  Parts out = shuffle(call.getArgOperand(first), source, 0, zero_if_missing ? Parts{} : old);
  for (std::size_t i = 0; masks != 0xFF && i < out.size(); ++i) {
    out[i] = emit_.select(emit_.table(dpp_writes, masks), out[i], old[i]);
  }
  return out;
}

/// The operands are old, source, two words of 4-bit selectors, fetch-inactive and bound_ctrl.
Parts Translator::permute_rows(const Call& call, bool crosses) {
  const Reg lane = emit_.table(lane_itself);
  const Reg word =
      emit_.select(emit_.op(Op::bit_and, lane, 8), argument(call, 3), argument(call, 2));
  const Reg column = emit_.clip(emit_.op(Op::lshr, word, emit_.op(Op::shl, lane, 2)), 4);
  const Reg row = emit_.op(Op::bit_xor, emit_.op(Op::bit_and, lane, 48), crosses ? 16 : 0);
  return shuffle(call.getArgOperand(1), emit_.op(Op::bit_or, row, column),
                 immediate(call, 4) ? flag::any_lane : 0,
                 immediate(call, 5) ? Parts{} : parts(call.getArgOperand(0)));
}

Translator::Result Translator::wave_intrinsic(const Call& call, llvm::StringRef name) {
  const auto operand = [&](unsigned i) { return call.getArgOperand(i); };
  const unsigned lane_bits = llvm::Log2_32(module_.program.wave_size);
  if (name == "read_register") {
    const auto* node = llvm::cast<llvm::MetadataAsValue>(operand(0))->getMetadata();
    const llvm::StringRef which =
        llvm::cast<llvm::MDString>(llvm::cast<llvm::MDNode>(node)->getOperand(0))->getString();
    if (which == "exec" || which == "exec_lo")
      return Parts{ballot(emit_.narrow(1), call.getType())};
    if (which != "exec_hi") throw Refusal("reading the register " + which.str());
    const Reg all = emit_.value(true, {.op = Op::ballot, .a = emit_.narrow(1)});
    return Parts{emit_.extract(all, 32, 32)};
  }
  if (!name.consume_front("amdgcn.")) return std::nullopt;

  if (name.consume_front("mfma.")) return matrix(call, name);
  if (name == "ballot") return Parts{ballot(argument(call, 0), call.getType())};
  if (name == "icmp" || name == "fcmp") {
    const auto predicate = static_cast<llvm::CmpInst::Predicate>(immediate(call, 2));
    return Parts{ballot(compare(predicate, operand(0)->getType(), reg(operand(0)), reg(operand(1))),
                        call.getType())};
  }
  if (name == "mbcnt.lo" || name == "mbcnt.hi") {
    const bool high = name == "mbcnt.hi";
    // With a full mask this is how HIP finds the lane's number, once in every shuffle.
    const Reg low_count = emit_.table([](unsigned lane, unsigned) { return std::min(lane, 32U); });
    if (module_.presets.value_of(argument(call, 0)) == ~0U) {
      if (!high && module_.presets.value_of(argument(call, 1)) == 0U) return Parts{low_count};
      if (high && argument(call, 1) == low_count) return Parts{emit_.table(lane_itself)};
    }
    const Reg below = emit_.op(Op::bit_and, argument(call, 0), emit_.table(lanes_below, high));
    return Parts{emit_.op(Op::add, emit_.op(Op::popcount, below), argument(call, 1))};
  }
  if (name == "ds.bpermute") {
    return shuffle(operand(1), emit_.extract(argument(call, 0), 2, lane_bits), flag::accidental);
  }
  if (name == "ds.permute") {
    const Reg target = emit_.extract(argument(call, 0), 2, lane_bits);
    return shuffle(operand(1), emit_.op(Op::senders, target), 0);
  }
  if (name == "ds.swizzle") {
    return shuffle(operand(0), emit_.table(swizzle_source, immediate(call, 1)), flag::accidental);
  }
  if (name == "readlane") {
    return shuffle(operand(0), emit_.clip(argument(call, 1), lane_bits), flag::any_lane);
  }
  if (name == "readfirstlane") {
    const Reg active = emit_.value(true, {.op = Op::ballot, .a = emit_.narrow(1)});
    return shuffle(operand(0), emit_.clip(emit_.op(Op::trailing_zeros, active), 32), 0);
  }
  if (name == "writelane") {
    const Reg chosen = emit_.clip(argument(call, 1), lane_bits);
    return Parts{emit_.select(emit_.compare(Op::eq, emit_.table(lane_itself), chosen),
                              argument(call, 0), argument(call, 2))};
  }
  if (name == "update.dpp" || name == "mov.dpp") {
    return data_parallel_move(call, name == "update.dpp");
  }
  if (name == "permlane16" || name == "permlanex16") {
    return permute_rows(call, name == "permlanex16");
  }
  return std::nullopt;
}

}  // namespace hipemu
