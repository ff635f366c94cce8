#include <algorithm>
#include <cstring>
#include <hipemu/control.hpp>

#include "fuzz/device/backend.hpp"
#include "fuzz/device/hip.hpp"

namespace wavefuzz {
namespace {

constexpr std::uint64_t most_eager_bytes = 1 << 20;
constexpr std::uint64_t chunk_bytes = 16 << 10;

/// Of a sampled output only what the last launch wrote is final: an earlier one may have left
/// anything in the rest.
void compare(Check& check, bool sampled) {
  constexpr std::uint64_t enough_unwritten = 1 << 24;
  static Bytes untouched(chunk_bytes);
  const Contents& tensor = check.expected;
  const std::uint64_t width = check.contract.format.bytes;
  std::vector<hipemu::Range> ranges = sampled && check.initial ? hipemu::sampled_writes(tensor.data)
                                                               : hipemu::filled_ranges(tensor.data);
  ranges.push_back({tensor.bytes, 0});
  std::uint64_t done = 0;
  for (const hipemu::Range& range : ranges) {
    // After a whole launch, a part of an output that nothing touched is an answer too.
    const std::uint64_t start = std::min((range.offset + width - 1) / width * width, tensor.bytes);
    while (!sampled && check.initial && done < start && check.mismatches.count < enough_unwritten) {
      if (const std::uint64_t next = tensor.image->skip_unspecified(done); next != done) {
        done = next;
        continue;
      }
      const std::uint64_t n = std::min(chunk_bytes, start - done);
      check.initial->read(done, n, untouched.data());
      compare_bytes(check, done, n, untouched.data());
      done += n;
    }
    done = std::min((range.offset + range.bytes) / width * width, tensor.bytes);
    for (std::uint64_t at = start; at < done; at += chunk_bytes) {
      compare_bytes(check, at, std::min(chunk_bytes, done - at), tensor.data + at);
    }
  }
}

/// Of the outputs of a call that was abandoned, in the parts that it has touched.
std::uint64_t right_so_far(std::span<const Check> checks) {
  std::uint64_t right = 0;
  for (Check check : checks) {
    if (!std::exchange(check.initial, std::nullopt)) continue;
    compare(check, false);
    right += check.compared - check.mismatches.count;
  }
  return right;
}

class EmulatorBackend final : public Backend {
 public:
  explicit EmulatorBackend(const Checking& checking) : checking_(checking) {}

  bool is_emulator() const override { return true; }

  std::vector<EdgeCounter> edge_counters() const override {
    std::vector<EdgeCounter> counters;
    for (const auto& [file, line, counter, is_mutation, kernels] : hipemu::coverage_edges())
      counters.push_back({file, line, counter, is_mutation, kernels});
    return counters;
  }

  void add_all_checkers(bool adds) override { adds_all_checkers_ = adds; }

  void begin_call(const Plan& plan, const Budget& budget, Order order) override {
    budget_ = budget;
    touched_bytes_ = 0;
    is_out_of_memory_ = false;
    order_ = order;
    hipemu::Settings settings;
    settings.budget = {budget.whole, budget.sample, budget.unsampled, budget.workgroup,
                       budget.planned};
    settings.focus = focus_for(plan);
    settings.seed = plan.full.seed;
    settings.all_checkers = checking_.all_checkers || adds_all_checkers_;
    settings.ignored = checking_.ignored;
    // The budget is for each launch, and a launcher might make new ones for ever.
    settings.on_progress = [this, left = budget.unsampled >> 18]() mutable {
      if (left > 0 && on_progress) on_progress();
      left -= left > 0;
    };
    settings.gives_up = &is_out_of_memory_;
    settings.reversed = order == Order::reversed;
    hipemu::begin_run(settings);
  }

  void attach(const std::string& name, const Contents& contents) override {
    hipemu::Fill fill = [this, contents](std::size_t offset, std::size_t bytes, void* to) {
      const bool is_table = contents.image != nullptr && contents.image->formula;
      filling_seconds_ += static_cast<double>(bytes) * (is_table ? 5e-9 : 1.5e-9);
      touched_bytes_ += bytes;
      is_out_of_memory_ = checking_.memory_limit != 0 && touched_bytes_ > checking_.memory_limit;
      contents.read(offset, bytes, to);
    };
    if (contents.bytes <= most_eager_bytes)
      std::exchange(fill, nullptr)(0, contents.bytes, contents.data);
    hipemu::declare_buffer(contents.data, contents.bytes, name, std::move(fill),
                           contents.image != nullptr);
  }

  void flush() override {}

  Ending end_call(std::span<Check> checks) override {
    require(hipDeviceSynchronize(), "waiting for the emulator");
    hipemu::Outcome outcome = hipemu::end_run();
    Ending ending{.sampled = outcome.extent == hipemu::Extent::sampled,
                  .abandoned = outcome.extent == hipemu::Extent::abandoned,
                  .is_out_of_memory = is_out_of_memory_,
                  .order = order_,
                  .notes = std::move(outcome.notes),
                  .emulated_seconds = static_cast<double>(outcome.steps) * 1e-8 +
                                      std::exchange(filling_seconds_, 0)};
    ending.cost = {
        .ends = !ending.abandoned || (outcome.workgroup_steps < budget_.workgroup &&
                                      outcome.unsampled_steps < budget_.unsampled),
        .steps = std::max(static_cast<double>(outcome.workgroup_steps),
                          static_cast<double>(outcome.unsampled_steps) / launch_allowance)};
    if (const auto& found = outcome.diagnostic) {
      if (found->kind == hipemu::kUnsupported) throw machine_error("{}", found->message);
      ending.failure = {FailureKind(found->kind), found->message, found->buffer, found->location};
    } else if (!ending.cost.ends) {
      ending.cost.right_elements = right_so_far(checks);
    } else if (!ending.abandoned) {
      for (Check& check : checks) compare(check, ending.sampled);
    }
    return ending;
  }

  void detach(unsigned char* data) override { hipemu::forget_buffer(data); }

 private:
  Checking checking_;
  bool adds_all_checkers_ = false;
  Budget budget_{};
  std::uint64_t touched_bytes_ = 0;  ///< Only these count against the memory limit.
  bool is_out_of_memory_ = false;
  Order order_ = Order::ascending;
  double filling_seconds_ = 0;  ///< An estimate, with page faults and the comparison to come.
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Checking& checking) {
  return std::make_unique<EmulatorBackend>(checking);
}

}  // namespace wavefuzz
