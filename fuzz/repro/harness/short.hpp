// What a short reproducer is made of. It gets only the declarations and members that it names.
#pragma once
// clang-format off
// NOLINTBEGIN: it is written to be short.

#include <hip/hip_runtime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>
#ifdef HIP_EMULATOR
#include <hipemu/control.hpp>
#endif

namespace repro {
using Numbers = std::vector<int64_t>;
using Contents = std::function<void(size_t offset, size_t bytes, void* to)>;
inline void poison(size_t, size_t bytes, void* to) { std::fill_n((char*)to, bytes, 0xcb); }
inline void zeros(size_t, size_t bytes, void* to) { std::fill_n((char*)to, bytes, 0); }
// The pattern comes over and over, each time `step` higher. Elements in no run are zero.
template <class T> struct Run { size_t first, count; std::vector<T> pattern; T step{}; };
template <class T> Contents runs(std::vector<Run<T>> all) {
  return [all](size_t offset, size_t bytes, void* to) {
    const size_t begin = offset / sizeof(T), end = begin + bytes / sizeof(T);
    std::fill_n((T*)to, end - begin, T{});
    for (const auto& [first, count, items, step] : all)
      for (size_t i = std::max(begin, first), n = items.size(); i < std::min(end, first + count); ++i)
        ((T*)to)[i - begin] = step ? T(items[(i - first) % n] + (i - first) / n * step) : items[(i - first) % n];
  };
}
inline std::string hex(uint64_t x) { std::ostringstream s; s << "0x" << std::hex << x; return s.str(); }
template <class T> std::string decimal(T x) { std::ostringstream s; s.precision(2 * sizeof x + 1); s << +x; return s.str(); }
// The bits of a float, as a number that rises with its value.
template <class T> int64_t ordinal(T x) { const T size = T(x << 1) >> 1; return size == x ? size : -int64_t(size); }

struct Call {
  std::map<std::string, Numbers> numbers;
  std::map<std::string, std::vector<std::string>> words;
  std::map<std::string, double> reals;
  std::map<std::string, char*> tensors;
  std::map<std::string, Numbers> shapes;
  std::map<std::string, Numbers> strides;
  static void end(int status, const std::string& why) { std::puts(why.c_str()); std::exit(status); }
  static void require(bool holds, const std::string& what) { if (!holds) end(1, "BUG: " + what); }
  static void check(hipError_t status) { require(status == hipSuccess, hipGetErrorName(status)); }
  static void set_up(hipError_t e) { if (e != hipSuccess) end(2, hipGetErrorName(e)); }
  static void decline(const std::string& why) { end(1, "BUG: a valid call was refused: " + why); }
  static void on_host() {}
  int64_t operator[](const std::string& name) const { return numbers.at(name)[0]; }
  const Numbers& list(const std::string& name) const { return numbers.at(name); }
  std::string_view word(const std::string& name, size_t i = 0) const { return words.at(name)[i]; }
  double real(const std::string& name) const { return reals.count(name) ? reals.at(name) : (*this)[name]; }
  int64_t dim(const std::string& name, size_t axis) const { return shapes.at(name)[axis]; }
  int64_t stride(const std::string& name, size_t axis) const {
    if (strides.count(name)) return strides.at(name)[axis];
    return axis + 1 == shapes.at(name).size() ? 1 : dim(name, axis + 1) * stride(name, axis + 1);
  }
  template <class T = void> T* data(const std::string& name) const { return tensors.count(name) ? (T*)tensors.at(name) : nullptr; }
  template <class T> static T& state() { static T& kept = *new T; return kept; }
  void give(const std::string& name, void* at, Numbers shape, Numbers steps) {
    tensors[name] = (char*)at, shapes[name] = shape, strides[name] = steps;
  }
  void add(const std::string& name, Numbers shape, size_t bytes, const Contents& contents) {
    std::vector<char> host(bytes);
    contents(0, bytes, host.data());
    set_up(hipMalloc(&tensors[name], bytes + (bytes == 0)));
    set_up(hipMemcpy(tensors[name], host.data(), bytes, hipMemcpyHostToDevice));
    shapes[name] = shape;
  }
  // It ends where its mapping does, with 32 GiB of nothing on either side.
  void add_guarded(const std::string& name, Numbers shape, size_t bytes, size_t alignment, const Contents& contents) {
    const size_t gap = size_t{32} << 30, page = 2 << 20, size = (bytes / page + 1) * page;
    hipMemAllocationProp kind{};
    kind.type = hipMemAllocationTypePinned, kind.location.type = hipMemLocationTypeDevice;
    const hipMemAccessDesc access{kind.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory{};
    char* start = nullptr;
    set_up(hipMemAddressReserve((void**)&start, size + 2 * gap, page, nullptr, 0));
    set_up(hipMemCreate(&memory, size, &kind, 0));
    set_up(hipMemMap(start += gap, size, 0, memory, 0));
    set_up(hipMemSetAccess(start, size, &access, 1));
    char* at = tensors[name] = start + (size - bytes) / alignment * alignment;
    set_up(hipMemset(at + bytes, 0xcb, start + size - at - bytes));
    shapes[name] = shape;
#ifdef HIP_EMULATOR
    return hipemu::declare_buffer(at, bytes, name, contents);
#endif
    std::vector<char> part(page);
    for (size_t done = 0, n = 0; (n = std::min(page, bytes - done)) > 0; done += n)
      contents(done, n, part.data()), set_up(hipMemcpy(at + done, part.data(), n, hipMemcpyHostToDevice));
  }
  static void finish() { check(hipGetLastError()), check(hipDeviceSynchronize()); }
#ifdef HIP_EMULATOR  // It runs only some workgroups of a huge launch.
  static void sample(hipemu::Budget steps, std::vector<double> focus, uint64_t seed) { hipemu::begin_run({steps, focus, seed}); }
  static void finish_sample() {
    const hipemu::Outcome outcome = hipemu::end_run();
    if (outcome.diagnostic) end(1, "BUG: " + outcome.diagnostic->message);
    outcome.extent == hipemu::Extent::abandoned ? end(2, "too large to emulate") : finish();
  }
#else
  static void sample(std::array<uint64_t, 4>, std::vector<double>, uint64_t) {}
  static void finish_sample() { finish(); }
#endif
  template <class T> T element(const std::string& name, int64_t i) const {
    T value{};
    set_up(hipMemcpy(&value, (T*)tensors.at(name) + i, sizeof value, hipMemcpyDeviceToHost));
    return value;
  }
  void download(const std::string& name, size_t bytes) {
    char* host = new char[bytes];
    set_up(hipMemcpy(host, tensors[name], bytes, hipMemcpyDeviceToHost));
    tensors[name] = host;
  }
  size_t allocated(const std::string& name) const {
    hipDeviceptr_t base{};
    size_t bytes = 0;
    set_up(hipMemGetAddressRange(&base, &bytes, (hipDeviceptr_t)tensors.at(name)));
    return bytes;
  }
  bool is_contiguous(const std::string& name) const {
    const Numbers &shape = shapes.at(name), &steps = strides.at(name);
    int64_t step = 1;
    for (size_t axis = shape.size(); axis-- > 0; step *= shape[axis])
      if (steps.size() != shape.size() || (shape[axis] != 1 && steps[axis] != step)) return false;
    return true;
  }
};
}  // namespace repro
// NOLINTEND
