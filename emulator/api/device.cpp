#include "api/device.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace hipemu {
namespace {

constexpr std::size_t kMostNotes = 8;

[[noreturn]] void stop(const std::string& message, int status) {
  std::fflush(nullptr);
  std::fprintf(stderr, "hipemu: %s\n", message.c_str());
  std::_Exit(status);
}

bool is_switched(const char* variable, std::string_view usual, std::string_view other) {
  const char* value = std::getenv(variable);
  if (!value || value == usual) return false;
  if (value != other) stop(fmt::format("{} must be {} or {}", variable, usual, other), 2);
  return true;
}

Settings settings_from_environment() {
  Settings settings;
  settings.all_checkers = !is_switched("HIPEMU_CHECKS", "all", "bounds");
  if (!std::getenv("HIPEMU_CHECKS")) settings.ignored.assign(kHarmless.begin(), kHarmless.end());
  settings.reversed = is_switched("HIPEMU_ORDER", "ascending", "reversed");
  if (const char* seed = std::getenv("HIPEMU_SEED")) {
    char* end = nullptr;
    settings.seed = std::strtoull(seed, &end, 10);
    if (end == seed || *end != 0) stop("HIPEMU_SEED must be a number", 2);
  }
  return settings;
}

const Chip* chip_from_environment() {
  const char* name = std::getenv("HIPEMU_CHIP");
  const Chip* chip = name ? find_chip(name) : kChips.data();
  if (!chip) stop(fmt::format("HIPEMU_CHIP: there is no chip {}", name), 2);
  return chip;
}

/// The mutant of a program that HIPEMU_MUTANT names takes its place.
void swap_for_mutant(Program& program) try {
  const char* path = std::getenv("HIPEMU_MUTANT");
  if (!path || !*path) return;
  for (Program& mutant : read_images(path)) {
    if (mutant.origin == program.origin) program = std::move(mutant);
  }
} catch (const std::runtime_error& error) {
  stop(std::string("HIPEMU_MUTANT: ") + error.what(), 2);
}

hipError_t check_geometry(const Entry& entry, const Extents& grid, const Extents& block,
                          u64 dynamic_shared_bytes) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    const u64 threads = u64{grid[axis]} * block[axis];
    if (threads == 0 || threads >> 32 != 0 || block[axis] > kMaxGroupSize) {
      return hipErrorInvalidConfiguration;
    }
  }
  const u32 group_size = block[0] * block[1] * block[2];
  const auto groups = static_cast<unsigned __int128>(grid[0]) * grid[1] * grid[2];
  if (group_size > kMaxGroupSize || groups >> 64 != 0) return hipErrorInvalidConfiguration;
  const u32 shared_bytes = entry.module->program.chip().shared_bytes;
  if (dynamic_shared_bytes > shared_bytes ||
      entry.module->static_shared_bytes(*entry.kernel) + dynamic_shared_bytes > shared_bytes) {
    return hipErrorInvalidValue;
  }
  return group_size > entry.kernel->max_threads ? hipErrorLaunchFailure : hipSuccess;
}

void run_within(Outcome& outcome, Launch& launch) {
  try {
    outcome.extent = launch.run();
  } catch (Diagnostic& diagnostic) {
    outcome.diagnostic = std::move(diagnostic);
  } catch (const OverBudget&) {
    outcome.extent = Extent::abandoned;
  }
  outcome.steps += launch.time / kStepTime;
  outcome.workgroup_steps = std::max(outcome.workgroup_steps, launch.workgroup_time / kStepTime);
  outcome.unsampled_steps = std::max(outcome.unsampled_steps, launch.unsampled_time / kStepTime);
  for (auto& [site, note] : launch.notes) {
    if (outcome.notes.size() < kMostNotes && std::ranges::count(outcome.notes, note) == 0) {
      outcome.notes.push_back(std::move(note));
    }
  }
}

}  // namespace

Device::Device() : loaded_chip(chip_from_environment()), settings(settings_from_environment()) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports(HIPEMU_CPU)) {
    stop("this CPU is older than " HIPEMU_CPU "; build here, or set HIPEMU_CPU in CMake", 3);
  }
}

Device& device() {
  static Device& instance = *new Device;
  return instance;
}

hipError_t& last_error() {
  thread_local hipError_t error = hipSuccess;
  return error;
}

Module* Device::load(const void* image, std::size_t available) {
  auto program = read_image(image, available);
  if (!program) return nullptr;
  swap_for_mutant(*program);
  if (!program->kernels.empty()) loaded_chip = &program->chip();
  return &modules.emplace_back(std::move(*program), memory);
}

void Device::unload(Module* module) {
  std::erase_if(kernels, [&](const auto& item) { return item.second.module == module; });
  std::erase_if(variables, [&](const auto& item) { return item.second.first == module; });
  modules.remove_if([&](const Module& loaded) { return &loaded == module; });
}

u32 Device::occupancy(const Entry& entry, u32 group_size, u64 dynamic_shared_bytes) const {
  const u64 shared = entry.module->static_shared_bytes(*entry.kernel) + dynamic_shared_bytes;
  const Chip& chip = entry.module->program.chip();
  const u32 lanes = chip.wave_size;
  const u32 threads = (group_size + lanes - 1) / lanes * lanes;
  return std::min<u64>(kMaxUnitThreads / threads, chip.shared_bytes / std::max<u64>(shared, 1));
}

bool Device::may_continue() {
  if (!run) return true;
  if (run->extent == Extent::sampled) run->extent = Extent::abandoned;
  return run->extent == Extent::whole && !run->diagnostic;
}

hipError_t Device::launch(const Entry& entry, dim3 grid, dim3 block, void* const* arguments,
                          u64 dynamic_shared_bytes, bool cooperative) {
  Launch launch{*entry.module,
                *entry.kernel,
                memory,
                settings,
                {grid.x, grid.y, grid.z},
                {block.x, block.y, block.z},
                static_cast<u32>(dynamic_shared_bytes),
                0};
  const hipError_t error = check_geometry(entry, launch.grid, launch.block, dynamic_shared_bytes);
  if (error != hipSuccess) return error;
  if (!arguments && !entry.kernel->parameters.empty()) return hipErrorInvalidValue;
  launch.resident_limit =
      launch.chip().compute_units * occupancy(entry, launch.group_size(), dynamic_shared_bytes);
  if (cooperative && launch.group_count() > launch.resident_limit) {
    return hipErrorCooperativeLaunchTooLarge;
  }
  if (!may_continue()) return hipSuccess;

  written.clear();
  if (settings.budget.whole != 0 && !entry.kernel->communicates && !settings.reversed)
    launch.written = &written;
  launch.bind(arguments);
  if (settings.all_checkers) {
    add_all_checkers(launch);
  } else {
    Definedness::miss_a_launch();
  }
  std::optional<Work> work;
  if (settings.all_checkers && order.has_several()) {
    work = {"kernel " + demangle(entry.kernel->name), entry.kernel->communicates};
    launch.checkers.add(make_stream_race_checker(*launch.uses, *work,
                                                 order.unordered_with(stream.value_or(nullptr))));
  }
  Outcome alone;
  run_within(run ? *run : alone, launch);
  for (const std::string& note : alone.notes) {
    if (is_harmless(note) && noted.insert(note.substr(0, note.find(": "))).second)
      std::fprintf(stderr, "hipemu: note: %s\n", note.c_str());
  }
  if (const auto& found = alone.diagnostic)
    stop(found->message, found->kind == kUnsupported ? 3 : 1);
  if (work) order.queue(stream.value_or(nullptr), std::move(*work));
  return hipSuccess;
}

void Device::queue_transfer(const char* name, const void* to, const void* from, std::size_t bytes) {
  if (!settings.all_checkers || !order.has_several()) return;
  hipStream_t queue = stream.value_or(nullptr);
  Work work{name};
  bool host_waits = !stream;
  for (const auto& [pointer, writes] : {std::pair(from, false), std::pair(to, true)}) {
    const Region* region = memory.find(pointer);
    // HIP finishes a copy to or from pageable memory before the call returns.
    host_waits |= pointer && !region;
    if (!region) continue;
    const auto begin = reinterpret_cast<u64>(pointer);
    (writes ? work.writes : work.reads).insert(begin, begin + bytes);
    const auto conflict =
        stream_conflict(work, order.unordered_with(queue), begin, begin + bytes, writes);
    if (!conflict) continue;
    const std::string message = fmt::format("stream-race: {} {} {} {}", name,
                                            writes ? "to" : "from", describe(*region), *conflict);
    if (!run) stop(message, 1);
    if (!run->diagnostic) run->diagnostic = {"stream-race", "", "", region->name, message};
  }
  order.queue(queue, std::move(work));
  if (host_waits) order.wait_on_host(order.clock_of(queue));
}

void begin_run(const Settings& settings) {
  const std::scoped_lock lock(device().mutex);
  device().settings = settings;
  device().run.emplace();
  device().order.wait_for_all();
  device().written.clear();
}

Outcome end_run() {
  const std::scoped_lock lock(device().mutex);
  device().settings = settings_from_environment();
  device().order.wait_for_all();
  Outcome outcome = std::exchange(device().run, std::nullopt).value_or(Outcome{});
  if (outcome.extent == Extent::whole && !outcome.diagnostic && !device().memory.settle()) {
    outcome.extent = Extent::sampled;
  }
  return outcome;
}

}  // namespace hipemu
