#include "fuzz/oracles/comparison.hpp"

#include <algorithm>
#include <cstring>

namespace wavefuzz {

void Contents::read(std::uint64_t offset, std::uint64_t count, void* to) const {
  if (image != nullptr) return image->read(offset, count, to);
  std::fill_n(static_cast<unsigned char*>(to), count, constant);
}

void compare_bytes(Check& check, std::uint64_t offset, std::uint64_t bytes,
                   const unsigned char* actual) {
  static Bytes expected, specified, low, high;
  if (expected.size() < bytes) expected = specified = low = high = Bytes(bytes);
  const int width = check.contract.format.bytes;
  const Image* image = check.expected.image;
  if (image != nullptr && image->sliced_bytes > 0) {
    image->read_specified(offset, bytes, specified.data());
    check.compared += std::ranges::count(std::span(specified).first(bytes), 1) / width;
  } else {
    check.compared += bytes / width;
  }
  check.expected.read(offset, bytes, expected.data());
  if (std::memcmp(expected.data(), actual, bytes) == 0) return;
  const bool masked = image != nullptr && !image->specified.empty();
  if (masked) image->read_specified(offset, bytes, specified.data());
  const bool is_bounded = check.contract.kind == Contract::bounded;
  if (is_bounded) image->read_bounds(offset, bytes, low.data(), high.data());
  for (std::uint64_t at = 0; at < bytes; at += width) {
    if (masked && specified[at] == 0) continue;
    const std::uint64_t bits = load_bits(actual + at, width);
    const std::uint64_t wanted = load_bits(&expected[at], width);
    if (bits == wanted) continue;
    const std::uint64_t least = load_bits(&low[at], width), most = load_bits(&high[at], width);
    if (check.contract.accepts(wanted, bits, least, most)) {
      const double share = check.contract.share_of_bound(wanted, bits, least, most);
      check.mismatches.worst =
          std::max(check.mismatches.worst, static_cast<unsigned>(share * Mismatches::whole_bound));
      continue;
    }
    const std::uint64_t element = (offset + at) / width;
    if (check.mismatches.count++ == 0) {
      check.mismatches.first = element;
      check.first_actual = bits;
    }
    check.mismatches.picture[check.picture.row_band(element)] |= check.picture.column_bit(element);
  }
}

}  // namespace wavefuzz
