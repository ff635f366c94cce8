// What the portable programs share. Each is plain HIP whose output depends on neither the wave size
// nor the vendor: no approximate functions, no NaN payloads, no product that could fuse with a sum.
#pragma once

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

inline void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(error));
  std::exit(1);
}

__host__ __device__ inline uint32_t mix(uint32_t x) {
  x = (x + 0x9E3779B9) * 0x85EBCA6B;
  x = (x ^ x >> 15) * 0xC2B2AE35;
  return x ^ x >> 13;
}

/// In (-128, 128), with all 24 bits in use.
__host__ __device__ inline float real(uint32_t x) {
  return static_cast<float>(static_cast<int>(mix(x))) / 16777216;
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Device memory. It starts as zeros, or as `make(i)` for each element.
template <class T>
class Array {
 public:
  explicit Array(size_t count) : count_(count) {
    check(hipMalloc(&data_, bytes()));
    check(hipMemset(data_, 0, bytes()));
  }
  template <class Make>
  Array(size_t count, Make make) : Array(count) {
    std::vector<T> values;
    for (uint32_t i = 0; i < count; ++i) values.push_back(static_cast<T>(make(i)));
    check(hipMemcpy(data_, values.data(), bytes(), hipMemcpyHostToDevice));
  }
  Array(const Array&) = delete;
  ~Array() { check(hipFree(data_)); }

  operator T*() const { return data_; }
  size_t bytes() const { return count_ * sizeof(T); }

  void print(const char* name) const {
    check(hipGetLastError());
    std::vector<unsigned char> contents(bytes());
    check(hipMemcpy(contents.data(), data_, bytes(), hipMemcpyDeviceToHost));
    unsigned long long checksum = 0xCBF29CE484222325;
    for (const unsigned char byte : contents) checksum = (checksum ^ byte) * 0x100000001B3;
    std::printf("%s %016llx\n", name, checksum);
  }

 private:
  size_t count_;
  T* data_ = nullptr;
};
