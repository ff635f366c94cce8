// Choosing what to run on, without calling HIP.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fuzz/base/process.hpp"
#include "fuzz/oracles/checking.hpp"
#include "fuzz/protocol/descriptions.hpp"
#include "fuzz/targets/home.hpp"

namespace wavefuzz {

/// Where one worker runs, and how it checks.
struct Runner {
  Platform platform = Platform::emulator;
  int gpu = -1;  ///< Among the visible ones. With -1 the worker sees them all.
  Checking checking{};
  double hang_seconds = 30, compile_seconds = 600;
  /// A file of device code that the emulator runs in place of the target's, or a change to Triton
  /// source.
  std::string mutant{};
  fs::path scratch{};  ///< For its temporary folders, if not the system's place.
};

struct Device {
  Platform platform = Platform::emulator;
  std::vector<int> gpus{};
  std::string description{};
  DeviceFacts facts{};  ///< What the runtime says of itself and its GPUs.

  /// One for each GPU, or `emulators` of them.
  std::vector<Runner> runners(Runner settings, int emulators) const;
};

/// A device's description without the numbers of its GPUs, which differ from job to job.
std::string model_of(const std::string& description);

/// The kind of GPU that this machine has, usable or not.
std::optional<Platform> gpu_present();

/// For `auto`, `emulator`, `gpu` or `gpu:0,1`. `for_building` accepts a machine with no GPU.
Platform choose_platform(const std::string& choice, bool for_building = false);
Device open_device(const std::string& choice);

using Environment = decltype(Command::environment);
using Lookup = std::function<const char*(const char*)>;

/// Narrows the inherited lists of visible GPUs to one of their entries. It never widens them.
Environment visible_devices(Platform platform, int gpu, const Lookup& variable = std::getenv);

}  // namespace wavefuzz
