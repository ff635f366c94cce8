// A probe prints one line for each check: ok, note, skipped, DIFFERS or FAILED, then what was
// checked.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace wavefuzz {

inline void must(hipError_t status) {
  if (status == hipSuccess) return;
  std::printf("note a runtime call returned %s\n", hipGetErrorName(status));
  std::exit(1);
}

inline void report(bool holds, const char* what) {
  std::printf("%s %s\n", holds ? "ok" : "FAILED", what);
}

/// For what no manual promises, so that a device which does otherwise is not broken.
inline void report_assumption(bool holds, const char* what) {
  std::printf("%s %s\n", holds ? "ok" : "DIFFERS the emulator assumes that", what);
}

/// Runs one workgroup on a copy of `data`, and returns what it leaves there.
template <class T>
std::vector<T> run_on(void (*kernel)(T*), int threads, std::vector<T> data) {
  void* memory = nullptr;
  must(hipMalloc(&memory, data.size() * sizeof(T)));
  must(hipMemcpy(memory, data.data(), data.size() * sizeof(T), hipMemcpyHostToDevice));
  kernel<<<1, threads>>>(static_cast<T*>(memory));
  must(hipGetLastError());
  must(hipMemcpy(data.data(), memory, data.size() * sizeof(T), hipMemcpyDeviceToHost));
  must(hipFree(memory));
  return data;
}

}  // namespace wavefuzz
