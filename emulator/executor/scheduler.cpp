// Interleaves the waves of the resident workgroups. Few are resident at first, which keeps their
// registers in the cache; more are let in when those wait for something.
#include <fmt/core.h>

#include "executor/launch.hpp"
#include "executor/reversal.hpp"
#include "executor/sampler.hpp"

namespace hipemu {
namespace {

constexpr u64 kLongestSlice = 20'000;
constexpr u64 kPatience = 1'000'000;  ///< Time without a finished workgroup that suggests a wait.
constexpr u64 kDeadlockPolls = 1 << 20;  ///< Enough for a bounded wait to give up by itself.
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
  for (const auto& checker : launch.checkers) checker->workgroup_starts(group);
}

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch), sampler_(launch), reversal_(launch), random_(~launch.settings.seed) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() {
    if (workgroup_pool().size() > kKeptWorkgroups) workgroup_pool().resize(kKeptWorkgroups);
  }

  Extent run() {
    // Workgroups that cannot see one another gain nothing from overlapping.
    const u64 overlap = launch_.kernel.communicates ? 1 + random_.below(4) : 1;
    while (true) {
      while (resident_ < overlap && admit()) {
      }
      if (resident_ == 0) {
        return launch_.settings.reversed || !sampler_.skipped_any() ? Extent::whole
                                                                    : Extent::sampled;
      }
      if (ready_.empty() || is_overdue()) relieve_waiting();
      run_slice();
    }
  }

 private:
  bool admit() {
    const u64 room = launch_.resident_limit - resident_;
    if (room == 0) return false;
    const auto index = launch_.settings.reversed ? reversal_.next(room) : sampler_.next();
    if (!index) return false;
    if (idle_.empty()) {
      auto& pool = workgroup_pool();
      if (pool.size() == resident_) pool.push_back(std::make_unique<Workgroup>());
      idle_.push_back(pool[resident_].get());
      idle_.back()->slot = resident_;
      prepare_waves(*idle_.back(), launch_);
    }
    Workgroup& group = *idle_.back();
    idle_.pop_back();
    ++resident_;
    start_group(group, launch_, *index);
    for (u32 i = 0; i < launch_.waves_per_group(); ++i) ready_.push_back(group.waves[i].get());
    return true;
  }

  /// A wait whose polls keep reading something new looks like work, and shows only in this.
  bool is_overdue() const {
    return launch_.kernel.communicates && launch_.time > last_change_ + kPatience;
  }

  /// If a whole round of polling has brought nothing, only a workgroup that has not begun can help.
  void relieve_waiting() {
    if (is_overdue() || launch_.idle_polls >= 2 * stalled_.size()) {
      last_change_ = launch_.time;
      const u64 newcomers = ready_.empty() ? 1 + resident_ / 4 : 1;
      for (u64 i = 0; i < newcomers && admit(); ++i) launch_.idle_polls = 0;
    }
    if (ready_.empty() && launch_.idle_polls > kDeadlockPolls) report_deadlock();
    ready_.insert(ready_.end(), stalled_.begin(), stalled_.end());
    stalled_.clear();
  }

  [[noreturn]] void report_deadlock() const {
    const Wave& wave = **std::ranges::min_element(
        stalled_, {}, [](const Wave* w) { return std::pair(w->group->index, w->index); });
    const Region* region = launch_.memory.find(wave.polled);
    report({wave, first_lane(wave.active), wave.poll_site}, "deadlock",
           fmt::format("waits for a change{} that no resident wave will make ({} of {} workgroups "
                       "are resident)",
                       region ? " in " + describe(*region) : "", resident_, launch_.group_count()),
           name_of(region));
  }

  void run_slice() {
    std::swap(ready_[random_.below(ready_.size())], ready_.back());
    Wave& wave = *ready_.back();
    ready_.pop_back();
    Workgroup& group = *wave.group;
    const u64 began = launch_.time;
    // Short slices find races; long ones are fast.
    const u64 slice = 1 + random_.below(kLongestSlice >> 2 * random_.below(4));
    const Pause pause = resume(wave, began + slice);
    group.time += launch_.time - began;

    if (pause == Pause::preempted) ready_.push_back(&wave);
    if (pause == Pause::stalled) stalled_.push_back(&wave);
    if (pause == Pause::barrier) group.at_barrier.push_back(&wave);
    if (pause == Pause::finished) {
      launch_.idle_polls = 0;
      if (--group.unfinished == 0) retire(group);
    }
    // As on the hardware, a barrier does not wait for a wave that has ended.
    if (group.unfinished != 0 && group.at_barrier.size() == group.unfinished) {
      for (const auto& checker : launch_.checkers) checker->barrier_opens(group);
      ready_.insert(ready_.end(), group.at_barrier.begin(), group.at_barrier.end());
      group.at_barrier.clear();
    }
    // Waiting is not the waiter's work, and ends as a deadlock if it does not end by itself.
    if (pause == Pause::stalled && launch_.idle_polls > 2 * stalled_.size()) {
      group.time -= launch_.time - began;
      waiting_time_ += launch_.time - began;
    }
    check_budget(group);
  }

  void retire(Workgroup& group) {
    --resident_;
    idle_.push_back(&group);
    last_change_ = launch_.time;
    ready_.insert(ready_.end(), stalled_.begin(), stalled_.end());
    stalled_.clear();
  }

  void check_budget(const Workgroup& group) const {
    const Budget& budget = launch_.settings.budget;
    const auto exceeds = [](u64 time, u64 steps) { return steps != 0 && time > steps * kStepTime; };
    if (exceeds(group.time, budget.workgroup) ||
        (launch_.kernel.communicates && exceeds(launch_.time - waiting_time_, budget.unsampled))) {
      throw OverBudget{};
    }
  }

  Launch& launch_;
  Sampler sampler_;
  Reversal reversal_;
  Random random_;
  u64 resident_ = 0;
  u64 last_change_ = 0;
  u64 waiting_time_ = 0;
  std::vector<Workgroup*> idle_;
  std::vector<Wave*> ready_;
  std::vector<Wave*> stalled_;
};

}  // namespace

Extent Launch::run() { return Scheduler(*this).run(); }

}  // namespace hipemu
