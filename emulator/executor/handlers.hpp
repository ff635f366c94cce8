// A handler carries out one kind of instruction for a whole wave.
#pragma once

#include <type_traits>
#include <utility>

#include "executor/wave.hpp"

namespace hipemu {

using Handler = void (*)(Wave&, const Instruction&);

/// Each is null for the instructions of another.
Handler integer_handler(const Instruction& instruction);
Handler real_handler(const Instruction& instruction);
Handler cross_lane_handler(const Instruction& instruction);
Handler access_handler(const Instruction& instruction);
Handler transfer_handler(const Instruction& instruction);
Handler matrix_handler(const Instruction& instruction);
Handler service_handler(const Instruction& instruction);

/// The fixed operands of an instruction.
struct Fixed {
  std::int64_t imm;
  unsigned size;
};

namespace detail {

template <class T>
[[gnu::always_inline]] inline auto operand(const Wave& wave, const Instruction& in, Reg reg) {
  if constexpr (std::is_same_v<T, Fixed>) {
    return [fixed = Fixed{in.imm, in.size}](unsigned) { return fixed; };
  } else {
    return [row = wave.row<T>(reg)](unsigned lane) { return row[lane]; };
  }
}

template <auto F, class Out, class... In, std::size_t... I>
[[gnu::always_inline]] inline void apply(Wave& wave, const Instruction& in, Out (*)(In...),
                                         std::index_sequence<I...>) {
  const std::array regs{in.a, in.b, in.c};
  [out = wave.row<Out>(in.out)](auto... operands) __attribute__((always_inline)) {
  // A result never shares its rows with an operand.
#pragma clang loop vectorize(assume_safety)
    for (unsigned lane = 0; lane < kLanes; ++lane) out[lane] = F(operands(lane)...);
  }(operand<In>(wave, in, regs[I])...);
}

template <class Out, class... In>
constexpr auto indices(Out (*)(In...)) {
  return std::index_sequence_for<In...>{};
}

}  // namespace detail

/// The handler that applies a scalar function to every lane. Its parameters take a, b and c in
/// order, and may end with Fixed.
template <auto F>
[[gnu::flatten]] void lanewise(Wave& wave, const Instruction& instruction) {
  detail::apply<F>(wave, instruction, F, detail::indices(F));
}

/// The same for a function too slow to waste on inactive lanes.
template <class T, T (*F)(T, T)>
void on_active_lanes(Wave& wave, const Instruction& in) {
  const T* a = wave.row<T>(in.a);
  const T* b = in.b ? wave.row<T>(in.b) : a;
  for (const unsigned lane : each{wave.active}) wave.row<T>(in.out)[lane] = F(a[lane], b[lane]);
}

}  // namespace hipemu
