#include <algorithm>

#include "executor/handlers.hpp"

namespace hipemu {
namespace {

template <class T>
void shuffle(Wave& wave, const Instruction& in) {
  const T* a = wave.row<T>(in.a);
  u32* source = wave.row<u32>(in.b);
  T* out = wave.row<T>(in.out);
  for (unsigned lane = 0; lane < kLanes; ++lane) out[lane] = a[source[lane] % kLanes];

  Mask missing = mask_of(as_lanes(source) >= kLanes);
  if (wave.active != kAllLanes && !(in.flags & flag::any_lane)) {
    const auto sources = __builtin_convertvector(as_lanes(source) % kLanes, Lanes<u64>);
    missing |= mask_of((Lanes<u64>(wave.active) >> sources & 1) == 0);
  }
  if (missing & wave.active) blend(out, missing, as_lanes(wave.row<T>(in.c)), as_lanes(out));
}

void senders(Wave& wave, const Instruction& in) {
  u32* out = wave.row<u32>(in.out);
  std::fill_n(out, kLanes, kLanes);
  for (const unsigned lane : each{wave.active}) out[wave.row<u32>(in.a)[lane]] = lane;
}

template <class T>
void ballot(Wave& wave, const Instruction& in) {
  const Mask votes = mask_of(as_lanes(wave.row<u32>(in.a)) != 0) & wave.active;
  as_lanes(wave.row<T>(in.out)) = static_cast<T>(votes);
}

}  // namespace

Handler cross_lane_handler(const Instruction& in) {
  switch (in.op) {
    case Op::shuffle: return in.out.wide() ? shuffle<u64> : shuffle<u32>;
    case Op::senders: return senders;
    case Op::ballot: return in.out.wide() ? ballot<u64> : ballot<u32>;
    default: return nullptr;
  }
}

}  // namespace hipemu
