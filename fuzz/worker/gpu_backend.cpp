#include <algorithm>
#include <cstring>
#include <map>

#include "fuzz/worker/backend.hpp"
#include "fuzz/worker/staging.hpp"
#include "fuzz/worker/tasks.hpp"

namespace wavefuzz {
namespace {

Block flat_block(std::uint64_t bytes) { return {0, bytes, 0, 1, {{bytes, 1, 0}}}; }

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(bool default_stream_only) : default_stream_only_(default_stream_only) {}

  bool is_emulator() const override { return false; }

  void begin_case() override {
    staging_.clear();
    staged_.clear();
    tasks_.clear();
  }

  void begin_call(const Plan&, Effort) override {}

  void attach(const std::string&, const Contents& contents) override {
    add_tasks(contents, {}, {}, nullptr);
  }

  void flush() override {
    if (tasks_.empty()) return;
    launch(launch_fill);
    if (!default_stream_only_) require(hipDeviceSynchronize(), "filling tensors");
  }

  Ending end_call(std::span<Check> checks) override {
    tasks_.clear();  // A call that ran out of room leaves fills, which must not run as comparisons.
    try {
      if (!default_stream_only_) require(hipDeviceSynchronize(), "waiting for the target");
      compare(checks);
      return {};
    } catch (const Error&) {
      // A fault is sticky, and surfaces in whichever call comes next.
      const hipError_t status = hipDeviceSynchronize();
      if (status == hipSuccess) throw;
      return {.failure =
                  Failure{"fault", fmt::format("a kernel faulted: {}", hipGetErrorName(status))}};
    }
  }

  void detach(unsigned char*) override {}

 private:
  struct Staged {
    const unsigned char *folded, *specified;
  };

  void compare(std::span<Check> checks) {
    const Staging::Place tallies = staging_.reserve(checks.size() * sizeof(Tally));
    std::uninitialized_default_construct_n(reinterpret_cast<Tally*>(tallies.host), checks.size());
    for (std::size_t i = 0; i < checks.size(); ++i) {
      add_tasks(checks[i].expected, checks[i].contract, checks[i].picture,
                reinterpret_cast<Tally*>(tallies.device) + i);
    }
    if (tasks_.empty()) return require(hipDeviceSynchronize(), "waiting for the target");
    launch(launch_compare);
    require(hipMemcpy(tallies.host, tallies.device, checks.size() * sizeof(Tally),
                      hipMemcpyDeviceToHost),
            "comparing tensors");
    for (std::size_t i = 0; i < checks.size(); ++i) {
      Check& check = checks[i];
      const int width = check.contract.format.bytes;
      check.tally = reinterpret_cast<Tally*>(tallies.host)[i];
      check.compared = check.expected.bytes / width;
      if (check.tally.count == 0) continue;
      require(hipMemcpy(&check.first_actual, check.expected.data + check.tally.first * width, width,
                        hipMemcpyDeviceToHost),
              "reading a wrong element");
    }
  }

  const unsigned char* stage(const Bytes& bytes) {
    if (bytes.empty()) return nullptr;
    const Staging::Place place = staging_.reserve(bytes.size());
    std::memcpy(place.host, bytes.data(), bytes.size());
    return place.device;
  }

  /// Once for each case: both of its runs, and the check of an input, read the same copy.
  Staged stage(const Image& image) {
    if (const auto found = staged_.find(&image); found != staged_.end()) return found->second;
    if (!image.formula) return staged_[&image] = {stage(image.folded), stage(image.specified)};
    const Staging::Place place = staging_.reserve(image.size);
    image.read(0, image.size, place.host);
    return staged_[&image] = {place.device, nullptr};
  }

  void add_tasks(const Contents& contents, Contract contract, Picture picture, Tally* tally) {
    if (contents.bytes == 0) return;
    const Image* image = contents.image;
    const Staged source = image != nullptr ? stage(*image) : Staged{};
    const Block flat = flat_block(contents.bytes);
    for (const Block& block :
         image != nullptr && !image->formula ? std::span(image->blocks) : std::span(&flat, 1)) {
      const std::uint64_t chunk =
          tasks_.empty() ? 0 : tasks_.back().first_chunk + tasks_.back().chunks();
      tasks_.push_back({chunk, contents.data, block, source.folded, source.specified,
                        contents.constant, contract, picture, tally});
    }
  }

  void launch(decltype(launch_fill) kernel) {
    const Staging::Place place = staging_.reserve(tasks_.size() * sizeof(Task));
    std::memcpy(place.host, tasks_.data(), tasks_.size() * sizeof(Task));
    staging_.upload();
    require(kernel(reinterpret_cast<const Task*>(place.device), tasks_.size(),
                   tasks_.back().first_chunk + tasks_.back().chunks()),
            "launching the worker's own kernel");
    tasks_.clear();
  }

  bool default_stream_only_;
  Staging staging_;
  std::map<const Image*, Staged> staged_;
  std::vector<Task> tasks_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Checking& checking) {
  return std::make_unique<GpuBackend>(checking.default_stream_only);
}

}  // namespace wavefuzz
