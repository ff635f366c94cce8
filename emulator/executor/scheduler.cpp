// Interleaves the waves of the resident workgroups. Few are resident at first, which keeps their
// registers in the cache; more are let in when those wait for something.
#include <fmt/core.h>

#include "executor/launch.hpp"
#include "executor/reversal.hpp"
#include "executor/sampler.hpp"
#include "executor/workgroups.hpp"

namespace hipemu {
namespace {

constexpr u64 kLongestSlice = 20'000;
constexpr u64 kPatience = 1'000'000;  ///< Time without a finished workgroup that suggests a wait.
constexpr u64 kDeadlockPolls = 1 << 20;  ///< Enough for a bounded wait to give up by itself.

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        groups_(launch),
        sampler_(launch),
        reversal_(launch),
        random_(~launch.settings.seed) {}

  Extent run() {
    // Workgroups that cannot see one another gain nothing from overlapping.
    const u64 overlap = launch_.kernel.communicates ? 1 + random_.below(4) : 1;
    while (true) {
      if (reversal_.gives_up()) park();
      while (groups_.resident() < parked_groups_ + overlap && admit()) {
      }
      if (groups_.resident() == 0) {
        return launch_.settings.reversed || !sampler_.skipped_any() ? Extent::whole
                                                                    : Extent::sampled;
      }
      if (ready_.empty() || is_overdue()) relieve_waiting();
      run_slice();
    }
  }

 private:
  bool admit() {
    const u64 room = launch_.resident_limit - groups_.resident();
    if (room == 0) return false;
    const auto index = launch_.settings.reversed ? reversal_.next(room) : sampler_.next();
    if (!index) return false;
    Workgroup& group = groups_.start(*index);
    for (u32 i = 0; i < launch_.waves_per_group(); ++i) ready_.push_back(group.waves[i].get());
    if (!reversal_.has_backlog()) {
      wake(parked_);
      parked_groups_ = 0;
    }
    return true;
  }

  /// The resident workgroups rest until those that they overtook have begun.
  void park() {
    wake(stalled_);
    parked_ = std::exchange(ready_, {});
    parked_groups_ = groups_.resident();
  }

  void wake(std::vector<Wave*>& waves) {
    ready_.insert(ready_.end(), waves.begin(), waves.end());
    waves.clear();
  }

  /// A wait whose polls keep reading something new looks like work, and shows only in this.
  bool is_overdue() const {
    return launch_.kernel.communicates && launch_.time > last_change_ + kPatience;
  }

  /// If a whole round of polling has brought nothing, only a workgroup that has not begun can help.
  void relieve_waiting() {
    if (is_overdue() || launch_.idle_polls >= 2 * stalled_.size()) {
      last_change_ = launch_.time;
      const u64 newcomers = ready_.empty() ? 1 + groups_.resident() / 4 : 1;
      for (u64 i = 0; i < newcomers && admit(); ++i) launch_.idle_polls = 0;
    }
    if (ready_.empty() && launch_.idle_polls > kDeadlockPolls) report_deadlock();
    wake(stalled_);
  }

  [[noreturn]] void report_deadlock() const {
    const Wave& wave = **std::ranges::min_element(
        stalled_, {}, [](const Wave* w) { return std::pair(w->group->index, w->index); });
    const Region* region = launch_.memory.find(wave.polled);
    report({wave, first_lane(wave.active), wave.poll_site}, "deadlock",
           fmt::format("waits for a change{} that no resident wave will make ({} of {} workgroups "
                       "are resident)",
                       region ? " in " + describe(*region) : "", groups_.resident(),
                       launch_.group_count()),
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
      launch_.checkers.barrier_opens(group);
      wake(group.at_barrier);
    }
    // Waiting is not the waiter's work, and ends as a deadlock if it does not end by itself.
    if (pause == Pause::stalled && launch_.idle_polls > 2 * stalled_.size()) {
      group.time -= launch_.time - began;
      waiting_time_ += launch_.time - began;
    }
    check_budget(group);
  }

  void retire(Workgroup& group) {
    groups_.retire(group);
    last_change_ = launch_.time;
    wake(stalled_);
  }

  void check_budget(const Workgroup& group) const {
    const Budget& budget = launch_.settings.budget;
    const auto exceeds = [](u64 time, u64 steps) { return steps != 0 && time > steps * kStepTime; };
    launch_.workgroup_time = std::max(launch_.workgroup_time, group.time);
    if (launch_.kernel.communicates) launch_.unsampled_time = launch_.time - waiting_time_;
    if (launch_.time >= launch_.reported_time + (kStepTime << 20)) {
      launch_.reported_time = launch_.time;
      if (launch_.settings.on_progress) launch_.settings.on_progress();
    }
    const bool* gives_up = launch_.settings.gives_up;
    if (exceeds(group.time, budget.workgroup) ||
        exceeds(launch_.unsampled_time, budget.unsampled) || (gives_up && *gives_up)) {
      throw OverBudget{};
    }
  }

  Launch& launch_;
  Workgroups groups_;
  Sampler sampler_;
  Reversal reversal_;
  Random random_;
  u64 parked_groups_ = 0;
  u64 last_change_ = 0;
  u64 waiting_time_ = 0;
  std::vector<Wave*> ready_;
  std::vector<Wave*> stalled_;
  std::vector<Wave*> parked_;
};

}  // namespace

Extent Launch::run() { return Scheduler(*this).run(); }

}  // namespace hipemu
