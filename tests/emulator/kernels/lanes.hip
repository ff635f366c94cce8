// Each kernel writes one value for each lane of a wave. A lane's own value is 100 plus its number.
#include <hip/hip_runtime.h>

#define LANES(name, expression)                         \
  extern "C" __global__ void name(long long* out) {     \
    [[maybe_unused]] const int lane = threadIdx.x;      \
    [[maybe_unused]] const int own = 100 + threadIdx.x; \
    out[lane] = (expression);                           \
  }

LANES(shuffle_from_inactive, lane % 2 ? __shfl_xor(own, 1) : -1)
LANES(shuffle_in_both_arms, lane < 8 ? __shfl(own, 3) : 1000 + __shfl(own, 3))
LANES(ballot_of_active, lane % 4 == 1 ? __ballot(lane < 16) : 0)
LANES(votes, lane < 10 ? 2 * __all(lane < 10) + __any(lane >= 10) : -1)
LANES(first_lane, lane >= 5 ? __builtin_amdgcn_readfirstlane(own) : -1)
LANES(read_lane, lane >= 5 ? __builtin_amdgcn_readlane(own, 2) : -1)
LANES(push, __builtin_amdgcn_ds_permute(4 * (lane / 2), own))
LANES(swizzle_quads, __builtin_amdgcn_ds_swizzle(own, 0x8000 | 0b00'01'10'11))
LANES(swizzle_bits, __builtin_amdgcn_ds_swizzle(own, 0x1E | 0x08 << 5 | 0x10 << 10))
LANES(count_below, __builtin_amdgcn_mbcnt_lo(0x55555555, 7))
LANES(dpp_quads, __builtin_amdgcn_update_dpp(-1, own, 0b10'11'00'01, 15, 15, false))
LANES(dpp_row_left, __builtin_amdgcn_update_dpp(-1, own, 0x103, 15, 15, false))
LANES(dpp_row_right_bounded, __builtin_amdgcn_update_dpp(-1, own, 0x112, 15, 15, true))
LANES(dpp_row_rotate, __builtin_amdgcn_update_dpp(-1, own, 0x121, 15, 15, false))
LANES(dpp_masked_mirror, __builtin_amdgcn_update_dpp(-1, own, 0x140, 0b0010, 0b0101, false))
LANES(dpp_from_inactive,
      lane % 16 != 4 ? __builtin_amdgcn_update_dpp(-1, own, 0x111, 15, 15, false) : -2)

#if __AMDGCN_WAVEFRONT_SIZE == 64
LANES(dpp_wave_right, __builtin_amdgcn_update_dpp(-1, own, 0x138, 15, 15, false))
LANES(dpp_broadcast15, __builtin_amdgcn_update_dpp(-1, own, 0x142, 0b1010, 15, false))
LANES(dpp_broadcast31, __builtin_amdgcn_update_dpp(-1, own, 0x143, 0b1100, 15, false))
#else
LANES(swap_rows, __builtin_amdgcn_permlanex16(-1, own, 0x89ABCDEF, 0x01234567, false, false))
#endif

/// Lane n makes n % 4 passes. Each pass sees the lanes still in the loop, and the end sees them
/// all.
__device__ long long leave_early(int lane) {
  long long seen = 0;
  for (int pass = 0; pass < lane % 4; ++pass) seen = 100 * seen + __popcll(__ballot(1));
  return 100 * seen + __popcll(__ballot(1));
}
LANES(reconverge_after_loop, leave_early(lane))

/// Lanes that skip the rest of a pass wait for the others before the next.
__device__ long long skip_passes(int lane, int passes) {
  long long seen = 0;
  for (int pass = 0; pass < passes; ++pass) {
    seen += __popcll(__ballot(1));
    if (lane % 3 == pass % 3) continue;
    seen += 1000;
  }
  return seen;
}
LANES(reconverge_each_pass, skip_passes(lane, 6 * gridDim.x))

__device__ int pass_along(int lane) {
  __shared__ volatile int ring[warpSize];
  ring[lane] = lane;
  for (int step = 0; step < 5; ++step) ring[lane] = ring[(lane + 1) % warpSize];
  return ring[lane];
}
LANES(lockstep_without_barriers, pass_along(lane))
