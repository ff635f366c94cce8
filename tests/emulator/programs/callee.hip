#include <hip/hip_runtime.h>

__device__ int factor;
__device__ int scaled(int x) { return x * factor; }

/// caller.hip has a kernel of the same name and type.
static __global__ void kernel(int* value) { factor = reinterpret_cast<long>(value); }

void set_factor(int value) { kernel<<<1, 1>>>(reinterpret_cast<int*>(value)); }
