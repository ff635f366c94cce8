// Moves, and integer arithmetic. Inactive lanes hold anything, so nothing here may trap.
#include <algorithm>

#include "executor/handlers.hpp"

namespace hipemu {
namespace {

template <class T>
void move(Wave& wave, const Instruction& in) {
  T* out = wave.row<T>(in.out);
  const Lanes<T>& a = as_lanes(wave.row<T>(in.a));
  if (wave.active == wave.launched) {
    as_lanes(out) = a;
  } else {
    blend(out, wave.active, a, as_lanes(out));
  }
}

template <class T, bool kSigned, bool kRemainder>
void divide(Wave& wave, const Instruction& in) {
  const T* a = wave.row<T>(in.a);
  const T* b = wave.row<T>(in.b);
  T* out = wave.row<T>(in.out);
  const auto negative = [](T x) { return kSigned && x >> (8 * sizeof x - 1); };
  const auto magnitude = [&](T x) { return negative(x) ? -x : x; };
  const auto each_lane = [&](auto quotient) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      T q = quotient(magnitude(a[lane]), std::max<T>(magnitude(b[lane]), 1));
      if (negative(a[lane] ^ b[lane])) q = -q;
      out[lane] = kRemainder ? a[lane] - q * b[lane] : q;
    }
  };
  // SIMD units only divide reals. A double's quotient truncates to the right integer below 2^52.
  u64 bits = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) bits |= magnitude(a[lane]) | magnitude(b[lane]);
  if (sizeof(T) == 4 || bits >> 52 == 0) {
    each_lane([](T x, T y) { return static_cast<T>(static_cast<double>(x) / y); });
  } else {
    each_lane([](T x, T y) { return x / y; });
  }
}

/// v_perm_b32. Selectors 0 to 7 pick a byte of a:b, 8 to 11 spread a sign, and the rest are 0 or
/// 255.
u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  const u64 bytes = u64{a} << 32 | b;
  u32 out = 0;
  for (unsigned i = 0; i < 32; i += 8) {
    const u32 s = selectors >> i & 0xFF;
    const bool ones = s < 12 ? bytes >> (16 * (s % 4) + 15) & 1 : s > 12;
    out |= (s < 8 ? bytes >> 8 * s & 0xFF : ones ? 0xFF : 0) << i;
  }
  return out;
}

template <class T>
struct Integer {
  using S = std::make_signed_t<T>;
  static constexpr unsigned kBits = 8 * sizeof(T);

  static T select(u32 a, T b, T c) { return a ? b : c; }
  static T add(T a, T b) { return a + b; }
  static T sub(T a, T b) { return a - b; }
  static T mul(T a, T b) { return a * b; }
  static T mul_high(T a, T b) { return static_cast<unsigned __int128>(a) * b >> kBits; }
  static T umin(T a, T b) { return std::min(a, b); }
  static T umax(T a, T b) { return std::max(a, b); }
  static S smin(S a, S b) { return std::min(a, b); }
  static S smax(S a, S b) { return std::max(a, b); }
  static T bit_and(T a, T b) { return a & b; }
  static T bit_or(T a, T b) { return a | b; }
  static T bit_xor(T a, T b) { return a ^ b; }
  static T shl(T a, T b) { return a << b % kBits; }
  static T lshr(T a, T b) { return a >> b % kBits; }
  static S ashr(S a, T b) { return a >> b % kBits; }
  static T popcount(T a) { return std::popcount(a); }
  static T leading_zeros(T a) { return std::countl_zero(a); }
  static T trailing_zeros(T a) { return std::countr_zero(a); }
  static T reverse_bits(T a) { return __builtin_elementwise_bitreverse(a); }
  static u32 eq(T a, T b) { return a == b; }
  static u32 ne(T a, T b) { return a != b; }
  static u32 ult(T a, T b) { return a < b; }
  static u32 ule(T a, T b) { return a <= b; }
  static u32 slt(S a, S b) { return a < b; }
  static u32 sle(S a, S b) { return a <= b; }

  static Handler handler(Op op) {
    switch (op) {
      case Op::move: return move<T>;
      case Op::select: return lanewise<select>;
      case Op::add: return lanewise<add>;
      case Op::sub: return lanewise<sub>;
      case Op::mul: return lanewise<mul>;
      case Op::mul_high: return lanewise<mul_high>;
      case Op::udiv: return divide<T, false, false>;
      case Op::sdiv: return divide<T, true, false>;
      case Op::urem: return divide<T, false, true>;
      case Op::srem: return divide<T, true, true>;
      case Op::umin: return lanewise<umin>;
      case Op::umax: return lanewise<umax>;
      case Op::smin: return lanewise<smin>;
      case Op::smax: return lanewise<smax>;
      case Op::bit_and: return lanewise<bit_and>;
      case Op::bit_or: return lanewise<bit_or>;
      case Op::bit_xor: return lanewise<bit_xor>;
      case Op::shl: return lanewise<shl>;
      case Op::lshr: return lanewise<lshr>;
      case Op::ashr: return lanewise<ashr>;
      case Op::popcount: return lanewise<popcount>;
      case Op::leading_zeros: return lanewise<leading_zeros>;
      case Op::trailing_zeros: return lanewise<trailing_zeros>;
      case Op::reverse_bits: return lanewise<reverse_bits>;
      case Op::permute_bytes: return lanewise<permute_bytes>;
      case Op::eq: return lanewise<eq>;
      case Op::ne: return lanewise<ne>;
      case Op::ult: return lanewise<ult>;
      case Op::ule: return lanewise<ule>;
      case Op::slt: return lanewise<slt>;
      case Op::sle: return lanewise<sle>;
      default: return nullptr;
    }
  }
};

template <class Out, class In>
struct Cast {
  static Out resize(In a) { return a; }
  static Out extract(In a, Fixed f) { return a >> f.imm & static_cast<In>(low_bits(f.size)); }
  static Out deposit(Out a, In b, Fixed f) { return a | static_cast<Out>(b) << f.imm; }
  static Out sign_extend(In a, Fixed f) {
    const unsigned spare = 8 * sizeof(Out) - f.size;
    return static_cast<std::make_signed_t<Out>>(static_cast<Out>(a) << spare) >> spare;
  }

  static Handler handler(Op op) {
    if (op == Op::resize) return lanewise<resize>;
    if (op == Op::extract) return lanewise<extract>;
    return op == Op::deposit ? lanewise<deposit> : lanewise<sign_extend>;
  }
};

template <class Count>
struct Index {
  static u64 by_product(u64 a, Count b, Fixed f) { return a + static_cast<u64>(b) * f.imm; }
  static u64 by_shift(u64 a, Count b, Fixed f) {
    return a + (static_cast<u64>(b) << __builtin_ctzll(f.imm));
  }
  static Handler handler(u64 stride) {
    return std::has_single_bit(stride) ? lanewise<by_shift> : lanewise<by_product>;
  }
};

}  // namespace

Handler integer_handler(const Instruction& in) {
  if (in.op == Op::index) {
    if (in.b.wide()) return Index<u64>::handler(in.imm);
    return in.flags & flag::is_signed ? Index<std::int32_t>::handler(in.imm)
                                      : Index<u32>::handler(in.imm);
  }
  if (in.op >= Op::resize && in.op <= Op::deposit) {
    if ((in.op == Op::deposit ? in.b : in.a).wide()) {
      return in.out.wide() ? Cast<u64, u64>::handler(in.op) : Cast<u32, u64>::handler(in.op);
    }
    return in.out.wide() ? Cast<u64, u32>::handler(in.op) : Cast<u32, u32>::handler(in.op);
  }
  return in.out.wide() || in.a.wide() ? Integer<u64>::handler(in.op) : Integer<u32>::handler(in.op);
}

}  // namespace hipemu
