#include <unistd.h>

#include "support.hpp"

namespace {

std::size_t resident_bytes() {
  std::size_t total = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_CASE("a launch beyond the limits fails with the runtime's code") {
  const Kernels kernels("control");
  const Buffer<std::uint64_t> word(1);
  const auto launch = [&](Geometry g) {
    return kernels.launch("copy_one", g, word.data(), std::uint64_t{0}, word.data());
  };
  CHECK(launch({1, 256, 65536}) == hipSuccess);
  CHECK(launch({0, 64}) == hipErrorInvalidConfiguration);
  CHECK(launch({1, {32, 33}}) == hipErrorInvalidConfiguration);
  CHECK(launch({1U << 26, 64}) == hipErrorInvalidConfiguration);
  CHECK(launch({1, 64, 65537}) == hipErrorInvalidValue);
  CHECK(launch({1, 257}) == hipErrorLaunchFailure);

  CHECK(launch({}) == hipSuccess);
  CHECK(hipPeekAtLastError() == hipErrorLaunchFailure);
  CHECK(std::string(hipGetErrorName(hipGetLastError())) == "hipErrorLaunchFailure");
  CHECK(hipGetLastError() == hipSuccess);
  CHECK(hipLaunchKernel(&word, 1, 1, nullptr, 0, nullptr) == hipErrorInvalidDeviceFunction);
}

TEST_CASE("the device is the one that the loaded code was built for") {
  const int wave_size = GENERATE(32, 64);
  const Kernels kernels("lanes", wave_size);
  hipDeviceProp_t properties;
  int attribute = 0;
  REQUIRE(hipGetDeviceProperties(&properties, 0) == hipSuccess);
  REQUIRE(hipDeviceGetAttribute(&attribute, hipDeviceAttributeWarpSize, 0) == hipSuccess);
  CHECK((properties.warpSize == wave_size && attribute == wave_size));
  CHECK(std::string(properties.gcnArchName) == (wave_size == 64 ? "gfx942" : "gfx1100"));
  CHECK(hipSetDevice(1) == hipErrorInvalidDevice);
}

TEST_CASE("misused memory calls fail") {
  char* memory = nullptr;
  std::array<char, 17> host{};
  CHECK(hipMalloc(&memory, std::size_t{1} << 40) == hipErrorOutOfMemory);
  REQUIRE(hipMalloc(&memory, 16) == hipSuccess);
  CHECK(hipMemcpy(memory, host.data(), 16, hipMemcpyHostToDevice) == hipSuccess);
  CHECK(hipMemcpy(memory, host.data(), 17, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  CHECK(hipMemset(memory + 1, 0, 16) == hipErrorInvalidValue);
  CHECK(hipMemset(host.data(), 0, 16) == hipErrorInvalidValue);
  CHECK(hipMemcpyToSymbol(host.data(), host.data(), 1) == hipErrorInvalidSymbol);
  CHECK(hipFree(memory + 1) == hipErrorInvalidValue);
  CHECK(hipFree(memory) == hipSuccess);
  CHECK(hipFree(memory) == hipErrorInvalidValue);
  CHECK(hipMemcpy(host.data(), memory, 1, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
}

TEST_CASE("memory follows the pages touched") {
  const Kernels kernels("control");
  const Buffer<std::uint64_t> out(1);
  const std::size_t before = resident_bytes();
  const std::size_t words = std::size_t{1} << 33;
  std::uint64_t* huge = nullptr;
  REQUIRE(hipMalloc(&huge, 8 * words) == hipSuccess);
  REQUIRE(hipMemset(huge + 1, 0, 8 * (words - 1)) == hipSuccess);
  out[0] = 1;
  kernels.run_clean("copy_one", {}, huge, std::uint64_t{words / 2}, out.data());
  CHECK(out[0] == 0);
  CHECK(resident_bytes() < before + (64 << 20));
  CHECK(hipFree(huge) == hipSuccess);
}

TEST_CASE("virtual memory is reachable only where it is mapped, and may be aliased") {
  const Kernels kernels("control");
  const Buffer<std::uint64_t> out(1);
  const std::size_t reserved = std::size_t{64} << 30;
  hipMemAllocationProp kind{};
  std::size_t page = 0;
  void* base = nullptr;
  hipMemGenericAllocationHandle_t handle{};
  REQUIRE(hipMemGetAllocationGranularity(&page, &kind, hipMemAllocationGranularityMinimum) ==
          hipSuccess);
  REQUIRE(hipMemAddressReserve(&base, reserved, 1 << 21, nullptr, 0) == hipSuccess);
  REQUIRE(hipMemCreate(&handle, page, &kind, 0) == hipSuccess);
  CHECK(reinterpret_cast<std::uintptr_t>(base) % (1 << 21) == 0);

  char* first = static_cast<char*>(base) + page;
  char* second = first + page;
  const auto copy = [&](const char* from, void* to) {
    return Kernels::complaint(kernels.run({}, "copy_one", {}, from, std::uint64_t{0}, to));
  };
  const auto allow = [&](char* at, hipMemAccessFlags flags) {
    const hipMemAccessDesc access{kind.location, flags};
    return hipMemSetAccess(at, page, &access, 1);
  };
  for (char* at : {first, second}) REQUIRE(hipMemMap(at, page, 0, handle, 0) == hipSuccess);
  CHECK(hipMemMap(first, page, 0, handle, 0) == hipErrorInvalidValue);
  CHECK(hipMemRelease(handle) == hipSuccess);
  CHECK_THAT(copy(first, out.data()), ContainsSubstring("out-of-bounds"));

  REQUIRE(allow(first, hipMemAccessFlagsProtReadWrite) == hipSuccess);
  REQUIRE(allow(second, hipMemAccessFlagsProtRead) == hipSuccess);
  first[0] = 42;
  CHECK(copy(second, out.data()) == "none");
  CHECK(out[0] == 42);
  CHECK_THAT(copy(first, second), ContainsSubstring("read-only"));
  REQUIRE(allow(second, hipMemAccessFlagsProtReadWrite) == hipSuccess);
  CHECK(copy(second - 4, out.data()) == "none");
  CHECK_THAT(copy(second + page - 7, out.data()), ContainsSubstring("out-of-bounds"));

  CHECK(hipMemAddressFree(base, reserved) == hipErrorInvalidValue);
  CHECK(hipMemUnmap(first, 3 * page) == hipErrorInvalidValue);
  CHECK(hipMemUnmap(first, 2 * page) == hipSuccess);
  CHECK_THAT(copy(first, out.data()), ContainsSubstring("out-of-bounds"));
  CHECK(hipMemAddressFree(base, reserved) == hipSuccess);
}

TEST_CASE("kernels reach registered host memory and a module's variables") {
  const Kernels kernels("control");
  std::array<int, 2> host{};
  hipDeviceptr_t variable = nullptr;
  std::size_t bytes = 0;
  REQUIRE(hipModuleGetGlobal(&variable, &bytes, kernels.module(), "variable") == hipSuccess);
  CHECK(bytes == 16);
  REQUIRE(hipMemsetD32(variable, 77, 1) == hipSuccess);
  REQUIRE(hipHostRegister(host.data(), sizeof host, 0) == hipSuccess);
  for (const int which : {0, 1}) kernels.run_clean("choose", {}, host.data(), which);
  CHECK(host == std::array{77, 2});
  CHECK(hipHostUnregister(host.data()) == hipSuccess);
  CHECK(kernels.run({}, "choose", {}, host.data(), 0).diagnostic);
}

TEST_CASE("streams and events") {
  hipStream_t stream = nullptr;
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  float milliseconds = -1;
  REQUIRE(hipStreamCreate(&stream) == hipSuccess);
  for (hipEvent_t* event : {&start, &stop}) REQUIRE(hipEventCreate(event) == hipSuccess);
  CHECK(hipEventRecord(start, stream) == hipSuccess);
  CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipErrorInvalidHandle);
  CHECK(hipEventRecord(stop, stream) == hipSuccess);
  CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipSuccess);
  CHECK(milliseconds >= 0);
  for (hipEvent_t event : {start, stop}) CHECK(hipEventDestroy(event) == hipSuccess);
  CHECK(hipStreamDestroy(stream) == hipSuccess);
  CHECK(hipStreamSynchronize(stream) == hipErrorContextIsDestroyed);
}

TEST_CASE("what is not the emulator's code is not loaded") {
  hipModule_t module = nullptr;
  CHECK(hipModuleLoadData(&module, "\177ELF") == hipErrorInvalidImage);
  CHECK(hipModuleLoad(&module, BUILD_DIR "/missing.co") == hipErrorFileNotFound);

  std::ifstream file(BUILD_DIR "/control64.co", std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  std::ofstream(BUILD_DIR "/truncated.co", std::ios::binary) << image.substr(0, image.size() / 2);
  CHECK(hipModuleLoad(&module, BUILD_DIR "/truncated.co") == hipErrorInvalidImage);
}

TEST_CASE("the driver's spellings of calls give the same answers") {
  const Kernels kernels("faults");
  hipFunction_t function = nullptr;
  REQUIRE(hipModuleGetFunction(&function, kernels.module(), "missing_barrier") == hipSuccess);
  int answer = 0;
  REQUIRE(hipFuncGetAttribute(&answer, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function) ==
          hipSuccess);
  CHECK(answer == 512);
  REQUIRE(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&answer, function, 64, 16384 - 512) ==
          hipSuccess);
  CHECK(answer == 4);

  const Buffer<unsigned> data(3);
  unsigned word = 0x01020304;
  REQUIRE(hipMemcpyHtoDAsync(&data[0], &word, 4, nullptr) == hipSuccess);
  REQUIRE(hipMemsetD16Async(&data[1], 0x0506, 2, nullptr) == hipSuccess);
  REQUIRE(hipMemsetD8Async(&data[1], 7, 1, nullptr) == hipSuccess);
  REQUIRE(hipMemcpyDtoDAsync(&data[2], &data[1], 4, nullptr) == hipSuccess);
  REQUIRE(hipMemcpyDtoHAsync(&word, &data[2], 4, nullptr) == hipSuccess);
  CHECK(data[0] == 0x01020304);
  CHECK(word == 0x05060507);
  void* start = nullptr;
  REQUIRE(hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, &data[2]) ==
          hipSuccess);
  CHECK(start == data.data());
}
