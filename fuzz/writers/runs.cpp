#include "fuzz/writers/runs.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using Items = std::vector<std::uint64_t>;

constexpr std::uint64_t most_searched = 1 << 23, most_listed = 1 << 14;
/// What a run costs to write, beyond its pattern, in elements.
constexpr std::uint64_t overhead = 5;

Items items_of(const Image& image, std::uint64_t offset, std::uint64_t bytes, std::size_t width) {
  Bytes memory(bytes);
  image.read(offset, bytes, memory.data());
  Items items(bytes / width);
  for (std::size_t i = 0; i < items.size(); ++i) std::memcpy(&items[i], &memory[i * width], width);
  return items;
}

class Search {
 public:
  Search(Items items, DType dtype)
      : items_(std::move(items)),
        mask_(is_float(dtype) ? 0 : ~std::uint64_t{0} >> (64 - 8 * size_of(dtype))) {
    periods_.resize(64);
    std::iota(periods_.begin(), periods_.end(), 1);
    // A longer period counts if it holds for a while in the middle.
    const std::size_t middle = items_.size() / 2;
    for (std::size_t p = 65; p <= std::min(middle / 2, most_listed) && periods_.size() < 68; ++p) {
      if (run_at(middle - p, p, 3 * p).count == 3 * p) periods_.push_back(p);
    }
  }

  /// False if too many elements follow no pattern.
  bool append_to(std::vector<Run>& runs, std::uint64_t offset) const {
    std::uint64_t listed = 0;
    bool is_listing = false;
    for (std::size_t at = 0; at < items_.size() && listed <= most_listed;) {
      Run best = best_at(at);
      const bool is_zero = best.pattern == Items{0} && best.step == 0;
      const bool pays = best.count >= best.pattern.size() + 2 * overhead ||
                        (!is_listing && (is_zero || at + best.count == items_.size()));
      if (!pays) best = {at, 1, {items_[at]}};
      at += best.count;
      listed += best.pattern.size();
      best.first += offset;
      if (!pays && is_listing) {
        runs.back().pattern.push_back(best.pattern.front());
        ++runs.back().count;
      } else if (!pays || !is_zero) {
        runs.push_back(std::move(best));
      }
      is_listing = !pays;
    }
    return listed <= most_listed;
  }

 private:
  /// Without its pattern.
  Run run_at(std::size_t at, std::size_t period, std::size_t most) const {
    const std::size_t end = std::min(items_.size(), at + most);
    if (at + period >= end) return {at, end - at};
    const std::uint64_t step = (items_[at + period] - items_[at]) & mask_;
    const std::uint64_t kept = mask_ == 0 ? ~std::uint64_t{0} : mask_;
    std::size_t i = at + period;
    while (i < end && items_[i] == ((items_[i - period] + step) & kept)) ++i;
    return {at, i - at, {}, step};
  }

  Run best_at(std::size_t at) const {
    Run best = run_at(at, 1, items_.size());
    std::size_t period = 1;
    for (const std::size_t p : periods_) {
      if (at + best.count == items_.size()) break;
      const Run run = run_at(at, p, items_.size());
      if (run.count > best.count + 2 * (p - period) + overhead)
        std::tie(best, period) = std::pair(run, p);
    }
    const auto pattern = std::span(items_).subspan(at, std::min<std::size_t>(period, best.count));
    best.pattern.assign(pattern.begin(), pattern.end());
    return best;
  }

  Items items_;
  std::uint64_t mask_;
  std::vector<std::size_t> periods_;
};

}  // namespace

std::optional<std::vector<Run>> runs_of(const Image& image, DType dtype) {
  const std::size_t width = size_of(dtype);
  std::vector<Run> runs;
  const auto search = [&](std::uint64_t offset, std::uint64_t bytes) {
    return bytes / width <= most_searched &&
           Search(items_of(image, offset, bytes, width), dtype).append_to(runs, offset / width);
  };
  if (image.formula || image.size / width <= most_searched)
    return search(0, image.size) ? std::optional(runs) : std::nullopt;

  for (std::size_t b = 0; b < image.blocks.size(); ++b) {
    const Block& block = image.blocks[b];
    const auto* begin = image.folded.data() + block.source;
    const auto* end =
        image.folded.data() +
        (b + 1 < image.blocks.size() ? image.blocks[b + 1].source : image.folded.size());
    const bool is_constant = std::equal(begin + width, end, begin);
    const auto [period, repeats, tail] = block.axes[0];
    if (is_constant) {
      runs.push_back(
          {block.offset / width, block.bytes / width, items_of(image, block.offset, width, width)});
      if (runs.back().pattern == Items{0}) runs.pop_back();
      continue;
    }
    if (block.rank > 1 || period / width > most_listed) return std::nullopt;
    runs.push_back({block.offset / width, period * repeats / width,
                    items_of(image, block.offset, period, width)});
    if (!search(block.offset + period * repeats, tail)) return std::nullopt;
  }
  return runs;
}

}  // namespace wavefuzz
