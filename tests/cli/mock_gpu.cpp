// The emulator ends the process at a bad access, where a GPU fails every later wait. A target of
// gpus.hip asks for that by setting a variable.
#include <hip/hip_runtime_api.h>

#include <cstdlib>

extern "C" hipError_t hipDeviceSynchronize() {
  setenv("MOCK_WAITED", "1", 1);
  return std::getenv("MOCK_FAULTED") != nullptr ? hipErrorIllegalAddress : hipSuccess;
}
