// A 32-bit sum or product that wraps on its way into an address. A lane is marked with the value
// that 64-bit arithmetic would have given, for as long as only sums, products and casts follow.
#include <fmt/core.h>

#include "checkers/shadow.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

using i64 = std::int64_t;

struct Wrap {
  u64 exact;
  const Instruction* cause;
  i64 a, b;  ///< The operands of the cause.
};

bool is_arithmetic(Op op) {
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::shl;
}

template <class T>
[[gnu::always_inline]] inline void apply(Op op, T& a, const T& b) {
  if (op == Op::add) a += b;
  if (op == Op::sub) a -= b;
  if (op == Op::mul) a *= b;
  if (op == Op::shl) a <<= b % 64;
}

u64 applied(Op op, u64 a, u64 b) {
  apply(op, a, b);
  return a;
}

u64 with_sign(u64 narrow) { return static_cast<i64>(static_cast<std::int32_t>(narrow)); }

/// Unsigned arithmetic often has a small negative operand, as in `base + delta`. So its 32 bits are
/// read as a number from -2^30 up, and those of signed arithmetic as one from -2^31 up.
u32 bias_of(const Instruction& in) { return in.flags & flag::is_signed ? 1U << 31 : 1U << 30; }

class WrapChecker : public Checker {
  using Marks = Shadow<Wrap>::View;

  bool watches(Op op) const override { return is_arithmetic(op) || op == Op::resize; }
  bool only_watches_addresses() const override { return true; }

  void instruction(const Wave& wave, const Instruction& in) override {
    Marks marks = shadow_.of(wave);
    if (in.op == Op::access) check_address(wave, marks, in);
    if (in.op == Op::buffer_access) check_offset(wave, marks, in);
    if (!in.out) return;

    Mask suspects = in.op <= Op::shl ? marks.operand_lanes(in) : 0;
    if (is_arithmetic(in.op) && !in.out.wide()) suspects |= overflowing(wave, in);
    if (in.flags & flag::narrows_sum && in.op == Op::resize) {
      suspects |= mask_of((as_lanes(wave.row<u64>(in.a)) + (u64{1} << 31)) >> 32 != 0);
    }
    marks.assign(in.out, suspects, [&](unsigned lane) { return follow(wave, marks, in, lane); });
  }

  /// The lanes whose result, read with a sign, is not the exact one.
  static Mask overflowing(const Wave& wave, const Instruction& in) {
    if (in.op == Op::add || in.op == Op::sub) {
      // Most operands lie within 2^30 of zero, and no sum of two such wraps.
      constexpr u32 kSmall = 1U << 30;
      const auto sizes =
          (as_lanes(wave.row<u32>(in.a)) + kSmall) | (as_lanes(wave.row<u32>(in.b)) + kSmall);
      if (mask_of(sizes >= 2 * kSmall) == 0) return 0;
    }
    const u32 bias = bias_of(in);
    auto a = __builtin_convertvector(as_lanes(wave.row<u32>(in.a)) + bias, Lanes<u64>) - bias;
    const auto b = __builtin_convertvector(as_lanes(wave.row<u32>(in.b)) + bias, Lanes<u64>) - bias;
    apply(in.op, a, b);
    return mask_of((a + (u64{1} << 31)) >> 32 != 0);
  }

  static std::optional<Wrap> follow(const Wave& wave, const Marks& marks, const Instruction& in,
                                    unsigned lane) {
    const auto actual = [&](Reg reg) { return wave.value(reg, lane); };
    const auto exact = [&](Reg reg, u32 bias) {
      if (const auto mark = marks.get(reg, lane)) return mark->exact;
      return reg.wide() ? actual(reg) : u64{static_cast<u32>(actual(reg) + bias)} - bias;
    };
    std::optional<Wrap> wrap = marks.get(in.a, lane);
    if (!wrap) wrap = marks.get(in.b, lane);
    const auto unless_equal = [&](u64 exact_result, u64 result) {
      if (wrap) wrap->exact = exact_result;
      return exact_result == result ? std::nullopt : wrap;
    };

    if (is_arithmetic(in.op)) {
      const u64 a = exact(in.a, bias_of(in));
      const u64 b = exact(in.b, bias_of(in));
      const u64 result = applied(in.op, actual(in.a), actual(in.b));
      const u64 wanted = applied(in.op, a, b);
      // An unsigned value past 2^31 is marked too, but is only to blame if nothing later wraps.
      const bool leaves_32_bits = !in.out.wide() && wanted >> 32 != 0 && (a | b) >> 32 == 0;
      if (!wrap || leaves_32_bits) wrap = {0, &in, static_cast<i64>(a), static_cast<i64>(b)};
      return unless_equal(wanted, in.out.wide() ? result : with_sign(result));
    }
    switch (in.op) {
      case Op::move: return wrap;
      case Op::select: return marks.get(actual(in.a) ? in.b : in.c, lane);
      case Op::sign_extend:
        if (in.size != 32) return std::nullopt;
        return unless_equal(exact(in.a, 1U << 31), with_sign(actual(in.a)));
      case Op::resize:
        if (in.out.wide()) return unless_equal(exact(in.a, 0), actual(in.a));
        if (!wrap) wrap = {0, &in, static_cast<i64>(actual(in.a)), 0};
        return unless_equal(exact(in.a, 0), with_sign(actual(in.a)));
      case Op::index: {
        const bool is_signed = !in.b.wide() && in.flags & flag::is_signed;
        const u64 count = is_signed ? with_sign(actual(in.b)) : actual(in.b);
        return unless_equal(exact(in.a, 0) + exact(in.b, is_signed ? 1U << 31 : 0) * in.imm,
                            actual(in.a) + count * in.imm);
      }
      default: return std::nullopt;
    }
  }

  static void check_address(const Wave& wave, const Marks& marks, const Instruction& in) {
    for (const unsigned lane : each{marks.lanes(in.a) & wave.active}) {
      const Wrap wrap = *marks.get(in.a, lane);
      const u64 address = wave.value(in.a, lane);
      // Shared and private addresses have only 32 bits on the hardware.
      if (space_of(address) != Space::global) continue;
      complain({wave, lane, in.site}, wrap, address + in.imm, wrap.exact + in.imm);
    }
  }

  /// An offset that the bound drops is how kernels mask a lane, so only one in range counts.
  static void check_offset(const Wave& wave, const Marks& marks, const Instruction& in) {
    for (const unsigned lane : each{marks.lanes(in.c) & wave.active}) {
      const u64 base = wave.value(in.a, lane);
      const u64 offset = wave.value(in.c, lane);
      const auto wrap = marks.get(in.c, lane);
      if (wrap && wrap->exact != offset && offset < static_cast<u32>(wave.value(in.b, lane))) {
        complain({wave, lane, in.site}, *wrap, base + offset, base + wrap->exact);
      }
    }
  }

  static void complain(Culprit culprit, const Wrap& wrap, u64 address, u64 intended) {
    const Op op = wrap.cause->op;
    const char* sign = op == Op::add ? "+" : op == Op::sub ? "-" : op == Op::mul ? "*" : "<<";
    const std::string cause = op == Op::resize
                                  ? fmt::format("{} is cut to 32 bits", wrap.a)
                                  : fmt::format("{} {} {} wraps in 32 bits", wrap.a, sign, wrap.b);
    const Region* region = find_region(culprit.wave, intended);
    if (!region) region = nearest_region(culprit.wave, address);
    const u64 base = region ? region->begin : 0;
    object_to({culprit.wave, culprit.lane, wrap.cause->site}, "address-wrap",
              fmt::format("{}, so the access at {} goes to offset {} of {} instead of {}", cause,
                          culprit.wave.launch->module.location(culprit.site),
                          static_cast<i64>(address - base), region ? describe(*region) : "memory",
                          static_cast<i64>(intended - base)),
              name_of(region));
  }

  Shadow<Wrap> shadow_{*this};
};

}  // namespace

std::unique_ptr<Checker> make_wrap_checker() { return std::make_unique<WrapChecker>(); }

}  // namespace hipemu
