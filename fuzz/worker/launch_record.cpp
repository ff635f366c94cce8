#include "fuzz/worker/launch_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "fuzz/core/kernel_log.hpp"

namespace wavefuzz {
namespace {

std::string geometry_text(const Launch& launch) {
  const dim3 grid = launch.grid, block = launch.block;
  return fmt::format("({}, {}, {}) blocks of ({}, {}, {}) threads", grid.x, grid.y, grid.z, block.x,
                     block.y, block.z);
}

std::string broken_limit(const Launch& launch, Vendor vendor) {
  const std::array<std::uint64_t, 3> grid{launch.grid.x, launch.grid.y, launch.grid.z};
  const std::array<std::uint64_t, 3> block{launch.block.x, launch.block.y, launch.block.z};
  // HIP advertises these too, but does not enforce them.
  constexpr std::array<std::uint64_t, 3> most_blocks{0x7fffffff, 65535, 65535};
  std::uint64_t threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid[axis] == 0 || block[axis] == 0) return "is empty, which the runtime refuses";
    threads *= block[axis];
    if (threads > 1024) return "has over 1,024 threads in a block";
    if (vendor == Vendor::nvidia && grid[axis] > most_blocks[axis]) {
      return fmt::format("has over {} blocks along {}", most_blocks[axis], "xyz"[axis]);
    }
    if (vendor == Vendor::amd && grid[axis] * block[axis] > 0xffffffff) {
      return fmt::format("has 2^32 threads or more along {}", "xyz"[axis]);
    }
  }
  return vendor == Vendor::nvidia && block[2] > 64 ? "has blocks of over 64 threads along z" : "";
}

}  // namespace

std::string_view kept_symbol(const char* symbol) {
  static std::mutex mutex;
  static auto& kept = *new std::set<std::string, std::less<>>;
  if (symbol == nullptr) return {};
  const std::scoped_lock lock(mutex);
  const auto found = kept.find(std::string_view(symbol));
  return found != kept.end() ? *found : *kept.emplace(symbol).first;
}

std::string geometry_error(const Launch& launch, Vendor vendor) {
  const std::string limit = broken_limit(launch, vendor);
  return limit.empty() ? "" : fmt::format("a launch of {} {}", geometry_text(launch), limit);
}

std::string portability_warning(const Launch& launch) {
  constexpr Vendor other = own_vendor == Vendor::amd ? Vendor::nvidia : Vendor::amd;
  const std::string error = geometry_error(launch, other);
  if (error.empty() || !broken_limit(launch, own_vendor).empty()) return "";
  return fmt::format("{} would refuse {}: {}", other == Vendor::amd ? "AMD" : "NVIDIA",
                     readable_name(launch.symbol), error);
}

std::vector<std::string> launch_notes(std::span<const Launch> launches) {
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> notes;
  std::set<std::pair<std::string_view, hipError_t>> seen;
  std::size_t unlisted = 0;
  for (const Launch& launch : launches) {
    const bool failed = launch.status != hipSuccess;
    if (!seen.emplace(launch.symbol, launch.status).second) continue;
    if (notes.size() >= most_listed && !failed) {
      ++unlisted;
      continue;
    }
    notes.push_back(
        fmt::format("launched {} with {}", readable_name(launch.symbol), geometry_text(launch)));
    if (failed) notes.back() += fmt::format(", which gave {}", hipGetErrorName(launch.status));
  }
  if (unlisted > 0) notes.push_back(fmt::format("launched {} more kernels", unlisted));
  for (const Launch& launch : launches) {
    if (std::string warning = portability_warning(launch); !warning.empty()) {
      notes.push_back(std::move(warning));
      break;
    }
  }
  return notes;
}

}  // namespace wavefuzz
