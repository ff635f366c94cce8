// Each kernel has one fault if `faulty` is set, and is its own correct twin otherwise. `out` and
// `in` have 256 ints each, and `in` holds zeros. `blank` has as many, but was never written.
#include <hip/hip_runtime.h>
// HIP 5 wants this after the runtime.
#include <hip/hip_cooperative_groups.h>

#include <cassert>
#include <cstdint>

#pragma clang diagnostic ignored "-Wsometimes-uninitialized"

#define KERNEL(name) \
  extern "C" __global__ void name(int* out, const int* in, int* blank, bool faulty)

__device__ int thread() { return threadIdx.x; }

// Bounds

KERNEL(byte_past_end) {
  out[0] = reinterpret_cast<const char*>(in)[1023 + faulty];  // <- byte_past_end
}

KERNEL(before_start) {
  out[thread() - faulty] = 1;  // <- before_start
}

KERNEL(straddling) {
  const char* bytes = reinterpret_cast<const char*>(in) + 1020 + faulty;
  out[0] = *reinterpret_cast<const int*>(bytes);  // <- straddling
}

KERNEL(inside_a_header) {
  atomicAdd(out + 255 + faulty, 1);  // <- inside_a_header
}

KERNEL(into_next_shared_array) {
  __shared__ char first[127];
  __shared__ char second[128];
  second[thread()] = 1;
  if (thread() < 127 + faulty) first[thread()] = 2;  // <- into_next_shared_array
  __syncthreads();
  out[thread()] = first[in[0]] + second[thread()];
}

KERNEL(shared_prefetch) {
  __shared__ int tile[128];
  tile[thread()] = in[thread()];
  __syncthreads();
  const int next = tile[thread() + 1];  // <- shared_prefetch
  out[thread()] = thread() < 127 + faulty ? next : 0;
}

KERNEL(dynamic_shared) {
  extern __shared__ char dynamic[];
  dynamic[99 + faulty] = 1;  // <- dynamic_shared
}

KERNEL(private_array) {
  char digits[10] = {};
  digits[in[0] + 9 + faulty] = 1;  // <- private_array
  out[thread()] = digits[in[0]];
}

KERNEL(unrolled_private_array) {
  int values[4] = {};
  if (faulty) {
    for (int i = 0; i <= 4; ++i) values[i] = in[i];  // <- unrolled_private_array
  }
  out[thread()] = values[3];
}

__constant__ int table[8];

KERNEL(constant_array) {
  out[thread()] = table[7 + faulty];  // <- constant_array
}

KERNEL(device_heap) {
  int* own = new int[2];
  own[1] = thread();
  if (faulty) delete[] own;
  out[thread()] = own[1];  // <- device_heap
  if (!faulty) delete[] own;
}

KERNEL(bad_free) {
  free(faulty ? out + 1 : nullptr);  // <- bad_free
}

// Wraps

KERNEL(wrapped_product) {
  const int row = 65536 + in[0];
  const int64_t wide = int64_t{row} * 65536 - (int64_t{1} << 32);
  const int narrow = row * 65536;  // <- wrapped_product
  out[thread()] = in[faulty ? narrow + thread() : static_cast<int>(wide) + thread()];
}

KERNEL(wrapped_sum) {
  const unsigned base = faulty ? 3000000000 : 0;
  const unsigned step = faulty ? 1294967300 : 4;
  out[base + step] = 1;  // <- wrapped_sum
}

KERNEL(truncated_offset) {
  const int64_t rows = faulty ? int64_t{1} << 30 : 1;
  const int offset = rows * 4;  // <- truncated_offset
  out[offset] = 1;
}

KERNEL(harmless_wraps) {
  const unsigned hash = (thread() + 12345) * 2654435761U;
  const unsigned n = 5 + in[0];
  const int back = -3 + in[0];
  const uint64_t packed = uint64_t{hash} << 32 | 7;
  out[thread()] = in[hash >> 24] + in[hash % 256] + in[hash & 255] + in[n - 1U] + in[n + back] +
                  in[static_cast<unsigned>(packed)];
  if (faulty) out[hash << 31 << 1] = 0;  // <- harmless_wraps
}

// Races

KERNEL(missing_barrier) {
  __shared__ int tile[128];
  tile[thread()] = -1;
  __syncthreads();
  tile[thread()] = thread();  // <- missing_barrier writes
  if (!faulty) __syncthreads();
  const int opposite = tile[127 - thread()];  // <- missing_barrier reads
  out[thread()] = opposite;
}

KERNEL(early_overwrite) {
  __shared__ int tile[128];
  tile[thread()] = thread();
  __syncthreads();
  out[thread()] = tile[127 - thread()];
  if (!faulty) __syncthreads();
  tile[thread()] = -1;
}

/// Each wave keeps to every other word, through thousands of transfers and no barrier.
KERNEL(interleaved_waves) {
  __shared__ int tile[128];
  const int own = thread() % 64 * 2 + thread() / 64;
  tile[own] = 0;
  __syncthreads();
  int sum = tile[own ^ faulty];
  for (int i = 0; i < 3000 + in[0]; ++i) sum += tile[own ^ (i & in[0])];
  out[thread()] = sum;
  tile[own] = 1;
}

KERNEL(interleaved_once) {
  __shared__ int tile[128];
  const int own = thread() % 64 * 2 + thread() / 64;
  tile[own] = 0;
  __syncthreads();
  out[thread()] = tile[own ^ faulty];
  tile[own] = 1;
}

KERNEL(shared_flag) {
  __shared__ int flag;
  flag = faulty ? thread() : 1;  // <- shared_flag
  out[thread()] = flag;
}

KERNEL(uncleared_counter) {
  __shared__ int counter;
  if (thread() == 0) counter = 0;
  if (!faulty) __syncthreads();
  atomicAdd(&counter, 1);
}

KERNEL(shared_handoff) {
  __shared__ int ready;
  __shared__ int payload;
  ready = 0;
  payload = 0;
  __syncthreads();
  if (thread() == 0) {
    payload = 42;
    __threadfence_block();
    atomicExch(&ready, 1);
  } else if (thread() == 127) {
    while (!faulty && atomicAdd(&ready, 0) == 0) {
    }
    out[0] = payload;
  }
}

KERNEL(conflicting_groups) {
  out[thread()] = faulty ? blockIdx.x : 7;  // <- conflicting_groups
}

KERNEL(unfenced_turns) {
  if (thread() != 0) return;
  while (atomicAdd(&out[0], 0) != static_cast<int>(blockIdx.x)) {
  }
  out[1] = blockIdx.x + 1;  // <- unfenced_turns
  if (!faulty) __threadfence();
  atomicAdd(&out[0], 1);
}

KERNEL(missing_grid_sync) {
  out[128 * blockIdx.x + thread()] = 1;
  if (!faulty) cooperative_groups::this_grid().sync();
  out[255 - 128 * blockIdx.x - thread()] = 2;
}

/// Every thread loads `slot`, but unless it is faulty only the writer's own wave uses the value.
KERNEL(unused_racing_load) {
  __shared__ int slot;
  if (thread() == 0) slot = 41;
  __syncthreads();
  const int next = __shfl_xor(slot + 1, 1);
  if (thread() == 0) slot = next;
  out[thread()] = thread() < 2 || (faulty && thread() % 32 == 7) ? next : 0;
}

/// Every wave loops as often as a word says that the first wave then overwrites. Unless it is
/// faulty, the others store nothing.
KERNEL(spare_wave_branches) {
  __shared__ int rounds;
  if (thread() == 0) rounds = 3;
  __syncthreads();
  int value = static_cast<int>(thread());
  for (int left = rounds; left > 0; --left) value = __shfl_xor(value, 1) + 1;
  if (thread() == 0) rounds = value;
  if (thread() == 0 || faulty) out[thread()] = 1;
}

/// Both fields are loaded at once, and only the second is written meanwhile.
KERNEL(unused_half_of_a_load) {
  __shared__ int2 pair;
  if (thread() == 0) pair = {1, 2};
  __syncthreads();
  const uint64_t both = *reinterpret_cast<uint64_t*>(&pair);
  const auto fields = __builtin_bit_cast(int __attribute__((ext_vector_type(2))), both);
  if (thread() == 0) pair.y = 3;
  out[thread()] = faulty ? fields.y : fields.x;
}

__device__ void raise_to(int* best, int value, bool checks) {
  int seen = *best;
  if (!checks) *best = max(seen, value);
  for (int guess = ~seen; checks && guess != seen && seen < value;) {
    guess = seen;
    seen = atomicCAS(best, guess, value);
  }
}

KERNEL(shared_maximum) {
  __shared__ int best;
  if (thread() == 0) best = 0;
  __syncthreads();
  if (faulty) {
    raise_to(&best, thread(), false);
  } else {
    raise_to(&best, thread(), true);
  }
}

KERNEL(conflicting_waves) {
  if (thread() < 64) out[thread()] = 1;
  if (!faulty) __syncthreads();
  if (thread() >= 64) out[thread() - 64] = 2;
}

KERNEL(early_global_read) {
  out[thread()] = thread() + 1;
  if (!faulty) __syncthreads();
  blank[thread()] = out[127 - thread()];
}

/// The first workgroup reads what the second overwrites.
KERNEL(shift_in_place) {
  const int neighbour = out[128 + thread()];
  if (blockIdx.x == 0) out[thread()] = faulty ? neighbour : 1;
  if (blockIdx.x == 1) out[128 + thread()] = 2;
}

KERNEL(last_group_sums) {
  if (thread() != 0) return;
  out[1 + blockIdx.x] = 5;
  if (!faulty) __threadfence();
  if (atomicAdd(out, 1) != static_cast<int>(gridDim.x) - 1) return;
  int sum = 0;
  for (unsigned i = 0; i < gridDim.x; ++i) sum += out[1 + i];  // <- last_group_sums
  blank[0] = sum;
}

/// A reader that then signals needs no fence, and all waves may store one value and read it back.
KERNEL(reuse_after_signal) {
  out[2] = 7;
  blank[128 * blockIdx.x + thread()] = out[2];
  if (thread() != 0) return;
  if (blockIdx.x == 0) blank[0] = out[1], atomicExch(out, 1);
  while (blockIdx.x == 1 && !faulty && atomicAdd(out, 0) == 0) {
  }
  if (blockIdx.x == 1) out[1] = 9;
}

// Values that mean nothing

KERNEL(unset_sum) {
  float sum;
  if (!faulty) sum = 0;
  for (int i = 0; i < 4 + in[0]; ++i) sum += in[i];
  out[thread()] = sum;  // <- unset_sum
}

KERNEL(unset_fallback) {
  int found;
  for (int i = 0; i < 4 + in[0]; ++i) {
    if (in[i] == faulty) found = i;
  }
  out[thread()] = found;  // <- unset_fallback
}

KERNEL(unset_element) {
  int items[4];
  for (int i = 0; i < 4; ++i) {
    if (i < 4 - faulty) items[i] = in[i];
  }
  out[thread()] = items[0] + items[3];  // <- unset_element
}

KERNEL(unset_indexed_element) {
  int items[4];
  items[in[0]] = 1;
  out[thread()] = items[in[0] + faulty];  // <- unset_indexed_element
}

/// Lanes past the end compute on what they never loaded, and a vector's spare element is stored.
KERNEL(unset_tail) {
  int item;
  if (thread() < 100) item = in[thread()];
  for (int i = 0; i < 3 && item % 2 == 0; ++i) item += 2;
  if (thread() < 100 + faulty) out[thread()] = item;  // <- unset_tail
  int2 point;
  point.x = 1;
  reinterpret_cast<int2*>(blank)[thread()] = point;
}

KERNEL(unset_message) {
  int sum;
  if (in[0] != 0) sum = 0;
  __atomic_store_n(blank + thread(), sum + 1, __ATOMIC_RELAXED);
  atomicExch(blank + 128 + thread(), sum + 1);
  if (faulty) out[thread()] = blank[thread()];  // <- unset_message
}

KERNEL(blank_result) {
  const int value = (faulty ? blank : in)[thread()];  // <- blank_result reads
  out[thread()] = value + 1;                          // <- blank_result
}

KERNEL(blank_accumulator) {
  atomicAdd(faulty ? blank : out, 1);  // <- blank_accumulator
}

KERNEL(blank_branch) {
  __shared__ int tile[128];
  if (thread() < 128 - faulty) tile[thread()] = 0;
  if (tile[thread()] > 0) out[0] = 1;  // <- blank_branch
}

KERNEL(blank_address) {
  __shared__ unsigned char tile[128];
  if (thread() < 128 - faulty) tile[thread()] = 0;
  out[thread()] = in[tile[thread()]];  // <- blank_address
}

KERNEL(blank_copy) {
  __shared__ int tile[128];
  if (thread() < 128 - faulty) tile[thread()] = 0;
  out[thread()] = tile[thread()];  // <- blank_copy
}

struct Padded {
  char tag;
  int value;
};

KERNEL(padding) {
  __shared__ Padded items[128];
  items[thread()].tag = 1;
  items[thread()].value = 2;
  auto* copies = reinterpret_cast<Padded*>(out);
  const Padded item = items[thread()];
  copies[thread()] = item;
  blank[thread()] = blank[128 + thread()];
  const int word = out[2 * thread()];
  blank[thread()] = (faulty ? word : word & 0xFF) + 1;  // <- padding
}

KERNEL(inactive_lane) {
  if (thread() % 32 >= 20) return;
  const int next = __shfl_down(thread(), 1);                // <- inactive_lane shuffles
  out[thread()] = faulty || thread() % 32 < 19 ? next : 0;  // <- inactive_lane
}

// Control

KERNEL(half_a_wave) {
  if (!faulty || thread() % 2 == 0) __syncthreads();  // <- half_a_wave
}

KERNEL(early_exit) {
  if (faulty && thread() >= 64) return;
  __syncthreads();  // <- early_exit
}

KERNEL(two_barriers) {
  if (!faulty || thread() < 64) {
    __syncthreads();  // <- two_barriers
  } else {
    out[thread()] = 1;
    __syncthreads();
  }
}

KERNEL(nobody_signals) {
  if (thread() != 0) return;
  if (blockIdx.x == 1) atomicExch(&out[faulty], 1);
  while (atomicAdd(&out[0], 0) == 0) {  // <- nobody_signals
  }
}

KERNEL(lock_within_a_wave) {
  if (!faulty && thread() % warpSize != 0) return;
  while (atomicCAS(&out[0], 0, 1) != 0) {  // <- lock_within_a_wave
  }
  atomicExch(&out[0], 0);
}

KERNEL(assertion) {
  assert(thread() < 128 - faulty);  // <- assertion
}

KERNEL(trap) {
  if (faulty) __builtin_trap();  // <- trap
}

__device__ int descend(int depth) {
  return depth == 0 ? 0 : descend(depth - 1) * 3 + 1;  // <- endless_recursion
}

KERNEL(endless_recursion) { out[thread()] = descend(faulty ? -1 : 5); }

KERNEL(null_function) {
  int (*function)(int) = faulty ? nullptr : descend;
  out[thread()] = function(2);  // <- null_function
}
