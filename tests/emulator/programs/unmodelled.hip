#include <hip/hip_runtime.h>
// HIP 5 wants this after the runtime.
#include <hip/hip_cooperative_groups.h>

#include <cstdio>

__global__ void never_launched() { asm volatile("s_ttracedata"); }

/// A group of any kind may be a multi-grid one, whose barrier is not modelled.
__device__ void meet(cooperative_groups::thread_group group) { group.sync(); }

__global__ void sometimes(int* out, bool strays) {
  meet(cooperative_groups::this_thread_block());
  *out = strays ? __builtin_amdgcn_ds_swizzle(*out, 0xE000) : 7;
}

int main(int argc, char**) {
  int* out = nullptr;
  if (hipMallocManaged(&out, sizeof *out) != hipSuccess) return 2;
  sometimes<<<1, 64>>>(out, argc > 1);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  std::printf("%d\n", *out);
}
