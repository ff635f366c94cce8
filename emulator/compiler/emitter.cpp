#include "compiler/emitter.hpp"

#include <algorithm>

namespace hipemu {
namespace {

Reg take_rows(Bank bank, std::uint32_t& rows, bool wide) {
  const Reg reg(bank, rows, wide);
  rows += wide ? 2 : 1;
  return reg;
}

/// The operations that heed the hardware's denormal mode, and to which a denormal matters.
bool computes_reals(Op op) {
  return (op >= Op::fadd && op <= Op::two_over_pi && op != Op::fclass) || op == Op::fresize;
}

unsigned lane_bits(Reg reg) { return reg.wide() ? 64 : 32; }

}  // namespace

Reg Presets::constant(Word word, bool wide) {
  if (!wide) word.value = static_cast<std::uint32_t>(word.value);
  Reg& reg = constants_[{word, wide}];
  if (!reg) {
    reg = take_rows(Bank::constant, program_.constant_rows, wide);
    program_.constants.push_back({reg, word});
    if (word.global < 0) values_[reg] = word.value;
  }
  return reg;
}

Reg Presets::table(const LaneTable& lanes) {
  Reg& reg = tables_[lanes];
  if (!reg) {
    reg = take_rows(Bank::constant, program_.constant_rows, false);
    program_.tables.push_back({reg, lanes});
  }
  return reg;
}

Reg Presets::input(Field field) {
  Reg& reg = inputs_[{field.offset, field.bytes}];
  if (!reg) {
    reg = take_rows(Bank::launch, program_.launch_rows, field.bytes > 4);
    program_.inputs.push_back({reg, field});
  }
  return reg;
}

std::optional<std::uint64_t> Presets::value_of(Reg reg) const {
  const auto found = values_.find(reg);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

Reg Emitter::table(std::uint32_t (*of_lane)(unsigned, unsigned), unsigned parameter) {
  LaneTable lanes;
  for (unsigned lane = 0; lane < kLanes; ++lane) lanes[lane] = of_lane(lane, parameter);
  return presets_.table(lanes);
}

void Emitter::effect(Instruction instruction) {
  instruction.site = site;
  function_.code.push_back(instruction);
}

Reg Emitter::value(bool wide, Instruction instruction) {
  const Op op = instruction.op;
  if (computes_reals(op)) {
    instruction.a = flushed(instruction.a);
    if (op != Op::ldexp && op != Op::two_over_pi) instruction.b = flushed(instruction.b);
    instruction.c = flushed(instruction.c);
  }
  instruction.out = fresh(wide);
  effect(instruction);
  if (flushes_denormals && (op == Op::flush || op == Op::from_half)) {
    without_denormals_.insert(instruction.out);
  }
  const bool gives_real = computes_reals(op) && op != Op::fcompare && op != Op::exponent;
  return gives_real ? flushed(instruction.out) : instruction.out;
}

Reg Emitter::flushed(Reg a) {
  if (!flushes_denormals || !a || a.wide() || without_denormals_.contains(a)) return a;
  if (const auto known = presets_.value_of(a)) {
    return *known & 0x7F800000 ? a : narrow(*known & 0x80000000);
  }
  return op(Op::flush, a);
}

Reg Emitter::op(Op op, Reg a, Reg b, Reg c) {
  return value(a.wide(), {.op = op, .a = a, .b = b, .c = c});
}

Reg Emitter::select(Reg condition, Reg yes, Reg no) {
  return yes == no ? yes : value(yes.wide(), {.op = Op::select, .a = condition, .b = yes, .c = no});
}

Reg Emitter::resize(Reg a, bool wide) {
  if (a.wide() == wide) return a;
  if (const auto known = presets_.value_of(a)) return presets_.constant({*known}, wide);
  return value(wide, {.op = Op::resize, .a = a});
}

Reg Emitter::sign_extend(Reg a, unsigned bits, bool wide) {
  if (a.wide() == wide && bits == lane_bits(a)) return a;
  return value(wide, {.op = Op::sign_extend, .size = static_cast<std::uint16_t>(bits), .a = a});
}

Reg Emitter::clip(Reg a, unsigned bits) { return extract(a, 0, bits); }

Emitter::Slice Emitter::origin(Slice slice) const {
  const auto found = slices_.find(slice.of);
  if (found == slices_.end() || slice.first + slice.bits > found->second.bits) return slice;
  return {found->second.of, found->second.first + slice.first, slice.bits};
}

Reg Emitter::extract(Reg a, unsigned first, unsigned bits) {
  if (first == 0 && bits == lane_bits(a)) return a;
  if (const auto known = presets_.value_of(a)) {
    return presets_.constant({*known >> first & ~std::uint64_t{0} >> (64 - bits)}, bits > 32);
  }
  const Slice slice = origin({a, first, bits});
  const Reg out = value(bits > 32, {.op = Op::extract,
                                    .size = static_cast<std::uint16_t>(bits),
                                    .a = slice.of,
                                    .imm = slice.first});
  slices_[out] = slice;
  return out;
}

Reg Emitter::join(std::span<const std::pair<Slice, unsigned>> pieces, unsigned bits) {
  const bool is_wide = bits > 32;
  Reg joined = presets_.constant({0}, is_wide);
  for (const auto& [slice, shift] : pieces) {
    const Reg piece = extract(slice.of, slice.first, slice.bits);
    const auto so_far = presets_.value_of(joined);
    if (const auto known = presets_.value_of(piece); known && so_far) {
      joined = presets_.constant({*so_far | *known << shift}, is_wide);
    } else if (shift == 0 && piece.wide() == is_wide) {
      joined = piece;
    } else {
      joined = value(is_wide, {.op = Op::deposit, .a = joined, .b = piece, .imm = shift});
    }
  }
  return joined;
}

Parts Emitter::repack(const Parts& parts, const Widths& from, const Widths& to, int first) {
  Parts out;
  for (const int bits : to) {
    std::vector<std::pair<Slice, unsigned>> pieces;
    Reg whole;
    int start = 0;
    for (std::size_t i = 0; i < parts.size(); start += static_cast<int>(from[i++])) {
      const int low = std::max(start, first);
      const int high = std::min(start + static_cast<int>(from[i]), first + bits);
      if (low >= high) continue;
      if (start == first && static_cast<int>(from[i]) == bits) whole = parts[i];
      Slice slice =
          origin({parts[i], static_cast<unsigned>(low - start), static_cast<unsigned>(high - low)});
      Slice* last = pieces.empty() ? nullptr : &pieces.back().first;
      if (last && last->of == slice.of && last->first + last->bits == slice.first) {
        last->bits += slice.bits;
      } else {
        // A whole part that is no slice of another is already zero above its width.
        if (slice.of == parts[i] && slice.bits == from[i] && slice.bits < 32) slice.bits = 32;
        pieces.emplace_back(slice, low - first);
      }
    }
    out.push_back(whole ? whole : join(pieces, bits));
    first += bits;
  }
  return out;
}

}  // namespace hipemu
