// With -fgpu-rdc, this uses a function and a variable of callee.hip.
#include <hip/hip_runtime.h>

#include <cstdio>

extern __device__ int factor;
__device__ int scaled(int x);
void set_factor(int value);

static __global__ void kernel(int* out) { *out = scaled(*out) + factor; }

int main() {
  int* out = nullptr;
  if (hipMallocManaged(&out, sizeof *out) != hipSuccess) return 2;
  *out = 10;
  set_factor(4);
  kernel<<<1, 1>>>(out);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  std::printf("%d\n", *out);
}
