// Moves data between registers and the memory that the last access located.
#include "executor/launch.hpp"
#include "executor/small_floats.hpp"

namespace hipemu {
namespace {

template <class T>
using Lane = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// A wave that reads the same values from the same places as a moment ago is waiting for another.
void notice_polling(Wave& wave, const Instruction& in) {
  u64 signature = reinterpret_cast<u64>(&in);
  for (const unsigned lane : each{wave.active}) {
    for (const u64 word : {wave.access.host[lane], wave.value(in.out, lane)}) {
      signature = (std::rotl(signature, 23) ^ word) * 0x9E3779B97F4A7C15;
    }
  }
  if (std::ranges::find(wave.recent_polls, signature) != wave.recent_polls.end()) {
    wave.stalled = true;
    wave.poll_site = in.site;
    wave.polled = wave.access.host[first_lane(wave.active)];
    ++wave.launch->idle_polls;
  } else {
    wave.recent_polls[wave.poll_count++ % wave.recent_polls.size()] = signature;
    wave.launch->idle_polls = 0;
  }
}

/// Skipping idle lanes only pays when most are idle.
[[gnu::always_inline]] inline void for_uncut_lanes(const Wave& wave, auto copy) {
  if (wave.access.partial != 0 || std::popcount(wave.active) <= 24) {
    for (const unsigned lane : each{wave.active & ~wave.access.partial}) copy(lane);
  } else {
#pragma clang loop vectorize(disable) unroll_count(8)
    for (unsigned lane = 0; lane < kLanes; ++lane) copy(lane);
  }
}

template <class T>
void read(Wave& wave, const Instruction& in) {
  const Access& access = wave.access;
  Lane<T>* out = wave.row<Lane<T>>(in.out);
  const std::int64_t offset = in.imm;
  for_uncut_lanes(wave, [&](unsigned lane) { out[lane] = load<T>(access.at(lane) + offset); });
  for (const unsigned lane : each{access.partial}) {
    out[lane] = 0;
    std::memcpy(&out[lane], access.at(lane) + offset, access.bytes_of(lane, in));
  }
  if (access.flags & flag::synchronizes) notice_polling(wave, in);
}

template <class T>
void write(Wave& wave, const Instruction& in) {
  const Access& access = wave.access;
  const Lane<T>* a = wave.row<Lane<T>>(in.a);
  const std::int64_t offset = in.imm;
  for_uncut_lanes(wave, [&](unsigned lane) { store<T>(access.at(lane) + offset, a[lane]); });
  for (const unsigned lane : each{access.partial}) {
    std::memcpy(access.at(lane) + offset, &a[lane], access.bytes_of(lane, in));
  }
}

template <class T>
T combine_reals(Atomic kind, T old, T value) {
  const auto combine = [kind](auto a, auto b) {
    if (kind == Atomic::fmin) return std::fmin(a, b);
    if (kind == Atomic::fmax) return std::fmax(a, b);
    return kind == Atomic::fsub ? a - b : a + b;
  };
  if constexpr (sizeof(T) >= 4) {
    using Real = std::conditional_t<sizeof(T) == 4, float, double>;
    return std::bit_cast<T>(combine(std::bit_cast<Real>(old), std::bit_cast<Real>(value)));
  } else if (kind == Atomic::bfloat_add) {
    return to_bfloat(from_bfloat(old) + from_bfloat(value));
  } else {
    return to_half(combine(from_half(old), from_half(value)));
  }
}

template <class T>
T combine(Atomic kind, T old, T value, T expected) {
  using Signed = std::make_signed_t<T>;
  switch (kind) {
    case Atomic::exchange: return value;
    case Atomic::compare_exchange: return old == expected ? value : old;
    case Atomic::add: return old + value;
    case Atomic::sub: return old - value;
    case Atomic::bit_and: return old & value;
    case Atomic::bit_or: return old | value;
    case Atomic::bit_xor: return old ^ value;
    case Atomic::nand: return ~(old & value);
    case Atomic::smin: return std::min<Signed>(old, value);
    case Atomic::smax: return std::max<Signed>(old, value);
    case Atomic::umin: return std::min(old, value);
    case Atomic::umax: return std::max(old, value);
    case Atomic::increment: return old >= value ? 0 : old + 1;
    case Atomic::decrement: return old == 0 || old > value ? value : old - 1;
    default: return combine_reals(kind, old, value);
  }
}

/// Lanes take their turns in ascending order. One that a buffer's bound dropped gets 0.
template <class T>
void atomic(Wave& wave, const Instruction& in) {
  const Lane<T>* value = wave.row<Lane<T>>(in.a);
  const Lane<T>* expected = in.b ? wave.row<Lane<T>>(in.b) : value;
  Lane<T>* out = in.out ? wave.row<Lane<T>>(in.out) : nullptr;
  if (out) as_lanes(out) = 0;
  for (const unsigned lane : each{wave.access.whole}) {
    std::byte* at = wave.access.at(lane) + in.imm;
    const T old = load<T>(at);
    store(at, combine<T>(static_cast<Atomic>(in.flags), old, value[lane], expected[lane]));
    if (out) out[lane] = old;
  }
  if (out) notice_polling(wave, in);
}

/// Differences begin from 0, and anything else from the first lane's value.
template <class T>
void reduce(Wave& wave, const Instruction& in) {
  const auto kind = static_cast<Atomic>(in.flags);
  const T* value = wave.row<T>(in.a);
  const bool subtracts = kind == Atomic::sub || kind == Atomic::fsub;
  T total = subtracts ? 0 : value[first_lane(wave.active)];
  for (const unsigned lane : each{subtracts ? wave.active : wave.active & (wave.active - 1)}) {
    total = combine<T>(kind, total, value[lane], 0);
  }
  as_lanes(wave.row<T>(in.out)) = total;
}

template <class T>
Handler handler(Op op) {
  return op == Op::read ? read<T> : op == Op::write ? write<T> : atomic<T>;
}

}  // namespace

Handler transfer_handler(const Instruction& in) {
  if (in.op == Op::reduce) return in.out.wide() ? reduce<u64> : reduce<u32>;
  if (in.op != Op::read && in.op != Op::write && in.op != Op::atomic) return nullptr;
  switch (in.size) {
    case 1: return handler<u8>(in.op);
    case 2: return handler<u16>(in.op);
    case 4: return handler<u32>(in.op);
    default: return handler<u64>(in.op);
  }
}

}  // namespace hipemu
