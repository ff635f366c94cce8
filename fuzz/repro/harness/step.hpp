// A case written out: the parameters and tensors of each call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/data/block.hpp"

namespace repro {

using wavefuzz::Block;
using wavefuzz::Contract;
using wavefuzz::Format;
using Bytes = std::vector<unsigned char>;
using Numbers = std::vector<std::int64_t>;

/// The recipe for a tensor's bytes. Each axis of a block is {period, repeats, tail}, and `folded`
/// holds one period and the tail of each.
struct Data {
  std::vector<Block> blocks;
  Bytes folded;
  Bytes specified;      ///< If not empty, zero at the bytes that may hold anything.
  Bytes low{}, high{};  ///< The bounds of each element, under the bounded contract.

  void unfold(const Bytes& from, std::uint64_t offset, std::uint64_t bytes, void* to) const {
    for (const Block& block : blocks) {
      const std::uint64_t end = std::min(offset + bytes, block.offset + block.bytes);
      for (std::uint64_t at = std::max(offset, block.offset); at < end;) {
        const Block::Run run = block.locate(at - block.offset);
        const std::uint64_t n = std::min(run.bytes, end - at);
        std::memcpy(static_cast<char*>(to) + (at - offset), &from[run.source], n);
        at += n;
      }
    }
  }
};

inline Bytes from_hex(std::string_view hex) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  Bytes bytes(hex.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = 16 * digit(hex[2 * i]) + digit(hex[2 * i + 1]);
  return bytes;
}

inline Data repeating(std::vector<Block> blocks, const char* folded, const char* specified,
                      const char* low, const char* high) {
  return {std::move(blocks), from_hex(folded), from_hex(specified), from_hex(low), from_hex(high)};
}

/// Integers where item[i] = 2 item[i - lag] - item[i - 2 lag] + a correction, which is 0 unless
/// `corrections` lists it after i.
inline Data table(std::uint64_t count, std::uint64_t width, std::uint64_t lag,
                  const char* corrections) {
  std::vector<std::uint64_t> items(count);
  std::istringstream pairs(corrections);
  for (std::int64_t i = 0, correction = 0; pairs >> i >> correction;) items[i] = correction;
  Data data{{{0, count * width, 0, 1, {{count * width, 1, 0}}}}, Bytes(count * width), {}};
  for (std::uint64_t i = 0; i < count; ++i) {
    items[i] += (i >= lag ? 2 * items[i - lag] : 0) - (i >= 2 * lag ? items[i - 2 * lag] : 0);
    std::memcpy(&data.folded[i * width], &items[i], width);
  }
  return data;
}

struct Tensor {
  std::string name;
  Numbers shape;
  std::uint64_t bytes, alignment;
  Contract contract{};
  Numbers strides{};         ///< None if it is contiguous.
  std::uint64_t offset = 0;  ///< Of its first element, in bytes.
  bool returned = false, may_change = false;
  std::optional<Data> before{};  ///< Poison if absent.
  std::optional<Data> after{};   ///< An input must stay as it was.
};

struct Step {
  std::map<std::string, Numbers, std::less<>> numbers;
  std::map<std::string, std::vector<std::string>, std::less<>> words;
  std::map<std::string, double, std::less<>> reals;
  std::deque<Tensor> tensors;
  bool may_decline = false, must_be_offered = false;

  /// Which workgroups of a huge launch an emulator runs. A GPU runs them all.
  struct {
    std::uint64_t budget[4];
    std::vector<double> focus;
    std::uint64_t seed;
    bool must_finish;
  } emulation{};

  Tensor& add(std::string name, Numbers shape, std::uint64_t bytes, std::uint64_t alignment) {
    tensors.push_back({std::move(name), std::move(shape), bytes, alignment});
    return tensors.back();
  }
};

}  // namespace repro
