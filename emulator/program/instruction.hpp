// The instruction set. An instruction acts on a whole wave: each register is a row of 64 lanes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace hipemu {

inline constexpr unsigned kLanes = 64;  ///< A 32-lane wave leaves the upper half inactive.
inline constexpr unsigned kRowBytes = 4 * kLanes;

enum class Bank : std::uint8_t {
  none,
  frame,     ///< The running function's values.
  wave,      ///< Coordinates and staging slots.
  launch,    ///< Kernel arguments and launch geometry.
  constant,  ///< Shared by all launches of a module.
};

/// Lanes are 32 bits, or 64 in a wide register, which takes two rows. Narrower values are kept
/// zero-extended.
class Reg {
 public:
  constexpr Reg() = default;
  constexpr Reg(Bank bank, std::uint32_t row, bool wide)
      : bits_(row * kRowBytes | (wide ? 8 : 0) | static_cast<std::uint32_t>(bank)) {}

  constexpr Bank bank() const { return static_cast<Bank>(bits_ & 7); }
  constexpr bool wide() const { return bits_ & 8; }
  constexpr std::uint32_t row() const { return bits_ / kRowBytes; }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr auto operator<=>(const Reg&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

constexpr Reg local_id(unsigned axis) { return {Bank::wave, axis, false}; }
constexpr Reg group_id(unsigned axis) { return {Bank::wave, 3 + axis, false}; }

/// Staging slots carry the operands of calls and matrix instructions, which have too many to name.
inline constexpr unsigned kSlots = 48;
constexpr Reg slot(unsigned index, bool wide) { return {Bank::wave, 6 + 2 * index, wide}; }
inline constexpr unsigned kWaveRows = slot(kSlots, false).row();

/// Only `move` and the memory operations heed the mask of active lanes. The others compute every
/// lane, which is safe because a value leaves a branch or a loop only through a `move`.
// clang-format off
enum class Op : std::uint8_t {
  move,
  select,       // a ? b : c
  resize,       // An integer cast between 32 and 64 bits, without sign.
  sign_extend,  // From `size` bits.
  extract,      // `size` bits of a, from bit `imm` on.
  deposit,      // a | b << imm
  index,        // a + b * imm. A narrow b has a sign if `is_signed`.
  add, sub, mul, udiv, sdiv, urem, srem, umin, umax, smin, smax,
  bit_and, bit_or, bit_xor, shl, lshr, ashr,
  mul_high, popcount, leading_zeros, trailing_zeros, reverse_bits, permute_bytes,
  eq, ne, ult, ule, slt, sle,

  fadd, fsub, fmul, fdiv, frem, fma, fmin, fmax, fminimum, fmaximum,
  fcompare,  // `imm` holds the outcomes that give 1: equal 1, greater 2, less 4, unordered 8.
  fclass,    // b holds the classes that give 1, as in llvm.is.fpclass; `size` is the format's bits.
  sqrt, rsqrt, floor, ceil, trunc, rint, round, fract, ldexp, mantissa, exponent,
  exp, exp2, exp10, log, log2, log10, sin, cos, sin_turns, cos_turns, two_over_pi,
  flush,  // A denormal becomes a zero of its sign.
  fresize, from_signed, from_unsigned, to_signed, to_unsigned,
  from_half, to_half, to_half_toward_zero, to_bfloat,
  from_small, to_small,  // `imm` is a Format of up to 8 bits. To encode, b may give random bits to round with.
  unset,  // `size` bits of the variable Program::privates[imm], before the source has set it.

  shuffle,      // Lane b of a, or c if that lane is inactive or does not exist.
  senders,      // The highest active lane whose a names this lane, or else no lane.
  ballot,
  reduce,       // Combines a over the active lanes, in ascending order; flags holds an Atomic.
  clock,
  read,         // `size` bytes, `imm` bytes into the last access.

  // From here on, an instruction matters even if its result is unused.
  access,         // Checks `size` bytes at a + imm, for the reads and writes that follow.
  buffer_access,  // The same, at offset c of the descriptor a:b. With imm, slot 0 is soffset.
  write,          // Like read.
  atomic,         // Like read; flags holds an Atomic. b is what compare_exchange expects.
  fence,          // Makes earlier writes visible to other workgroups.
  wait,           // Until at most `imm` of the wave's accesses to global memory are under way.
  allocate,       // Program::privates[imm]
  heap_allocate,
  heap_free,
  saturate,       // Whether finite results too large for a half or 8-bit float become the largest.
  matrix,         // kMatrixShapes[imm], on the staging slots. If scaled, flags and size are Formats.
  print_text, print_value, print_end,
  fail,           // a, if present, points to the text of an assertion.
  refuse,         // Stops the launch at Program::gaps[imm].
  end_wave,       // Checks that the wave may end here, which the block's exit then does.
  cover,          // Program::edges[imm]
};

enum class Atomic : std::uint8_t {
  exchange, compare_exchange, add, sub, bit_and, bit_or, bit_xor, nand, smin, smax, umin, umax,
  increment, decrement, fadd, fsub, fmin, fmax, bfloat_add,
};
// clang-format on

/// fp8 and bf8 are the FNUZ formats. Those named by their fields are OCP's.
enum class Format : std::uint8_t {
  f64,
  f32,
  f16,
  bf16,
  i8,
  fp8,
  bf8,
  e4m3,
  e5m2,
  e2m3,
  e3m2,
  e2m1
};

/// The OCP format that has as many bits of exponent as a FNUZ one. Any other format is its own
/// twin.
constexpr Format ocp_twin(Format format) {
  return format == Format::fp8 ? Format::e4m3 : format == Format::bf8 ? Format::e5m2 : format;
}

constexpr unsigned bits_of(Format format) {
  constexpr std::array kBits{64U, 32U, 16U, 16U, 8U, 8U, 8U, 8U, 8U, 6U, 6U, 4U};
  return kBits[static_cast<unsigned>(format)];
}

namespace flag {
inline constexpr std::uint8_t is_signed = 1;  // Arithmetic: the source's operands had a sign.
inline constexpr std::uint8_t narrows_sum =
    2;                                    // Resizes: a is a sum or product, not packed fields.
inline constexpr std::uint8_t reads = 1;  // Accesses.
inline constexpr std::uint8_t writes = 2;
inline constexpr std::uint8_t synchronizes = 4;    // Atomic or volatile.
inline constexpr std::uint8_t has_padding = 8;     // Part of a copy that may include padding.
inline constexpr std::uint8_t direct = 16;         // Either end of a load straight into LDS.
inline constexpr std::uint8_t from_assembly = 32;  // Such a load that the compiler cannot see.
inline constexpr std::uint8_t guess =
    64;  // A plain read that an atomic on its address then checks.
inline constexpr std::uint8_t hides_data = 128;  // Set at run time: see Access::hidden.
inline constexpr std::uint8_t saturates = 1;     // Conversions to integers, even those of 64 bits.
inline constexpr std::uint8_t any_lane = 1;      // Shuffles: inactive lanes can be read.
inline constexpr std::uint8_t accidental = 2;    // Shuffles: the program did not choose c.
}  // namespace flag

struct Instruction {
  Op op{};
  std::uint8_t flags = 0;
  std::uint16_t size = 0;
  std::uint32_t site = 0;
  Reg out{}, a{}, b{}, c{};
  std::int64_t imm = 0;
};

constexpr bool has_effect(const Instruction& instruction) {
  return instruction.op >= Op::access || instruction.out.bank() != Bank::frame;
}

inline constexpr unsigned kLargestAccess = 256;

}  // namespace hipemu
