#include <hip/hip_runtime.h>

#include "fuzz/worker/tasks.hpp"

namespace wavefuzz {
namespace {

constexpr unsigned threads = 256;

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

/// Reads a block's bytes from its folded copy. It keeps its last run, since locating one divides.
class Reader {
 public:
  __device__ Reader(const Block& block, const unsigned char* folded)
      : block_(block), folded_(folded) {}

  __device__ Piece read(std::uint64_t at, unsigned bytes) {
    Piece piece{0, 0};
    for (unsigned done = 0; done < bytes;) {
      const std::uint64_t left = seek(at + done);
      const unsigned n = left < bytes - done ? left : bytes - done;
      piece = piece | load(folded_ + run_.source + (at + done - start_), n).up(done);
      done += n;
    }
    return piece;
  }

 private:
  __device__ std::uint64_t seek(std::uint64_t at) {
    if (at - start_ >= run_.bytes) {
      start_ = at;
      run_ = block_.locate(at);
    }
    return run_.bytes - (at - start_);
  }

  const Block& block_;
  const unsigned char* folded_;
  std::uint64_t start_ = 0;
  Block::Run run_{0, 0, 0};
};

__device__ const Task& task_of_workgroup(const Task* tasks, unsigned count) {
  unsigned low = 0;
  while (count - low > 1) {
    const unsigned middle = (low + count) / 2;
    (tasks[middle].first_chunk <= blockIdx.x ? low : count) = middle;
  }
  return tasks[low];
}

/// Calls `visit(offset in the block, bytes, what they should hold)` for this thread's pieces.
template <class Visit>
__device__ void for_each_piece(const Task& task, Visit visit) {
  const std::uint64_t lead = task.lead(), end = lead + task.block.bytes;
  const std::uint64_t chunk = (blockIdx.x - task.first_chunk) * Task::chunk_bytes;
  const unsigned char* const folded = task.folded;
  const std::uint64_t constant = task.constant * 0x0101010101010101;
  Reader reader(task.block, folded);
  for (std::uint64_t at = chunk + 16 * threadIdx.x; at < end && at < chunk + Task::chunk_bytes;
       at += 16 * threads) {
    const std::uint64_t from = at < lead ? lead : at;
    const auto bytes = static_cast<unsigned>((at + 16 < end ? at + 16 : end) - from);
    visit(from - lead, bytes,
          folded != nullptr ? reader.read(from - lead, bytes)
                            : Piece{constant, constant}.first(bytes));
  }
}

__global__ void __launch_bounds__(threads) fill(const Task* tasks, unsigned count) {
  const Task& task = task_of_workgroup(tasks, count);
  unsigned char* const base = task.tensor + task.block.offset;
  for_each_piece(task, [&](std::uint64_t at, unsigned bytes, const Piece& piece) {
    if (bytes == 16) {
      *reinterpret_cast<Piece*>(base + at) = piece;
      return;
    }
    for (unsigned i = 0; i < bytes; ++i) base[at + i] = static_cast<unsigned char>(piece.get(i, 1));
  });
}

__global__ void __launch_bounds__(threads) compare(const Task* tasks, unsigned count) {
  const Task& task = task_of_workgroup(tasks, count);
  const unsigned char* const base = task.tensor + task.block.offset;
  Reader mask(task.block, task.specified);
  unsigned long long wrong = 0, first = 0;
  for_each_piece(task, [&](std::uint64_t at, unsigned bytes, const Piece& expected) {
    const Piece actual = load(base + at, bytes);
    if (actual.low == expected.low && actual.high == expected.high) return;
    const Piece specified = task.specified != nullptr ? mask.read(at, bytes) : Piece{~0ULL, ~0ULL};
    const int width = task.contract.format.bytes;
    for (unsigned i = 0; i < bytes; i += width) {
      if (specified.get(i, 1) == 0) continue;
      if (task.contract.accepts(expected.get(i, width), actual.get(i, width))) continue;
      const std::uint64_t element = (task.block.offset + at + i) / width;
      if (wrong++ == 0) first = element;
      unsigned* const band = &task.tally->picture[task.picture.row_band(element)];
      const unsigned bit = task.picture.column_bit(element);
      if ((*band & bit) == 0) atomicOr(band, bit);
    }
  });
  if (wrong == 0) return;
  atomicAdd(&task.tally->count, wrong);
  atomicMin(&task.tally->first, first);
}

}  // namespace

hipError_t launch_fill(const Task* tasks, unsigned count, unsigned chunks) {
  fill<<<chunks, threads>>>(tasks, count);
  return hipGetLastError();
}

hipError_t launch_compare(const Task* tasks, unsigned count, unsigned chunks) {
  compare<<<chunks, threads>>>(tasks, count);
  return hipGetLastError();
}

}  // namespace wavefuzz
