#include "fuzz/evaluate/device_reference.hpp"

#include "fuzz/device/hip.hpp"
#include "fuzz/device/interpose.hpp"
#include "fuzz/model/limit.hpp"
#include "fuzz/model/plan.hpp"

namespace wavefuzz {
namespace {

void run_on_device(const std::function<void(const Arguments&)>& reference,
                   const Arguments& on_host) {
  const auto& specs = on_host.declared->specs;
  const auto bytes_of = [&](std::size_t i) {
    return static_cast<std::size_t>(elements_of(specs[i])) * size_of(specs[i].dtype);
  };
  Arguments on_device = on_host;
  std::vector<std::unique_ptr<void, hipError_t (*)(void*)>> buffers;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    void*& data = on_device.tensors[i].data;
    if (real_malloc(&data, bytes_of(i) + 1) != hipSuccess) {
      (void)hipGetLastError();
      throw TooLarge(Limit::memory, "the device has no room for the reference's tensors");
    }
    buffers.emplace_back(data, real_free);
    require(hipMemcpy(data, on_host.tensors[i].data, bytes_of(i), hipMemcpyHostToDevice),
            "copying for the reference");
  }
  reference(on_device);
  if (const hipError_t status = hipDeviceSynchronize(); status != hipSuccess)
    throw input_error("operator {}: its reference failed on the device: {}", on_host.op->name,
                      hipGetErrorName(status));
  for (std::size_t i = 0; i < specs.size(); ++i) {
    require(
        hipMemcpy(on_host.tensors[i].data, buffers[i].get(), bytes_of(i), hipMemcpyDeviceToHost),
        "copying from the reference");
  }
}

}  // namespace

OperatorSpec with_reference_on_device(OperatorSpec op) {
  op.reference = std::bind_front(run_on_device, std::move(op.reference));
  op.is_thread_safe = false;
  return op;
}

}  // namespace wavefuzz
