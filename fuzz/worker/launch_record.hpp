// What is known of one launch, and whether a runtime would take it.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wavefuzz {

struct Launch {
  const void* kernel;  ///< The runtime's handle, which only tells kernels apart.
  dim3 grid, block;
  std::string_view symbol{};  ///< From `kept_symbol`. Empty if the runtime has no name for it.
  hipError_t status = hipSuccess;
};

/// A copy that lasts as long as the process, since a kernel may be unloaded before it is reported.
std::string_view kept_symbol(const char* symbol);

enum class Vendor : std::uint8_t { amd, nvidia };

/// Whose limits this worker's device has. The emulator has AMD's.
#ifdef __HIP_PLATFORM_NVIDIA__
inline constexpr Vendor own_vendor = Vendor::nvidia;
#else
inline constexpr Vendor own_vendor = Vendor::amd;
#endif

/// Why the vendor's runtime must refuse a launch, or nothing. The runtime is not left to say so,
/// because some releases let the product of grid and block wrap.
std::string geometry_error(const Launch& launch, Vendor vendor = own_vendor);

/// Why only the other vendor's runtime would refuse a launch, or nothing.
std::string portability_warning(const Launch& launch);

/// For a finding: each kernel of a call with its geometry, and what the runtimes make of it.
std::vector<std::string> launch_notes(std::span<const Launch> launches);

}  // namespace wavefuzz
