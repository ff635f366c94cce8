#include "api/device.hpp"

namespace {

struct Description {
  hipError_t error;
  const char* name;
  const char* text;
};

#define HIPEMU_ERROR(error, text) \
  Description { error, #error, text }

/// Those that the emulator returns, and those that programs commonly test for.
constexpr std::array kDescriptions{
    HIPEMU_ERROR(hipErrorUnknown, "unknown error"),
    HIPEMU_ERROR(hipSuccess, "no error"),
    HIPEMU_ERROR(hipErrorInvalidValue, "invalid argument"),
    HIPEMU_ERROR(hipErrorOutOfMemory, "out of memory"),
    HIPEMU_ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    HIPEMU_ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    HIPEMU_ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    HIPEMU_ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    HIPEMU_ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    HIPEMU_ERROR(hipErrorMissingConfiguration, "__global__ function call is not configured"),
    HIPEMU_ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    HIPEMU_ERROR(hipErrorNoDevice, "no ROCm-capable device is detected"),
    HIPEMU_ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    HIPEMU_ERROR(hipErrorInvalidImage, "device kernel image is invalid"),
    HIPEMU_ERROR(hipErrorFileNotFound, "file not found"),
    HIPEMU_ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    HIPEMU_ERROR(hipErrorNotFound, "named symbol not found"),
    HIPEMU_ERROR(hipErrorNotReady, "device not ready"),
    HIPEMU_ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    HIPEMU_ERROR(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    HIPEMU_ERROR(hipErrorContextIsDestroyed, "context is destroyed"),
    HIPEMU_ERROR(hipErrorHostMemoryAlreadyRegistered, "the memory range is already mapped"),
    HIPEMU_ERROR(hipErrorHostMemoryNotRegistered, "the pointer is not to registered memory"),
    HIPEMU_ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    HIPEMU_ERROR(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    HIPEMU_ERROR(hipErrorNotSupported, "operation not supported"),
};

const Description& description_of(hipError_t error) {
  const auto* found = std::ranges::find(kDescriptions, error, &Description::error);
  return found == kDescriptions.end() ? kDescriptions[0] : *found;
}

}  // namespace

extern "C" {

hipError_t hipGetLastError() { return std::exchange(hipemu::last_error(), hipSuccess); }
hipError_t hipPeekAtLastError() { return hipemu::last_error(); }
const char* hipGetErrorName(hipError_t error) { return description_of(error).name; }
const char* hipGetErrorString(hipError_t error) { return description_of(error).text; }

}  // extern "C"
