#include "executor/workgroups.hpp"

namespace hipemu {
namespace {

constexpr std::size_t kKeptWorkgroups = 8;

/// Workgroups outlive launches, so that a small launch allocates nothing.
std::vector<std::unique_ptr<Workgroup>>& workgroup_pool() {
  static auto& pool = *new std::vector<std::unique_ptr<Workgroup>>;
  return pool;
}

void prepare_waves(Workgroup& group, Launch& launch) {
  while (group.waves.size() < launch.waves_per_group())
    group.waves.push_back(std::make_unique<Wave>());
  Extents id{};
  for (u32 index = 0; index < launch.waves_per_group(); ++index) {
    Wave& wave = *group.waves[index];
    const u32 lanes =
        std::min(launch.wave_size(), launch.group_size() - index * launch.wave_size());
    wave.launch = &launch;
    wave.group = &group;
    wave.index = index;
    wave.launched = low_bits(lanes);
    for (u32 lane = 0; lane < lanes; ++lane) {
      for (unsigned axis = 0; axis < 3; ++axis) {
        store(&wave.rows[local_id(axis).row()].bytes[4 * lane], id[axis]);
      }
      for (unsigned axis = 0; axis < 3 && ++id[axis] == launch.block[axis]; ++axis) id[axis] = 0;
    }
  }
}

void start_group(Workgroup& group, Launch& launch, u64 index) {
  group.index = index;
  group.time = 0;
  group.unfinished = launch.waves_per_group();
  group.at_barrier.clear();
  group.shared.resize(launch.kernel.shared.size());
  for (std::size_t i = 0; i < group.shared.size(); ++i) {
    const u32 window = launch.kernel.shared[i];
    const Variable& variable = launch.module.program.shared[window];
    group.shared[i].reset(variable.name, window == 0 ? launch.dynamic_shared_bytes : variable.bytes,
                          Space::shared, window, launch.settings.seed);
  }
  const Extents& grid = launch.grid;
  const std::array id{index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]};
  for (u32 i = 0; i < launch.waves_per_group(); ++i) {
    Wave& wave = *group.waves[i];
    for (unsigned axis = 0; axis < 3; ++axis) broadcast(wave.rows.data(), group_id(axis), id[axis]);
    start(wave);
  }
  launch.checkers.workgroup_starts(group);
}

}  // namespace

Workgroups::~Workgroups() {
  if (workgroup_pool().size() > kKeptWorkgroups) workgroup_pool().resize(kKeptWorkgroups);
}

Workgroup& Workgroups::start(u64 index) {
  if (idle_.empty()) {
    auto& pool = workgroup_pool();
    if (pool.size() == slots_) pool.push_back(std::make_unique<Workgroup>());
    idle_.push_back(pool[slots_].get());
    idle_.back()->slot = slots_++;
    prepare_waves(*idle_.back(), launch_);
  }
  Workgroup& group = *idle_.back();
  idle_.pop_back();
  start_group(group, launch_, index);
  return group;
}

}  // namespace hipemu
