// Device memory that shows stray accesses: unmapped space on one side, poison on the other.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <list>

#include "fuzz/device/mapping.hpp"
#include "fuzz/repro/harness/prelude.hpp"
#include "fuzz/repro/harness/step.hpp"

#ifdef HIP_EMULATOR
#include <hipemu/control.hpp>
#endif

namespace repro {

[[noreturn]] inline void finish(int status, const std::string& message) {
  std::puts(message.c_str());
  std::fflush(nullptr);
  std::_Exit(status);
}
[[noreturn]] inline void bug(const std::string& what) { finish(1, "BUG: " + what); }
inline void set_up(hipError_t status) {
  if (status != hipSuccess) finish(2, std::string("cannot run: ") + hipGetErrorString(status));
}

/// The case runs twice, with other poison and other addresses.
inline int run = 0;

struct Buffer {
  static constexpr std::uint64_t chunk = 1 << 24;

  std::string name;
  std::uint64_t bytes;
  const Data* initial;
  unsigned char poison = run == 0 ? 0xcb : 0x7f;
  wavefuzz::Mapping mapping;
  unsigned char *begin = nullptr, *data = nullptr, *end = nullptr;

  Buffer(std::string name, std::uint64_t bytes, std::uint64_t alignment, const Data* initial)
      : name(std::move(name)), bytes(bytes), initial(initial) {
    if (mapping.map(bytes) == hipSuccess) {
      begin = mapping.begin();
      end = begin + mapping.size();
      data = begin + (bytes == 0 ? 0 : wavefuzz::place(mapping.size(), bytes, alignment, run));
    } else {
      constexpr std::uint64_t margin = 1 << 16;
      (void)hipGetLastError();
      set_up(plain_malloc(reinterpret_cast<void**>(&begin), bytes + 2 * margin));
      data = begin + margin;
      end = data + bytes + margin;
    }
#ifdef HIP_EMULATOR
    const auto fill = [this](std::size_t at, std::size_t n, void* to) { read_initial(at, n, to); };
    hipemu::declare_buffer(data, bytes, this->name, fill, initial != nullptr);
#else
    set_up(hipMemset(begin, poison, end - begin));
    Bytes part(initial != nullptr ? std::min(chunk, bytes) : 0);
    for (std::uint64_t at = 0; initial != nullptr && at < bytes; at += chunk) {
      read_initial(at, std::min(chunk, bytes - at), part.data());
      set_up(hipMemcpy(data + at, part.data(), std::min(chunk, bytes - at), hipMemcpyHostToDevice));
    }
    set_up(hipDeviceSynchronize());
#endif
  }

  void read_initial(std::uint64_t at, std::uint64_t n, void* to) const {
    if (initial != nullptr) return initial->unfold(initial->folded, at, n, to);
    std::memset(to, poison, n);
  }

  static Bytes download(const unsigned char* from, std::uint64_t n) {
    Bytes copy(n);
    if (n > 0) set_up(hipMemcpy(copy.data(), from, n, hipMemcpyDeviceToHost));
    return copy;
  }

  void check_slack() const {
#ifndef HIP_EMULATOR
    for (const Bytes& slack :
         {download(begin, data - begin), download(data + bytes, end - data - bytes)}) {
      if (slack != Bytes(slack.size(), poison)) bug("bytes next to " + name + " were written");
    }
#endif
  }

  /// Compares the elements that lie wholly in [from, to).
  void compare(const Tensor& tensor, std::uint64_t from, std::uint64_t to) const {
    const Data& wanted = tensor.after ? *tensor.after : *tensor.before;
    const int width = tensor.contract.format.bytes;
    to -= to % width;
    for (std::uint64_t at = (from + width - 1) / width * width; at < to; at += chunk) {
      const std::uint64_t n = std::min(chunk, to - at);
      const Bytes actual = download(data + at, n);
      Bytes expected(n);
      wanted.unfold(wanted.folded, at, n, expected.data());
      if (actual == expected) continue;
      Bytes specified(n, 1);
      if (!wanted.specified.empty()) wanted.unfold(wanted.specified, at, n, specified.data());
      Bytes low(n), high(n);
      if (!wanted.low.empty()) wanted.unfold(wanted.low, at, n, low.data());
      if (!wanted.high.empty()) wanted.unfold(wanted.high, at, n, high.data());
      for (std::uint64_t i = 0; i < n; i += width) {
        const unsigned long long want = wavefuzz::load_bits(&expected[i], width);
        const unsigned long long have = wavefuzz::load_bits(&actual[i], width);
        if (specified[i] == 0 ||
            tensor.contract.accepts(want, have, wavefuzz::load_bits(&low[i], width),
                                    wavefuzz::load_bits(&high[i], width)))
          continue;
        char bits[80];
        std::snprintf(bits, sizeof bits, " is 0x%llx, and should be 0x%llx", have, want);
        bug("element " + std::to_string((at + i) / width) + " of " + tensor.name + bits);
      }
    }
  }
};

/// Nothing is freed or used again, so a stale pointer never meets fresh data.
inline std::list<Buffer> buffers;

inline hipError_t guarded_malloc_bytes(void** data, std::size_t bytes) {
  static int made = 0;
  if (bytes >> 40 != 0) return hipErrorOutOfMemory;  // As on any device.
  *data = buffers.emplace_back("allocation " + std::to_string(++made), bytes, 256, nullptr).data;
  return hipSuccess;
}

}  // namespace repro
