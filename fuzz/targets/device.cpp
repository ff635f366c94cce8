#include "fuzz/targets/device.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

std::vector<std::string> split(const std::string& list) {
  std::vector<std::string> entries;
  std::istringstream text(list);
  for (std::string entry; std::getline(text, entry, ',');) entries.push_back(entry);
  return entries;
}

/// An empty list, or -1, is how users and schedulers hide every GPU on purpose.
bool is_hidden(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && (*value == 0 || std::string_view(value) == "-1");
}

void check_access(Platform platform) {
  const char* file = platform == Platform::amd ? "/dev/kfd" : "/dev/nvidiactl";
  if (access(file, R_OK | W_OK) == 0) return;
  if (errno == ENOENT && platform == Platform::amd) {
    throw machine_error(
        "/dev/kfd is missing; a container needs --device /dev/kfd --device /dev/dri");
  }
  if (errno != ENOENT) {
    throw machine_error("{} may not be opened; join its group, often `render` or `video`", file);
  }
}

}  // namespace

std::optional<Platform> gpu_present() {
  std::error_code error;
  const bool amd =
      fs::exists("/dev/kfd", error) || fs::exists("/sys/class/kfd/kfd/topology/nodes/1", error);
  const bool nvidia = fs::exists("/dev/nvidiactl", error) || fs::exists("/dev/dxg", error) ||
                      fs::exists("/proc/driver/nvidia/version", error);
  if (amd && !is_hidden("ROCR_VISIBLE_DEVICES") && !is_hidden("HIP_VISIBLE_DEVICES") &&
      (!nvidia || why_unsupported(Platform::amd).empty())) {
    return Platform::amd;
  }
  if (nvidia && !is_hidden("CUDA_VISIBLE_DEVICES")) return Platform::nvidia;
  return std::nullopt;
}

Platform choose_platform(const std::string& choice, bool for_building) {
  if (!std::regex_match(choice, std::regex(R"(auto|emulator|gpu(:\d{1,4}(,\d{1,4})*)?)"))) {
    throw input_error("--device {}: give auto, emulator, gpu or a list such as gpu:0,1", choice);
  }
  std::optional<Platform> platform = choice == "emulator" ? Platform::emulator : gpu_present();
  if (!platform && choice == "auto") platform = Platform::emulator;
  for (const Platform built : {Platform::amd, Platform::nvidia}) {
    if (!platform && for_building && why_unsupported(built).empty()) platform = built;
  }
  if (!platform) throw machine_error("this machine shows no GPU; --device emulator needs none");
  if (const std::string why = why_unsupported(*platform); !why.empty()) {
    throw machine_error("this wavefuzz cannot use the {} device: {}{}", name_of(*platform), why,
                        *platform == Platform::emulator ? "" : "; --device emulator needs no GPU");
  }
  return *platform;
}

Device open_device(const std::string& choice) {
  Device device{choose_platform(choice)};
  if (device.platform == Platform::emulator) {
    device.description = fmt::format("emulator ({} code on the CPU)", emulated_chip());
    return device;
  }
  build(device.platform, {});
  try {
    check_access(device.platform);
    device.facts = ask({device.platform}, {}, DescribeDevice{});
  } catch (const Error& error) {
    throw machine_error(
        "an {} GPU is present but unusable: {}\nTo run without it, pass --device emulator.",
        device.platform == Platform::amd ? "AMD" : "NVIDIA", error.what());
  }
  const std::vector<GpuFacts>& gpus = device.facts.devices;
  const int count = static_cast<int>(gpus.size());
  for (const std::string& entry : split(choice.starts_with("gpu:") ? choice.substr(4) : "")) {
    const int gpu = std::stoi(entry);
    if (gpu >= count) throw machine_error("--device {}: only {} GPUs are visible", choice, count);
    if (std::ranges::count(device.gpus, gpu) == 0) device.gpus.push_back(gpu);
  }
  for (int gpu = 0; !choice.starts_with("gpu:") && gpu < count; ++gpu) device.gpus.push_back(gpu);
  const GpuFacts& first = gpus[device.gpus.front()];
  device.description =
      fmt::format("gpu:{} ({}, {})", fmt::join(device.gpus, ","), first.name, first.architecture);
  return device;
}

std::string model_of(const std::string& description) {
  return description.substr(description.find(' ') + 1);
}

std::vector<Runner> Device::runners(Runner settings, int emulators) const {
  settings.platform = platform;
  std::vector<Runner> all(platform == Platform::emulator ? emulators : gpus.size(), settings);
  for (std::size_t i = 0; i < gpus.size(); ++i) all[i].gpu = gpus[i];
  return all;
}

Environment visible_devices(Platform platform, int gpu, const Lookup& variable) {
  const auto value = [&](const char* name) {
    return std::string(variable(name) != nullptr ? variable(name) : "");
  };
  Environment changes;
  std::string list = value("CUDA_VISIBLE_DEVICES");
  if (platform == Platform::amd) {
    // ROCr filters first, and HIP indexes what is left. Slurm may give both layers the same list,
    // which applied twice names the wrong GPUs or none.
    list.clear();
    for (const char* name : {"GPU_DEVICE_ORDINAL", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) {
      if (value(name).empty()) continue;
      const bool repeats = value(name) == value("ROCR_VISIBLE_DEVICES");
      if (repeats || gpu >= 0) changes[name] = std::nullopt;
      // Slurm sets that one for OpenCL, and HIP ignores it.
      if (!repeats && std::string_view(name) != "GPU_DEVICE_ORDINAL") list = value(name);
    }
  }
  if (platform != Platform::emulator && gpu >= 0) {
    changes[platform == Platform::amd ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES"] =
        list.empty() ? std::to_string(gpu) : split(list).at(gpu);
  }
  return changes;
}

}  // namespace wavefuzz
