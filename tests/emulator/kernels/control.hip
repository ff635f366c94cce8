#include <hip/hip_runtime.h>

#include <cstdint>

__device__ int variable[4] = {1, 2, 3, 4};

extern "C" __global__ void __launch_bounds__(256)
    copy_one(const uint64_t* in, uint64_t at, uint64_t* out) {
  out[0] = in[at];
}

/// Each workgroup marks its own byte.
extern "C" __global__ void visit(char* visited) {
  visited[blockIdx.y * gridDim.x + blockIdx.x] = 1;
}

/// Lists the waves in the order of their arrival.
extern "C" __global__ void arrive(unsigned* count, unsigned* order) {
  if (threadIdx.x % warpSize != 0) return;
  order[atomicAdd(count, 1)] = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
}

/// Every workgroup waits for the last.
extern "C" __global__ void wait_for_last(volatile unsigned* flag) {
  if (blockIdx.x == gridDim.x - 1) *flag = 1;
  while (*flag == 0) {
  }
}

/// Each workgroup waits for a neighbour. With `polls`, it reads something new in every pass.
extern "C" __global__ void take_turns(volatile unsigned* turn, unsigned* polls, bool last_first) {
  if (threadIdx.x != 0) return;
  const unsigned mine = last_first ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  while (*turn != mine) {
    if (polls && atomicAdd(polls, 1) == ~0U) return;
  }
  *turn = mine + 1;
}

/// The same with plain accesses, which a fence or a mere barrier to the compiler keeps in the loop.
extern "C" __global__ void take_fenced_turns(unsigned* turn, bool last_first) {
  const unsigned mine = last_first ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  while (*turn != mine) __threadfence();
  __syncthreads();
  *turn = mine + 1;
}
extern "C" __global__ void take_bare_turns(unsigned* turn) {
  while (*turn != blockIdx.x) asm volatile("" ::: "memory");
  *turn = blockIdx.x + 1;
}

/// Each workgroup leaves its number in its own word and the next.
extern "C" __global__ void spill(unsigned* words) {
  words[blockIdx.x] = words[blockIdx.x + 1] = blockIdx.x;
}

extern "C" __global__ void wait_a_while(volatile unsigned* flag, unsigned* polls) {
  while (*flag == 0 && *polls < 10000) ++*polls;
}

extern "C" __global__ void spin(unsigned* out, unsigned step) {
  unsigned sum = 0;
  for (unsigned i = 1; i != 0; i += step) sum += i;
  *out = sum;
}

extern "C" __global__ void choose(int* out, int which) {
  if (which == 0) {
    out[0] = variable[0];  // <- first choice
  } else {
    out[1] = variable[1];  // <- second choice
  }
}
