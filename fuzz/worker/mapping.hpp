// Device memory with nothing on either side of it. Reproducers include this too.
#pragma once

#include <hip/hip_runtime_api.h>

#include <chrono>
#include <cstddef>
#include <cstring>
#include <thread>

namespace wavefuzz {

class Mapping {
 public:
  /// Wide enough for a 32-bit index of 8-byte elements to wrap either way.
  static constexpr std::size_t guard = std::size_t{32} << 30;

  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (mapped_) (void)hipMemUnmap(begin(), bytes_);
    if (created_) (void)hipMemRelease(handle_);
    if (reserved_ != nullptr) (void)hipMemAddressFree(reserved_, bytes_ + 2 * guard);
  }

  /// Each mapping has a reservation of its own: some ROCm releases mishandle several in one.
  hipError_t map(std::size_t bytes) {
    hipMemAllocationProp kind{};
    kind.type = hipMemAllocationTypePinned;
    kind.location.type = hipMemLocationTypeDevice;
    hipMemAccessDesc access{};
    access.location = kind.location;
    access.flags = hipMemAccessFlagsProtReadWrite;

    std::size_t page = 0;
    hipError_t status =
        hipMemGetAllocationGranularity(&page, &kind, hipMemAllocationGranularityMinimum);
    if (status != hipSuccess) return status;
    bytes_ = (bytes + (bytes == 0) + page - 1) / page * page;
    status = hipMemAddressReserve(&reserved_, bytes_ + 2 * guard, page, nullptr, 0);
    if (status == hipSuccess) status = hipMemCreate(&handle_, bytes_, &kind, 0);
    created_ = status == hipSuccess;
    if (created_) status = hipMemMap(begin(), bytes_, 0, handle_, 0);
    mapped_ = status == hipSuccess;
    if (mapped_) status = hipMemSetAccess(begin(), bytes_, &access, 1);
    if (status == hipSuccess) wait_until_visible();
    return status;
  }

  unsigned char* begin() const { return static_cast<unsigned char*>(reserved_) + guard; }
  std::size_t size() const { return bytes_; }

 private:
  /// On RDNA 4 a kernel can miss a new mapping for about 2 ms, and lose its stores without an
  /// error. Waiting for the device does not help, and one store that arrives does not prove the
  /// next will.
  static void wait_until_visible() {
#ifndef __HIP_PLATFORM_NVIDIA__
    static const bool lags = [] {
      hipDeviceProp_t device{};
      return hipGetDeviceProperties(&device, 0) == hipSuccess &&
             std::strncmp(device.gcnArchName, "gfx120", 6) == 0;
    }();
    if (lags) std::this_thread::sleep_for(std::chrono::milliseconds(5));
#endif
  }

  void* reserved_ = nullptr;
  std::size_t bytes_ = 0;
  hipMemGenericAllocationHandle_t handle_{};
  bool created_ = false, mapped_ = false;
};

/// How far into `room` bytes a buffer starts. It touches the end in the first run of a case and the
/// start in the second, so that an overrun on either side faults in one of them.
inline std::size_t place(std::size_t room, std::size_t bytes, std::size_t alignment, int run) {
  if (run == 0) return (room - bytes) / alignment * alignment;
  return 0;
}

}  // namespace wavefuzz
