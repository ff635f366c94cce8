// Follows values that mean nothing, from uninitialized memory, an unset variable or a shuffle of an
// inactive lane, and objects only when one decides a branch or an address, or becomes a result.
#include <fmt/core.h>

#include "checkers/ordering.hpp"
#include "checkers/reach.hpp"
#include "checkers/shadow.hpp"
#include "checkers/undefined_bits.hpp"
#include "executor/launch.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

struct Origin {
  enum Kind : u8 { global, shared, local, inactive_lane } kind;
  std::string text;
  std::string buffer;
  auto operator<=>(const Origin&) const = default;
};

/// Numbered for the life of the process, since memory keeps the numbers between launches.
class Origins {
 public:
  static u32 number(const Origin& origin) {
    Origins& all = instance();
    const auto [entry, is_new] = all.numbers_.try_emplace(origin, all.by_number_.size() + 1);
    if (is_new) all.by_number_.push_back(&entry->first);
    return entry->second;
  }
  static const Origin& get(u32 number) { return *instance().by_number_[number - 1]; }

 private:
  static Origins& instance() {
    static auto& origins = *new Origins;
    return origins;
  }
  std::map<Origin, u32> numbers_;
  std::vector<const Origin*> by_number_;
};

struct Taint {
  u64 bits;
  u32 origin;
  bool computed;  ///< As opposed to merely copied.
};

using MaybeTaint = std::optional<Taint>;

bool is_exchange(const Instruction& atomic) {
  return static_cast<Atomic>(atomic.flags) == Atomic::exchange;
}

class UndefinedValueChecker : public Checker {
  using Marks = Shadow<Taint>::View;

  bool watches(Op op) const override {
    return is_transfer(op) || op == Op::access || op == Op::buffer_access || op == Op::unset ||
           op == Op::shuffle;
  }

  void block_ends(const Wave& wave, const Block& block) override {
    if (!block.operand) return;
    const Marks marks = shadow_.of(wave);
    for (const unsigned lane : each{marks.lanes(block.operand) & wave.active}) {
      // Lanes past the end of a tile often compute on variables that they never loaded, through
      // functions that branch, and then store nothing.
      const Taint taint = *marks.get(block.operand, lane);
      if (Origins::get(taint.origin).kind == Origin::local) continue;
      complain({wave, lane, block.site}, taint, "decides a branch");
    }
  }

  void instruction(const Wave& wave, const Instruction& in) override {
    Marks marks = shadow_.of(wave);
    const bool only_computes = in.op < Op::unset;
    if (only_computes && (marks.operand_lanes(in) & wave.active) == 0) return marks.clear(in.out);
    follow(wave, marks, in);
  }

  /// It stands apart so that the usual instruction does not pay for its large frame.
  [[gnu::noinline]] void follow(const Wave& wave, Marks& marks, const Instruction& in) {
    switch (in.op) {
      case Op::move: return marks.copy(in.out, in.a);
      case Op::access:
      case Op::buffer_access:
        access_bytes_ = in.size;
        if (marks.operand_lanes(in) == 0) return;
        for (const Reg reg : {in.a, in.b, in.c}) require(wave, reg, in.site, "decides an address");
        return;
      case Op::unset: return marks.fill(in.out, {low_bits(in.size), unset_origin(wave, in), false});
      case Op::print_value: return require(wave, in.a, in.site, "is printed");
      case Op::read:
        return marks.assign(in.out, lanes_reading_undefined(wave, in),
                            [&](unsigned lane) { return read({wave, lane, in.site}, in); });
      case Op::write:
        if (marks.lanes(in.a) == 0 && wave.access.region) return define_all(wave, in);
        for (const unsigned lane :
             each{(lanes_near_undefined(wave) | marks.lanes(in.a)) & wave.access.lanes()}) {
          write({wave, lane, in.site}, in, marks.get(in.a, lane));
        }
        return;
      case Op::atomic: return atomic(wave, marks, in);
      case Op::shuffle: return shuffle(wave, marks, in);
      case Op::matrix: return matrix(marks, kMatrixShapes[in.imm]);
      case Op::reduce:
      case Op::ballot: {
        const Mask unsure = marks.lanes(in.a) & wave.active;
        return marks.assign(in.out, unsure != 0 ? kAllLanes : 0, [&](unsigned) {
          const u64 bits = in.op == Op::ballot ? unsure : low_bits(in.out.wide() ? 64 : 32);
          return Taint{bits, marks.get(in.a, first_lane(unsure))->origin, true};
        });
      }
      default:
        marks.assign(in.out, marks.operand_lanes(in),
                     [&](unsigned lane) { return compute(wave, marks, in, lane); });
    }
  }

  static MaybeTaint compute(const Wave& wave, const Marks& marks, const Instruction& in,
                            unsigned lane) {
    if (in.op == Op::select && !marks.get(in.a, lane)) {
      return marks.get(wave.value(in.a, lane) ? in.b : in.c, lane);
    }
    Taint result{0, 0, !only_moves_bits(in.op) || in.op == Op::select};
    const auto operand = [&](Reg reg) {
      const MaybeTaint taint = marks.get(reg, lane);
      if (taint && result.origin == 0) result.origin = taint->origin;
      result.computed |= taint && taint->computed;
      return Operand{reg ? wave.value(reg, lane) : 0, taint ? taint->bits : 0};
    };
    const std::array operands{operand(in.a), operand(in.b), operand(in.c)};
    result.bits = undefined_result(in, operands[0], operands[1], operands[2]);
    return result.bits != 0 ? MaybeTaint(result) : std::nullopt;
  }

  static Mask lanes_near_undefined(const Wave& wave) {
    Region* region = wave.access.region;
    if (region) region->definedness.catch_up();
    return region && region->definedness.all_defined() ? 0 : wave.access.lanes();
  }

  /// The gaps between lanes are looked at too, which is only worth it if they are short.
  static bool is_surely_defined(Definedness& definedness, const Reach& reach) {
    constexpr u64 kLongestScan = 4096;
    const u64 bytes = reach.end - reach.begin;
    return bytes <= kLongestScan && definedness.is_defined(reach.begin, bytes);
  }

  static Mask lanes_reading_undefined(const Wave& wave, const Instruction& in) {
    const Access& access = wave.access;
    Mask lanes = lanes_near_undefined(wave);
    if (lanes == 0 || !access.region) return lanes;
    Definedness& definedness = access.region->definedness;
    if (is_surely_defined(definedness, reach_of(access, in))) return 0;
    for (const unsigned lane : each{lanes}) {
      if (definedness.is_defined(access.offset_of(lane) + in.imm, access.bytes_of(lane, in)))
        lanes &= ~lane_bit(lane);
    }
    return lanes;
  }

  /// For a write to one region of values that all have a meaning.
  static void define_all(const Wave& wave, const Instruction& in) {
    if (lanes_near_undefined(wave) == 0) return;
    const Access& access = wave.access;
    Definedness& definedness = access.region->definedness;
    const Reach reach = reach_of(access, in);
    if (reach.is_dense) return definedness.define(reach.begin, reach.end - reach.begin);
    if (is_surely_defined(definedness, reach)) return;
    for (const unsigned lane : each{access.lanes()})
      definedness.define(access.offset_of(lane) + in.imm, access.bytes_of(lane, in));
  }

  MaybeTaint read(Culprit culprit, const Instruction& in) {
    const Access& access = culprit.wave.access;
    Region& region = access.region_of(culprit.lane);
    region.definedness.catch_up();
    const u64 offset = access.offset_of(culprit.lane) + in.imm;
    const unsigned bytes = access.bytes_of(culprit.lane, in);
    Taint taint{};
    for (unsigned i = 0; i < bytes; ++i) {
      const Definedness::Byte byte = region.definedness.get(offset + i);
      if (byte.undefined_bits == 0) continue;
      taint.bits |= u64{byte.undefined_bits} << 8 * i;
      taint.origin = byte.origin != 0 ? byte.origin / 2 : origin(culprit, &region);
      taint.computed |= byte.origin % 2;
    }
    return taint.bits != 0 ? MaybeTaint(taint) : std::nullopt;
  }

  /// A copy from global memory to global memory cannot be told from a copy of padding, so it only
  /// makes its target undefined. The same goes for a vector or struct of which a part is unset,
  /// and for an atomic store, which is a message that nobody may come to read.
  void write(Culprit culprit, const Instruction& in, const MaybeTaint& value) const {
    const Access& access = culprit.wave.access;
    Region& region = access.region_of(culprit.lane);
    const unsigned bytes = access.bytes_of(culprit.lane, in);
    const Taint taint = value.value_or(Taint{});
    const bool is_message =
        in.op == Op::write ? access.flags & flag::synchronizes : is_exchange(in);
    if (region.space == Space::global && !is_message && (taint.bits & low_bits(8 * bytes)) != 0) {
      const Origin::Kind kind = Origins::get(taint.origin).kind;
      const bool is_part = access_bytes_ > bytes || (~taint.bits & low_bits(8 * bytes)) != 0;
      const bool may_be_padding = access.flags & flag::has_padding || kind == Origin::global ||
                                  (kind == Origin::local && is_part);
      if (taint.computed || !may_be_padding) {
        complain(culprit, taint, "is written to " + describe(region));
      }
    }
    const u64 offset = access.offset_of(culprit.lane) + in.imm;
    for (unsigned i = 0; i < bytes; ++i) {
      region.definedness.set(
          offset + i, {static_cast<u8>(taint.bits >> 8 * i), 2 * taint.origin + taint.computed});
    }
  }

  void atomic(const Wave& wave, Marks& marks, const Instruction& in) {
    std::array<MaybeTaint, kLanes> old;
    const Mask suspects =
        (lanes_near_undefined(wave) | marks.operand_lanes(in)) & wave.access.whole;
    for (const unsigned lane : each{suspects}) {
      old[lane] = read({wave, lane, in.site}, in);
      MaybeTaint result = marks.get(in.a, lane);
      if (!result) result = marks.get(in.b, lane);
      if (!result && !is_exchange(in)) result = old[lane];
      if (result) result = {is_exchange(in) ? result->bits : ~u64{0}, result->origin, true};
      write({wave, lane, in.site}, in, result);
    }
    marks.assign(in.out, suspects, [&](unsigned lane) { return old[lane]; });
  }

  void shuffle(const Wave& wave, Marks& marks, const Instruction& in) {
    const Mask readable = in.flags & flag::any_lane ? kAllLanes : wave.active;
    const bool is_plain =
        readable == low_bits(wave.launch->wave_size()) && !marks.operand_lanes(in);
    const u64 all = low_bits(in.out.wide() ? 64 : 32);
    marks.assign(in.out, is_plain ? 0 : kAllLanes, [&](unsigned lane) -> MaybeTaint {
      if (const auto index = marks.get(in.b, lane)) return Taint{all, index->origin, true};
      const u64 source = wave.value(in.b, lane);
      if (has_lane(readable, source)) return marks.get(in.a, source);
      if (!(in.flags & flag::accidental)) return marks.get(in.c, lane);
      return Taint{all, origin({wave, lane, in.site}, nullptr), true};
    });
  }

  /// An element of the product depends on one row of A and one column of B.
  static void matrix(Marks& marks, const MatrixShape& shape) {
    const unsigned inputs = shape.input_slots();
    for (unsigned operand = 0; operand < 2 * inputs; ++operand) {
      const Reg input = slot(operand, false);
      for (const unsigned lane : each{marks.lanes(input)}) {
        const Taint taint{low_bits(shape.a == Format::f64 ? 64 : 32),
                          marks.get(input, lane)->origin, true};
        const unsigned block = lane / shape.n % shape.blocks;
        for (unsigned other = 0; other < shape.n; ++other) {
          const Holder d = operand < inputs ? shape.output(block, lane % shape.n, other)
                                            : shape.output(block, other, lane % shape.n);
          marks.set(slot(2 * inputs + d.item, false), d.lane, taint);
        }
      }
    }
  }

  /// Of a read from `region`, or of a shuffle if that is null.
  u32 origin(Culprit culprit, const Region* region) {
    u32& number = origins_[{culprit.site, region ? region->begin : 0}];
    if (number != 0) return number;
    const std::string at = culprit.wave.launch->module.location(culprit.site);
    if (!region) {
      return number = Origins::number(
                 {Origin::inactive_lane,
                  "the 0 that the shuffle at " + at + " took from an inactive lane", ""});
    }
    return number = Origins::number(
               {region->space == Space::global   ? Origin::global
                : region->space == Space::shared ? Origin::shared
                                                 : Origin::local,
                fmt::format("an uninitialized value, read from {} at {},", describe(*region), at),
                region->name});
  }

  u32 unset_origin(const Wave& wave, const Instruction& in) {
    u32& number = unset_origins_[in.imm];
    if (number != 0) return number;
    const std::string& name = wave.launch->module.program.privates[in.imm].name;
    return number = Origins::number(
               {Origin::local, "the variable " + name + ", which was never set,", name});
  }

  void require(const Wave& wave, Reg reg, u32 site, const char* use) {
    const Marks marks = shadow_.of(wave);
    for (const unsigned lane : each{marks.lanes(reg) & wave.active}) {
      complain({wave, lane, site}, *marks.get(reg, lane), use);
    }
  }

  static void complain(Culprit culprit, const Taint& taint, const std::string& use) {
    const Origin& origin = Origins::get(taint.origin);
    object_to(culprit, origin.kind == Origin::inactive_lane ? "inactive-lane" : "uninitialized",
              origin.text + " " + use, origin.buffer);
  }

  Shadow<Taint> shadow_{*this};
  std::map<std::pair<u32, u64>, u32> origins_;
  std::map<std::int64_t, u32> unset_origins_;
  unsigned access_bytes_ = 0;  ///< Of the access whose reads and writes come next.
};

}  // namespace

std::unique_ptr<Checker> make_undefined_value_checker() {
  return std::make_unique<UndefinedValueChecker>();
}

}  // namespace hipemu
