#include "checkers/uses.hpp"

#include "executor/launch.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

constexpr std::size_t kMostWatches = 1 << 16;

bool is_read(Uses::Id id) { return id % 2 == 1; }

Mask nonzero_lanes(const Wave& wave, Reg reg) {
  return reg.wide() ? mask_of(as_lanes(wave.row<u64>(reg)) != 0)
                    : mask_of(as_lanes(wave.row<u32>(reg)) != 0);
}

bool leaves_a_trace(const Wave& wave, const Instruction& in) {
  if (in.op == Op::write || in.op == Op::atomic) return wave.access.lanes() != 0;
  return in.op == Op::fail || in.op == Op::print_end;
}

}  // namespace

Uses::Id Uses::follow(const Wave& wave, const Instruction& read) {
  if (!follows(wave)) {
    std::ranges::fill(sources_.start(wave), 0);
    steering_.resize(std::max(steering_.size(), resident_index(wave) + std::size_t{1}));
    steering_[resident_index(wave)] = 0;
  }
  follow_wave(wave);
  Id& id = *item_of(sources_.of(wave), wave, read.out);
  if (id == 0) id = 2 * reads_.add({}) + 1;
  return id;
}

bool Uses::was_used(Part part) {
  const Read* read = reads_.find(part.read / 2);
  if (!read) return false;
  Mask used = 0;
  for (const unsigned byte : each{part.bytes}) used |= read->used[byte];
  return used & part.lanes;
}

void Uses::when_used(Part part, Reaction reaction) {
  if (watches_.size() == kMostWatches) watches_.erase(watches_.begin());
  watches_.emplace(part.read, Watch{part, std::move(reaction)});
}

void Uses::block_ends(const Wave& wave, const Block& block) {
  if (!block.operand || !follows(wave)) return;
  // Triton repeats a tiny block in spare waves, which branch on its data and then store nothing.
  if (const Id* id = item_of(sources_.of(wave), wave, block.operand); id && *id != 0) {
    Id& steering = steering_[resident_index(wave)];
    steering = merge({steering, kAllLanes}, {*id, wave.active});
  }
}

void Uses::instruction(const Wave& wave, const Instruction& in) {
  Id* sources = sources_.of(wave);
  const auto source = [&](Reg reg) {
    const Id* id = item_of(sources, wave, reg);
    return id ? *id : 0;
  };
  const Id a = source(in.a);
  const Id b = source(in.b);
  const Id c = source(in.c);
  const bool has_effect = in.op >= Op::access;
  if (has_effect && (a | b | c) != 0) {
    // A buffer's bound may have dropped some lanes of a store.
    const Mask lanes = in.op == Op::write ? wave.access.lanes() : wave.active;
    for (const Id id : {a, b, c}) use(wave, {id, lanes});
  }
  if (has_effect && leaves_a_trace(wave, in))
    use(wave, {std::exchange(steering_[resident_index(wave)], 0), kAllLanes});
  if (in.op == Op::matrix) {
    for (unsigned i = 0; i < 2 * kMatrixShapes[in.imm].input_slots(); ++i) {
      use(wave, {source(slot(i, false)), wave.active});
    }
  }
  if (Id* out = item_of(sources, wave, in.out)) {
    const bool has_source = !has_effect && ((a | b | c) != 0 || in.op == Op::move);
    *out = has_source ? result_of(wave, in, a, b, c, *out) : 0;
  }
}

Uses::Id Uses::merge(Part first, Part second, bool crosses_lanes) {
  if (first.read == 0 || first.lanes == 0) first = std::exchange(second, {});
  if (first.read == 0 || first.lanes == 0) return 0;
  // The bytes of a merge are not told apart, so one can stand for anything computed from it alone.
  const bool is_alone = second.read == 0 && first.lanes == kAllLanes && !crosses_lanes;
  if (is_alone && !is_read(first.read)) return first.read;
  return 2 * merges_.add({{first, second}, crosses_lanes});
}

Uses::Id Uses::result_of(const Wave& wave, const Instruction& in, Id a, Id b, Id c, Id old) {
  switch (in.op) {
    case Op::move:
      return wave.active == wave.launched ? a : merge({a, wave.active}, {old, ~wave.active});
    case Op::select: {
      const Mask chosen = nonzero_lanes(wave, in.a);
      return merge({a, kAllLanes}, {merge({b, chosen}, {c, ~chosen}), kAllLanes});
    }
    case Op::bit_and: return merge({a, nonzero_lanes(wave, in.b)}, {b, nonzero_lanes(wave, in.a)});
    case Op::extract: {
      const u8 bytes = low_bits((in.imm + in.size + 7) / 8) & ~low_bits(in.imm / 8);
      return merge({a, kAllLanes, bytes});
    }
    case Op::shuffle: {
      Mask senders = 0;
      for (const unsigned lane : each{a != 0 ? wave.active : 0}) {
        if (const u32 sender = wave.row<u32>(in.b)[lane]; sender < kLanes) {
          senders |= lane_bit(sender);
        }
      }
      if (!(in.flags & flag::any_lane)) senders &= wave.active;
      const Id moved = merge({a, senders}, {}, true);
      return merge({moved, kAllLanes}, {merge({b, kAllLanes}, {c, kAllLanes}), kAllLanes});
    }
    case Op::senders:
    case Op::ballot:
    case Op::reduce: return merge({a, wave.active}, {}, true);
    default: {
      const Id both = merge({a, kAllLanes}, {b, kAllLanes});
      return c == 0 ? both : merge({both, kAllLanes}, {c, kAllLanes});
    }
  }
}

void Uses::use(const Wave& wave, Part part) {
  if (part.read == 0) return;
  if (is_read(part.read)) return use_read(wave, part);
  to_use_.clear();
  for (to_use_.emplace_back(part.read, part.lanes); !to_use_.empty();) {
    Merge* merged = merges_.find(to_use_.back().first / 2);
    const Mask unused = merged ? to_use_.back().second & ~merged->used : 0;
    to_use_.pop_back();
    if (unused == 0) continue;
    const Mask lanes = merged->crosses_lanes ? kAllLanes : unused;
    merged->used |= lanes;
    for (const Part& input : merged->inputs) {
      if (input.read == 0 || (input.lanes & lanes) == 0) continue;
      if (is_read(input.read)) {
        use_read(wave, {input.read, input.lanes & lanes, input.bytes});
      } else {
        to_use_.emplace_back(input.read, input.lanes & lanes);
      }
    }
  }
}

void Uses::use_read(const Wave& wave, Part part) {
  if (Read* read = reads_.find(part.read / 2)) {
    for (unsigned byte = 0; byte < read->used.size(); ++byte)
      read->used[byte] |= has_lane(part.bytes, byte) ? part.lanes : 0;
  }
  for (auto [watch, end] = watches_.equal_range(part.read); watch != end;) {
    const Part& watched = watch->second.part;
    const Mask lanes = watched.bytes & part.bytes ? watched.lanes & part.lanes : 0;
    if (lanes == 0) {
      ++watch;
    } else {
      watches_.extract(watch++).mapped().reaction(wave, first_lane(lanes));
    }
  }
}

}  // namespace hipemu
