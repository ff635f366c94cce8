// Runs the calls of a case, and checks each.
#pragma once

#include <memory>

#include "fuzz/repro/harness/buffer.hpp"

namespace repro {

/// What the launch code and the tuner below are given.
struct Call {
  struct Given {
    void* data;
    Numbers shape, strides;
  };

  const Step& step;
  std::shared_ptr<void>& instance;
  std::map<std::string, Buffer*, std::less<>> bound{};
  std::map<std::string, Given> given{};
  std::optional<std::string> declined{};
  bool offered = false;

  const Numbers& list(std::string_view name) const { return step.numbers.find(name)->second; }
  std::int64_t operator[](std::string_view name) const { return list(name)[0]; }
  std::string_view word(std::string_view name, std::size_t item = 0) const {
    return step.words.find(name)->second[item];
  }
  template <class T = void>
  T* data(std::string_view name) const {
    const auto found = bound.find(name);
    if (found == bound.end()) return nullptr;
    return reinterpret_cast<T*>(found->second->data + tensor(name).offset);
  }
  double real(std::string_view name) const {
    const auto found = step.reals.find(name);
    return found != step.reals.end() ? found->second : static_cast<double>((*this)[name]);
  }
  const Tensor& tensor(std::string_view name) const {
    const auto named = [&](const Tensor& tensor) { return tensor.name == name; };
    return *std::find_if(step.tensors.begin(), step.tensors.end(), named);
  }
  std::int64_t dim(std::string_view name, std::size_t axis) const {
    return tensor(name).shape[axis];
  }
  std::int64_t stride(std::string_view name, std::size_t axis) const {
    const Tensor& t = tensor(name);
    if (!t.strides.empty()) return t.strides[axis];
    return axis + 1 == t.shape.size() ? 1 : t.shape[axis + 1] * stride(name, axis + 1);
  }
  template <class T>
  T& state() {
    if (!instance) instance = std::make_shared<T>();
    return *static_cast<T*>(instance.get());
  }
  void check(hipError_t status) {
    if (status == hipErrorNotSupported) return decline("hipErrorNotSupported");
    if (status != hipSuccess) bug(std::string("the call failed: ") + hipGetErrorName(status));
  }
  void decline(std::string why) { declined = std::move(why); }
  void on_host() {}
  void give(const std::string& name, void* data, Numbers shape, Numbers strides) {
    given[name] = {data, std::move(shape), std::move(strides)};
  }
  void offer(std::initializer_list<std::pair<std::string_view, std::int64_t>> configuration) {
    const auto holds = [&](const auto& setting) {
      return (*this)[setting.first] == setting.second;
    };
    offered = offered || std::all_of(configuration.begin(), configuration.end(), holds);
  }
};

inline Buffer* check_returned(const Tensor& tensor, Call& call) {
  const Call::Given& given = call.given[tensor.name];
  if (given.shape != tensor.shape) bug(tensor.name + " is reported with the wrong shape");
  const auto buffer = std::find_if(buffers.begin(), buffers.end(),
                                   [&](const Buffer& b) { return b.data == given.data; });
  if (tensor.bytes == 0 && buffer == buffers.end()) return nullptr;
  if (buffer == buffers.end() || buffer->bytes < tensor.bytes) {
    bug(tensor.name + " needs an allocation of " + std::to_string(tensor.bytes) + " bytes");
  }
  bool right = given.strides.size() == tensor.shape.size();
  std::int64_t stride = 1;
  for (std::size_t axis = tensor.shape.size(); axis-- > 0; stride *= tensor.shape[axis]) {
    right = right && (tensor.shape[axis] == 1 || given.strides[axis] == stride);
  }
  if (!right && stride != 0) bug(tensor.name + " is reported with the wrong strides");
  return &*buffer;
}

inline void run_step(Call& call, void (*launch)(Call&), void (*tune)(Call&)) {
  const Step& step = call.step;
  for (const Tensor& t : step.tensors) {
    if (t.returned) continue;
    call.bound[t.name] =
        &buffers.emplace_back(t.name, t.bytes, t.alignment, t.before ? &*t.before : nullptr);
  }
#ifdef HIP_EMULATOR
  const auto& [budget, focus, seed, must_finish] = step.emulation;
  static bool any_sampled = false;
  const bool reversed = run == 1 && !any_sampled;  // The order of the workgroups.
  hipemu::begin_run({{budget[0], budget[1], budget[2], budget[3]},
                     focus,
                     seed,
                     REPRO_ALL_CHECKERS,
                     reversed,
                     {REPRO_IGNORED}});
#endif
  launch(call);
  call.check(hipGetLastError());
  call.check(hipDeviceSynchronize());
#ifdef HIP_EMULATOR
  const hipemu::Outcome outcome = hipemu::end_run();
  any_sampled = any_sampled || outcome.extent == hipemu::Extent::sampled;
  if (outcome.diagnostic) bug(outcome.diagnostic->message);
  if (outcome.extent == hipemu::Extent::abandoned) {
    must_finish ? bug("a kernel does not end") : finish(2, "cannot run: too large to emulate");
  }
#endif
  if (tune != nullptr) tune(call);
  if (tune != nullptr && step.must_be_offered && !call.offered) {
    bug("the tuner does not offer this configuration, which is valid");
  }
  if (call.declined && (call.offered || !step.may_decline))
    bug("a valid call was refused: " + *call.declined);
  for (const Buffer& buffer : buffers) buffer.check_slack();
  for (const Tensor& t : step.tensors) {
    if (call.declined || (!t.after && (!t.before || t.may_change))) continue;
    const Buffer* buffer = t.returned ? check_returned(t, call) : call.bound[t.name];
    if (buffer == nullptr) continue;
#ifdef HIP_EMULATOR
    if (outcome.extent == hipemu::Extent::sampled || !t.after) {
      const auto ranges_of = t.after ? hipemu::sampled_writes : hipemu::filled_ranges;
      for (const hipemu::Range& range : ranges_of(buffer->data)) {
        buffer->compare(t, range.offset, std::min(range.offset + range.bytes, t.bytes));
      }
      continue;
    }
#endif
    buffer->compare(t, 0, t.bytes);
  }
}

[[noreturn]] inline void run_case(const std::deque<Step>& steps, void (*launch)(Call&),
                                  void (*tune)(Call&)) {
  set_up(hipSetDevice(0));
  bool any_ran = false;
  for (run = 0; run < 2; ++run) {
    std::shared_ptr<void> instance;
    for (const Step& step : steps) {
      Call call{step, instance};
      run_step(call, launch, tune);
      any_ran = any_ran || !call.declined;
    }
  }
  finish(0, any_ran ? "no bug: every check passed"
                    : "no bug: the call was declined, as it may be, so no output was compared");
}

}  // namespace repro
