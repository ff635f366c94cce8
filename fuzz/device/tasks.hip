#include <hip/hip_runtime.h>

#include <algorithm>

#include "fuzz/device/tasks.hpp"

namespace wavefuzz {
namespace {

/// 16 bytes in registers. Shifts count bytes, from 0 to 16.
struct alignas(16) Piece {
  std::uint64_t low, high;

  __device__ Piece down(unsigned n) const {
    if (n >= 8) return {n == 16 ? 0 : high >> 8 * (n - 8), 0};
    return {low >> 8 * n | (n == 0 ? 0 : high << (64 - 8 * n)), high >> 8 * n};
  }
  __device__ Piece up(unsigned n) const {
    if (n >= 8) return {0, n == 16 ? 0 : low << 8 * (n - 8)};
    return {low << 8 * n, high << 8 * n | (n == 0 ? 0 : low >> (64 - 8 * n))};
  }
  __device__ Piece first(unsigned n) const { return up(16 - n).down(16 - n); }
  __device__ Piece operator|(Piece other) const { return {low | other.low, high | other.high}; }
  __device__ std::uint64_t get(unsigned at, int bytes) const {
    return down(at).low & ~std::uint64_t{0} >> (64 - 8 * bytes);
  }
};

/// Reads the aligned pieces that hold the bytes. Slots and staged data are whole pieces.
__device__ Piece load(const unsigned char* from, unsigned bytes) {
  const unsigned skip = reinterpret_cast<std::uintptr_t>(from) % 16;
  const auto* aligned = reinterpret_cast<const Piece*>(from - skip);
  if (skip == 0 && bytes == 16) return *aligned;
  Piece piece = aligned[0].down(skip);
  if (skip + bytes > 16) piece = piece | aligned[1].up(16 - skip);
  return piece.first(bytes);
}

/// A block's bytes, from its folded copy.
__device__ Piece unfold(const Block& block, const unsigned char* folded, std::uint64_t at,
                        unsigned bytes) {
  Piece piece{0, 0};
  for (unsigned done = 0; done < bytes;) {
    const Block::Run run = block.locate(at + done);
    const unsigned n = run.bytes < bytes - done ? run.bytes : bytes - done;
    piece = piece | load(folded + run.source, n).up(done);
    done += n;
  }
  return piece;
}

/// A thread's part of a share: one piece, in some copies.
struct Pieces {
  std::uint64_t at;  ///< The first, in the block.
  unsigned bytes, copies;
  std::uint64_t stride;
  Piece expected;
};

template <class Tasks>
__device__ const Task& task_of(const Tasks& tasks, std::uint64_t share) {
  unsigned low = 0;
  for (unsigned high = tasks.count; high - low > 1;) {
    const unsigned middle = (low + high) / 2;
    (tasks.all[middle].first_share <= share ? low : high) = middle;
  }
  return tasks.all[low];
}

template <class Tasks, class Visit>
__device__ void for_each_share(const Tasks& tasks, Visit visit) {
  for (std::uint64_t share = blockIdx.x; share < tasks.shares; share += gridDim.x) {
    const Task& task = task_of(tasks, share);
    const std::uint64_t number = share - task.first_share, chunks = task.chunks();
    const std::uint64_t lead = task.lead(), end = lead + task.bytes;
    const std::uint64_t aligned = number % chunks * Task::chunk_bytes + 16 * threadIdx.x;
    if (aligned >= end) continue;

    const std::uint64_t from = aligned < lead ? lead : aligned;
    const auto bytes = static_cast<unsigned>((aligned + 16 < end ? aligned + 16 : end) - from);
    const std::uint64_t copy = number / chunks * Task::copies_at_once, left = task.copies - copy;
    const std::uint64_t at = task.begin + from - lead;
    const std::uint64_t constant = task.constant * 0x0101010101010101;
    visit(task,
          Pieces{at + copy * task.bytes, bytes,
                 static_cast<unsigned>(left < Task::copies_at_once ? left : Task::copies_at_once),
                 task.bytes,
                 task.folded != nullptr ? unfold(task.block, task.folded, at, bytes)
                                        : Piece{constant, constant}.first(bytes)});
  }
}

template <class Tasks>
__global__ void __launch_bounds__(Task::threads) fill(Tasks tasks) {
  for_each_share(tasks, [](const Task& task, const Pieces& pieces) {
    unsigned char* to = task.tensor + task.block.offset + pieces.at;
    for (unsigned copy = 0; copy < pieces.copies; ++copy, to += pieces.stride) {
      if (pieces.bytes == 16) {
        *reinterpret_cast<Piece*>(to) = pieces.expected;
        continue;
      }
      for (unsigned i = 0; i < pieces.bytes; ++i)
        to[i] = static_cast<unsigned char>(pieces.expected.get(i, 1));
    }
  });
}

/// The usual case. No load waits for a comparison, so several are in flight.
__device__ bool are_whole_and_identical(const unsigned char* first, const Pieces& pieces) {
  if (pieces.bytes != 16) return false;
  std::uint64_t differences = 0;
#pragma unroll 4
  for (unsigned copy = 0; copy < pieces.copies; ++copy) {
    const Piece actual = *reinterpret_cast<const Piece*>(first + copy * pieces.stride);
    differences |= (actual.low ^ pieces.expected.low) | (actual.high ^ pieces.expected.high);
  }
  return differences == 0;
}

/// What goes with each expected element.
struct Allowed {
  Piece specified{~0ULL, ~0ULL}, low{0, 0}, high{0, 0};

  __device__ Allowed(const Task& task, const Pieces& pieces) {
    if (task.specified != nullptr)
      specified = unfold(task.block, task.specified, pieces.at, pieces.bytes);
    if (task.low == nullptr) return;
    low = unfold(task.block, task.low, pieces.at, pieces.bytes);
    high = unfold(task.block, task.high, pieces.at, pieces.bytes);
  }
};

/// As Format::rank for element `i` of a piece of IEEE floats, in 32-bit arithmetic.
template <int width>
__device__ int rank_in(const Piece& piece, int i) {
  const std::uint64_t half = i * width < 8 ? piece.low : piece.high;
  const auto top =
      static_cast<int>(static_cast<unsigned>(half >> i * width % 8 * 8) << (32 - 8 * width));
  return top < 0 ? -(top & 0x7fffffff) : top;
}

/// The usual case under bounds. It never accepts what Contract::accepts would not.
template <int width>
__device__ bool are_whole_and_bounded(const unsigned char* first, const Pieces& pieces,
                                      const Allowed& allowed) {
  constexpr int count = 16 / width;
  int low[count];
  unsigned span[count];
#pragma unroll
  for (int i = 0; i < count; ++i) {
    low[i] = rank_in<width>(allowed.low, i);
    const unsigned high = rank_in<width>(allowed.high, i);
    span[i] = allowed.specified.get(i * width, 1) == 0 ? ~0U : high - low[i];
  }
  bool any_outside = false;
#pragma unroll 4
  for (unsigned copy = 0; copy < pieces.copies; ++copy) {
    const Piece actual = *reinterpret_cast<const Piece*>(first + copy * pieces.stride);
#pragma unroll
    for (int i = 0; i < count; ++i)
      any_outside |= static_cast<unsigned>(rank_in<width>(actual, i)) - low[i] > span[i];
  }
  return !any_outside;
}

/// A stretch with no copies is short, so it is left to the loop that also measures errors.
__device__ bool passes_quickly(const Task& task, const Pieces& pieces, const Allowed& allowed) {
  if ((allowed.specified.low | allowed.specified.high) == 0) return true;
  const Format& format = task.contract.format;
  if (task.low == nullptr || task.copies == 1 || pieces.bytes != 16 || format.kind != Format::ieee)
    return false;
  const unsigned char* first = task.tensor + task.block.offset + pieces.at;
  if (format.bytes == 2) return are_whole_and_bounded<2>(first, pieces, allowed);
  return format.bytes == 4 && are_whole_and_bounded<4>(first, pieces, allowed);
}

/// Returns how many elements the contract rejects.
__device__ unsigned count_mismatches(const Task& task, const Pieces& pieces,
                                     const Allowed& allowed) {
  const int width = task.contract.format.bytes;
  Mismatches& mismatches = task.mismatches->mismatches;
  unsigned wrong = 0;
  for (unsigned copy = 0; copy < pieces.copies; ++copy) {
    const std::uint64_t at = task.block.offset + pieces.at + copy * pieces.stride;
    const Piece actual = load(task.tensor + at, pieces.bytes);
    for (unsigned i = 0; i < pieces.bytes; i += width) {
      const std::uint64_t bits = actual.get(i, width);
      const std::uint64_t wanted = pieces.expected.get(i, width);
      if (allowed.specified.get(i, 1) == 0 || bits == wanted) continue;
      const std::uint64_t low = allowed.low.get(i, width), high = allowed.high.get(i, width);
      if (task.contract.accepts(wanted, bits, low, high)) {
        const auto used = static_cast<unsigned>(
            task.contract.share_of_bound(wanted, bits, low, high) * Mismatches::whole_bound);
        if (used > mismatches.worst) atomicMax(&mismatches.worst, used);
        continue;
      }
      const unsigned long long element = (at + i) / width;
      unsigned* const band = &mismatches.picture[task.picture.row_band(element)];
      const unsigned bit = task.picture.column_bit(element);
      if ((*band & bit) == 0) atomicOr(band, bit);
      if (wrong++ != 0 || element > mismatches.first) continue;
      atomicMin(&mismatches.first, element);
      for (int part = 0; part < DeviceMismatches::parts; ++part) {
        const auto digits = static_cast<std::uint16_t>(bits >> part * DeviceMismatches::part_bits);
        atomicMin(&task.mismatches->first_actual[part],
                  element << DeviceMismatches::part_bits | digits);
      }
    }
  }
  return wrong;
}

template <class Tasks>
__global__ void __launch_bounds__(Task::threads) compare(Tasks tasks, unsigned* any_wrong) {
  for_each_share(tasks, [=](const Task& task, const Pieces& pieces) {
    const unsigned char* first = task.tensor + task.block.offset + pieces.at;
    if (task.low == nullptr && are_whole_and_identical(first, pieces)) return;
    const Allowed allowed(task, pieces);
    if (passes_quickly(task, pieces, allowed)) return;
    const unsigned long long wrong = count_mismatches(task, pieces, allowed);
    if (wrong == 0) return;
    atomicAdd(&task.mismatches->mismatches.count, wrong);
    if (*any_wrong == 0) atomicOr(any_wrong, 1U);
  });
}

/// HIP allows under 2^32 threads.
unsigned workgroups(std::uint64_t shares) { return std::min<std::uint64_t>(shares, 1 << 22); }

}  // namespace

template <class Tasks>
hipError_t launch_fill(const Tasks& tasks) {
  fill<<<workgroups(tasks.shares), Task::threads>>>(tasks);
  return hipGetLastError();
}

template <class Tasks>
hipError_t launch_compare(const Tasks& tasks, unsigned* any_wrong) {
  compare<<<workgroups(tasks.shares), Task::threads>>>(tasks, any_wrong);
  return hipGetLastError();
}

template hipError_t launch_fill(const StagedTasks&);
template hipError_t launch_fill(const FewTasks&);
template hipError_t launch_compare(const StagedTasks&, unsigned*);
template hipError_t launch_compare(const FewTasks&, unsigned*);

}  // namespace wavefuzz
