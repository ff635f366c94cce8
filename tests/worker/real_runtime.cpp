// The worker's wrappers over AMD's own libamdhip64. With no GPU every call fails in the runtime,
// which shows that it was passed on.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <regex>

#include "fuzz/worker/graphs.hpp"
#include "fuzz/worker/interpose.hpp"
#include "tests/catch.hpp"

namespace wavefuzz::testing {
namespace {

class Recorder final : public Watcher {
 public:
  Recorder() { watch_runtime(); }

  bool on_launch(const Launch& launch) override {
    launches.push_back(launch);
    return geometry_error(launch).empty();
  }
  void on_launch_failed(const Launch& launch) override { launches.back().status = launch.status; }
  void on_error_read() override { ++errors_read; }
  void on_transfer() override { ++transfers; }
  void* on_malloc(std::size_t bytes) override {
    held = bytes;
    return &held;
  }
  bool on_free(void* data) override { return gave_out(data) && std::exchange(held, 0) != 0; }
  bool gave_out(const void* data) override { return data == &held; }

  std::vector<Launch> launches;
  int errors_read = 0, transfers = 0;
  std::size_t held = 0;

 private:
  Watching watching_{this};
};

/// As Triton does it: in the library itself, where no other definition could come first.
void* look_up(const std::string& name) {
  return dlsym(dlopen(RUNTIME, RTLD_LAZY | RTLD_NOLOAD), name.c_str());
}

template <class... Arguments>
hipError_t call(const std::string& name, Arguments... arguments) {
  return reinterpret_cast<hipError_t (*)(Arguments...)>(look_up(name))(arguments...);
}

std::vector<std::string> exported(const std::string& pattern) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, int (*)(FILE*)> nm(popen(NM " -DP --defined-only '" RUNTIME "'", "r"),
                                                 pclose);
  const std::regex wanted(pattern);
  std::vector<std::string> names;
  for (std::array<char, 4096> line; std::fgets(line.data(), line.size(), nm.get()) != nullptr;) {
    const std::string name(line.data(), std::strcspn(line.data(), "@ "));
    if (std::regex_match(name, wanted)) names.push_back(name);
  }
  return names;
}

/// Launches (2, 3, 4) blocks of (5, 6, 7) threads. A function that is not known here is a failure,
/// so a new release of HIP cannot add one unnoticed.
hipError_t launch_by(const std::string& name) {
  const dim3 grid(2, 3, 4), block(5, 6, 7);
  void* const none = nullptr;
  const std::size_t no_bytes = 0;
  const auto is = [&](const char* pattern) { return std::regex_match(name, std::regex(pattern)); };
  struct {
    dim3 grid, block;
    std::array<void*, 4> rest;
  } const config{grid, block, {}};
  struct {
    void* function;
    dim3 grid, block;
    std::array<void*, 3> rest;
  } const of_device{nullptr, grid, block, {}};
  hipLaunchParams params{};
  params.gridDim = grid;
  params.blockDim = block;

  if (is("hipLaunch(Cooperative)?Kernel(_spt)?|hipExtLaunchKernel"))
    return call(name, none, grid, block, none, no_bytes, none, none, none, 0);
  if (is("hipModuleLaunch(Cooperative)?Kernel"))
    return call(name, none, 2, 3, 4, 5, 6, 7, 0, none, none, none);
  if (is(".*hip(Ext|Hcc)ModuleLaunchKernel.*"))
    return call(name, none, 9, 18, 28, 5, 6, 7, no_bytes, none, none, none, none, none, 0);
  if (is("hipLaunchKernelExC|hipDrvLaunchKernelEx")) return call(name, &config, none, none, none);
  if (is("hipModuleLaunchCooperativeKernelMultiDevice")) return call(name, &of_device, 1, 0);
  if (is("hip.*MultiDevice")) return call(name, &params, 1, 0);
  if (is("hipLaunchByPtr")) {
    (void)call("hipConfigureCall", grid, block, no_bytes, none);
    return call(name, none);
  }
  REQUIRE(is("hipGraphLaunch(_spt)?"));
  remember_graph(none, {{nullptr, {nullptr, grid, block}}});
  return call(name, none, none);
}

}  // namespace

TEST_CASE("each function of the library that launches a kernel is seen") {
  const std::vector<std::string> names = exported("(_Z24)?hip(?!.*HostFunc).*Launch.*");
  CHECK(names.size() >= 10);
  for (const std::string& name : names) {
    INFO(name);
    Recorder recorder;
    const hipError_t status = launch_by(name);
    REQUIRE(recorder.launches.size() == 1);
    const Launch& launch = recorder.launches.front();
    CHECK(std::array{launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
                     launch.block.z} == std::array{2U, 3U, 4U, 5U, 6U, 7U});
    CHECK(status != hipSuccess);
    CHECK(status != hipErrorInvalidConfiguration);
    CHECK(launch.status == status);
  }
}

TEST_CASE("a call that was bound when the program started is seen, and can be refused") {
  Recorder recorder;
  CHECK(hipModuleLaunchKernel(nullptr, 1 << 24, 1, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr) ==
        hipErrorInvalidConfiguration);
  CHECK(hipLaunchKernel(nullptr, dim3(1, 65536), dim3(1), nullptr, 0, nullptr) !=
        hipErrorInvalidConfiguration);
  CHECK(recorder.launches.size() == 2);
  CHECK(hipGetLastError() != hipSuccess);
  CHECK(recorder.errors_read == 1);
}

TEST_CASE("device memory comes from the watcher, and goes back to it") {
  void* const none = nullptr;
  const auto names = exported("hip(Malloc(Async|FromPoolAsync)?|ExtMallocWithFlags)");
  CHECK(names.size() == 4);
  for (const std::string& name : names) {
    INFO(name);
    Recorder recorder;
    void* data = nullptr;
    CHECK(call(name, &data, std::size_t{100}, none, none) == hipSuccess);
    CHECK(recorder.held == 100);
    name == "hipMalloc" ? (void)call("hipFree", data) : (void)call("hipFreeAsync", data, none);
    CHECK(recorder.held == 0);
  }
  void* data = nullptr;
  CHECK(hipMalloc(&data, 100) != hipSuccess);
}

TEST_CASE("only a copy within the device counts as its work") {
  Recorder recorder;
  int from = 0, to = 0;
  (void)hipMemcpy(&to, &from, sizeof to, hipMemcpyHostToDevice);
  CHECK(recorder.transfers == 0);
  (void)hipMemcpyAsync(&to, &from, sizeof to, hipMemcpyDeviceToDevice, nullptr);
  (void)hipMemset(&to, 0, sizeof to);
  CHECK(recorder.transfers == 2);
}

}  // namespace wavefuzz::testing
