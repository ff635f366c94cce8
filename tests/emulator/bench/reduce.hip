// Usage: reduce shuffles|tree. Sums ones in workgroups of 256, and prints workgroups a CPU second.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <ctime>
#include <string_view>

__global__ void sum_by_shuffles(const int* in, int* out) {
  __shared__ int parts[256 / warpSize];
  int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down(value, distance);
  if (threadIdx.x % warpSize == 0) parts[threadIdx.x / warpSize] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int wave = 1; wave < 256 / warpSize; ++wave) value += parts[wave];
  atomicAdd(out, value);
}

__global__ void sum_by_tree(const int* in, int* out) {
  __shared__ int parts[256];
  const unsigned t = threadIdx.x;
  parts[t] = in[blockIdx.x * blockDim.x + t];
  for (unsigned half_way = 128; half_way > 0; half_way /= 2) {
    __syncthreads();
    if (t < half_way) parts[t] += parts[t + half_way];
  }
  if (t == 0) atomicAdd(out, parts[0]);
}

int main(int argc, char** argv) {
  constexpr int kGroups = 50'000;
  const auto kernel =
      argc > 1 && std::string_view(argv[1]) == "tree" ? sum_by_tree : sum_by_shuffles;
  int* in = nullptr;
  int* out = nullptr;
  if (hipMalloc(&in, 256 * kGroups * sizeof(int)) || hipMemsetD32(in, 1, 256 * kGroups) ||
      hipMallocManaged(&out, sizeof(int)) || hipMemset(out, 0, sizeof(int))) {
    return 1;
  }
  const std::clock_t start = std::clock();
  kernel<<<kGroups, 256>>>(in, out);
  if (hipDeviceSynchronize() || *out != 256 * kGroups) return 1;
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::printf("%.0f\n", kGroups / seconds);
}
