#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "fuzz/device/backend.hpp"
#include "fuzz/device/staging.hpp"
#include "fuzz/device/tasks.hpp"

namespace wavefuzz {
namespace {

/// One axis of bytes.
Block flat_block(std::uint64_t period, std::uint64_t repeats) {
  return {0, period * repeats, 0, 1, {{period, repeats, 0}}};
}

/// The bytes after which a block starts over: whole pieces, enough for a few workgroups, and whole
/// cache lines if that still leaves many copies.
std::uint64_t stride_of(std::uint64_t period_bytes, std::uint64_t repeats) {
  constexpr std::uint64_t least = 8 * Task::chunk_bytes, line = 128, piece = 16;
  const bool spares_lines = repeats * std::gcd(period_bytes, line) / line >= Task::copies_at_once;
  const std::uint64_t unit = std::lcm(period_bytes, spares_lines ? line : piece);
  return (least + unit - 1) / unit * unit;
}

class GpuBackend final : public Backend {
 public:
  bool is_emulator() const override { return false; }

  void begin_case() override {
    staged_.clear();
    if (!is_settled_) return;
    staging_.clear();
    spare_results_ = {};
  }

  void attach(const std::string&, const Contents& contents) override {
    add_tasks(contents, {}, {}, nullptr);
  }

  void flush() override {
    require(launch_tasks([](const auto& tasks) { return launch_fill(tasks); }), "filling tensors");
  }

  void wait() override { require(hipDeviceSynchronize(), "waiting for the device"); }

  Ending end_call(std::span<Check> checks) override {
    tasks_.clear();  // A call that ran out of room leaves fills, which must not run as comparisons.
    if (any_wrong_ == nullptr) any_wrong_ = stage_value(0U);
    for (Check& check : checks) {
      check.compared = check.expected.bytes / check.contract.format.bytes;
      unsettled_.push_back({&check, take_result()});
      add_tasks(check.expected, check.contract, check.picture, unsettled_.back().mismatches);
    }
    require(launch_tasks([&](const auto& tasks) { return launch_compare(tasks, any_wrong_); }),
            "comparing tensors");
    return {};
  }

  std::optional<Failure> settle() override {
    tasks_.clear();
    const std::vector<Unsettled> unsettled = std::exchange(unsettled_, {});
    unsigned any_wrong = 0;
    hipError_t status = any_wrong_ != nullptr ? download(any_wrong, any_wrong_) : hipSuccess;
    // A fault is sticky, and surfaces in whichever call comes next.
    if (const hipError_t last = hipDeviceSynchronize(); last != hipSuccess) status = last;
    if (status != hipSuccess && !fault_)
      fault_ = {FailureKind::fault, fmt::format("a kernel faulted: {}", hipGetErrorName(status))};
    for (const Unsettled& one : unsettled) {
      // Bounded elements that pass still say how much of their bounds they used.
      if (!fault_ && (any_wrong != 0 || one.check->contract.kind == Contract::bounded))
        read_result(one);
    }
    any_wrong_ = nullptr;
    is_settled_ = true;
    return fault_;
  }

  void detach(unsigned char*) override {}

 private:
  struct Staged {
    const unsigned char *folded, *specified, *low = nullptr, *high = nullptr;
  };
  struct Unsettled {
    Check* check;
    DeviceMismatches* mismatches;
  };

  template <class T>
  static hipError_t download(T& to, const T* from) {
    return hipMemcpy(&to, from, sizeof to, hipMemcpyDeviceToHost);
  }

  static void read_result(const Unsettled& unsettled) {
    DeviceMismatches found;
    require(download(found, unsettled.mismatches), "reading a comparison");
    unsettled.check->mismatches = found.mismatches;
    for (int part = 0; part < DeviceMismatches::parts; ++part) {
      const std::uint64_t digits = static_cast<std::uint16_t>(found.first_actual[part]);
      unsettled.check->first_actual |= digits << part * DeviceMismatches::part_bits;
    }
  }

  template <class T>
  T* stage_all(std::span<const T> values) {
    if (values.empty()) return nullptr;
    const Staging::Place place = staging_.reserve(values.size_bytes());
    std::memcpy(place.host, values.data(), values.size_bytes());
    return reinterpret_cast<T*>(place.device);
  }

  template <class T>
  T* stage_value(const T& value) {
    return stage_all<T>({&value, 1});
  }

  /// They are staged many at a time, so that most calls have nothing to upload.
  DeviceMismatches* take_result() {
    static const std::vector<DeviceMismatches> blank(128);
    if (spare_results_.empty()) spare_results_ = {stage_all<DeviceMismatches>(blank), blank.size()};
    return std::exchange(spare_results_, spare_results_.subspan(1)).data();
  }

  /// Once for each case: both of its runs, and the check of an input, read the same copy.
  Staged stage(const Image& image) {
    if (const auto found = staged_.find(&image); found != staged_.end()) return found->second;
    if (!image.formula) {
      return staged_[&image] = {stage_all<unsigned char>(image.folded),
                                stage_all<unsigned char>(image.specified),
                                stage_all<unsigned char>(image.bounds[0]),
                                stage_all<unsigned char>(image.bounds[1])};
    }
    const Staging::Place place = staging_.reserve(image.size);
    image.read(0, image.size, place.host);
    return staged_[&image] = {place.device, nullptr};
  }

  void add_tasks(const Contents& contents, Contract contract, Picture picture,
                 DeviceMismatches* mismatches) {
    if (contents.bytes == 0) return;
    const Image* image = contents.image;
    const Staged source = image != nullptr ? stage(*image) : Staged{};
    const Block flat =
        image != nullptr ? flat_block(contents.bytes, 1) : flat_block(1, contents.bytes);
    for (const Block& block :
         image != nullptr && !image->formula ? std::span(image->blocks) : std::span(&flat, 1)) {
      const Task task{contents.data,     block,      source.folded, source.specified,
                      contents.constant, source.low, source.high,   contract,
                      picture,           mismatches};
      const auto [period, repeats, tail] = block.axes[0];
      const std::uint64_t period_bytes = block.bytes / (period * repeats + tail) * period;
      const std::uint64_t stride = repeats > 1 ? stride_of(period_bytes, repeats) : 0;
      const std::uint64_t copies = stride > 0 ? period_bytes * repeats / stride : 0;
      add_stretch(task, 0, stride, copies);
      add_stretch(task, stride * copies, block.bytes - stride * copies, 1);
    }
  }

  void add_stretch(Task task, std::uint64_t begin, std::uint64_t bytes, std::uint64_t copies) {
    if (bytes * copies == 0) return;
    task.begin = begin;
    task.bytes = bytes;
    task.copies = copies;
    task.first_share = shares();
    tasks_.push_back(task);
  }

  std::uint64_t shares() const {
    return tasks_.empty() ? 0 : tasks_.back().first_share + tasks_.back().shares();
  }

  template <class Launch>
  hipError_t launch_tasks(Launch launch) {
    const auto start = [&](const auto& tasks) {
      tasks_.clear();
      is_settled_ = false;
      staging_.upload();
      return tasks.count > 0 ? launch(tasks) : hipSuccess;
    };
    const auto count = static_cast<unsigned>(tasks_.size());
    if (count > FewTasks::most) return start(StagedTasks{stage_all<Task>(tasks_), count, shares()});
    FewTasks few{{}, count, shares()};
    std::ranges::copy(tasks_, few.all);
    return start(few);
  }

  Staging staging_;
  std::map<const Image*, Staged> staged_;
  std::vector<Task> tasks_;
  std::span<DeviceMismatches> spare_results_;
  std::vector<Unsettled> unsettled_;
  unsigned* any_wrong_ = nullptr;  ///< For all of those, so that one small copy can pass them.
  bool is_settled_ = true;
  std::optional<Failure> fault_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Checking&) { return std::make_unique<GpuBackend>(); }

}  // namespace wavefuzz
