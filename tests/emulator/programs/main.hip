// With library.hip, a program in two files. Given an argument, it writes past the end of a buffer.
// Given two, it only runs a kernel in which some threads return before a barrier.
#include <hip/hip_runtime.h>

#include <cstdio>

#ifndef HIP_EMULATOR
#error "both passes define HIP_EMULATOR"
#endif

extern "C" int sum_of_squares(int count, int threads);

__managed__ int lanes = -1;

__global__ void count_lanes() { lanes += __popcll(__ballot(1)) + 1; }

__global__ void leave_early() {
  if (threadIdx.x >= 7) return;
  __syncthreads();
}

int main(int argc, char** /*argv*/) {
  if (argc > 2) {
    for (int i = 0; i < 2; ++i) leave_early<<<1, 64>>>();
    return hipDeviceSynchronize();
  }
  count_lanes<<<1, warpSize>>>();
  if (hipDeviceSynchronize() != hipSuccess) return 9;
  std::printf("%d lanes\n", lanes);
  std::printf("%d\n", sum_of_squares(10, argc > 1 ? 11 : 10));
}
