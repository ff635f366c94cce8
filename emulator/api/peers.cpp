// The calls that relate devices to one another. There is only one device, and it is not its own
// peer.
#include "api/device.hpp"

using namespace hipemu;

extern "C" {

int hipGetStreamDeviceId(hipStream_t stream) { return is_stream(stream) ? 0 : -1; }

hipError_t hipDeviceCanAccessPeer(int* can_access, int ordinal, int peer) {
  return ordinal == 0 && peer == 0 ? answer(can_access, 0) : fail_with(hipErrorInvalidDevice);
}

hipError_t hipDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return fail_with(hipErrorInvalidDevice);
}

hipError_t hipDeviceDisablePeerAccess(int /*peer*/) { return fail_with(hipErrorInvalidDevice); }

hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  if (to_device != 0 || from_device != 0) return fail_with(hipErrorInvalidDevice);
  return hipMemcpy(to, from, bytes, hipMemcpyDeviceToDevice);
}

hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                              size_t bytes, hipStream_t stream) {
  if (to_device != 0 || from_device != 0) return fail_with(hipErrorInvalidDevice);
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream);
}

}  // extern "C"
