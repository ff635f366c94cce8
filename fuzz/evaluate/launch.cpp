// The part of the evaluator that calls a target, and watches what it launches and allocates.
#include "fuzz/device/hip.hpp"
#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

std::optional<Failure> Evaluator::launch(Call& call) {
  geometry_error_.clear();
  unread_error_ = hipSuccess;
  refusal_.reset();
  std::optional<Failure> failure;
  try {
    const Watching watching(this);
    launcher_->launch(call);
    if (after_launch) after_launch(call);
  } catch (const Error&) {
    throw;
  } catch (const TooLarge&) {
    (void)hipGetLastError();
    throw;
  } catch (const Rejected& rejected) {
    failure = rejected.failure;
  } catch (const std::exception& error) {
    failure = {FailureKind::exception, fmt::format("the target threw: {}", error.what())};
  }
  call.check(hipGetLastError());
  call.check(unread_error_);
  if (!geometry_error_.empty()) return Failure{FailureKind::launch_geometry, geometry_error_};
  if (failure || call.error == 0) return failure;
  // HIP and CUDA number these alike: no such function, a bad image, and none for this chip.
  if (call.error == 98 || call.error == 200 || call.error == 209) {
    throw machine_error("the kernels were not built for this device ({}); build them again here",
                        hipGetErrorName(static_cast<hipError_t>(call.error)));
  }
  return Failure{FailureKind::launch_error,
                 fmt::format("the launcher returned {}",
                             hipGetErrorName(static_cast<hipError_t>(call.error)))};
}

/// Until a launch has been seen, nothing shows which streams the target uses.
bool Evaluator::keeps_to_default_stream() const {
  return has_seen_launch_ && !launcher_->uses_framework() && !has_other_streams();
}

bool Evaluator::on_launch(const Launch& launch) {
  trace_.launches.push_back(launch);
  has_seen_launch_ = true;
  journal_->kernels.add(launch.symbol);
  if (journal_->kernels.warning().empty())
    journal_->kernels.set_warning(portability_warning(launch));
  if (geometry_error_.empty()) geometry_error_ = geometry_error(launch);
  return geometry_error_.empty();
}

void Evaluator::on_launch_failed(const Launch& launch) {
  // Another thread may have launched something since.
  const auto found = std::find_if(trace_.launches.rbegin(), trace_.launches.rend(),
                                  [&](const Launch& seen) { return seen.kernel == launch.kernel; });
  if (found != trace_.launches.rend()) found->status = launch.status;
  // CUDA keeps its last error until it is read, and its driver's calls do not set it.
  if (own_vendor == Vendor::amd) unread_error_ = launch.status;
}

void* Evaluator::on_malloc(std::size_t bytes) {
  try {
    const Memory::Allocation& allocation =
        memory_.allocate_for_target(bytes, launcher_->allocating_line());
    backend_->flush();
    // PyTorch ties an allocation to a stream, so its other libraries need not be in sight.
    if (launcher_->uses_framework() ? has_other_streams() : !keeps_to_default_stream())
      backend_->wait();
    return allocation.buffer.data;
  } catch (const TooLarge& error) {
    refusal_ = {bytes, error.what()};
    work_at_refusal_ = trace_.device_work();
  } catch (const Error&) {
    // An earlier kernel of this call has faulted, which the wait after the call reports.
    return nullptr;
  }
  return nullptr;
}

bool Evaluator::gave_out(const void* data) { return memory_.find_targets(data, true) != nullptr; }

bool Evaluator::on_free(void* data) {
  Memory::Allocation* allocation = memory_.find_targets(data);
  if (allocation == nullptr) return false;
  allocation->retired = true;
  return true;
}

}  // namespace wavefuzz
