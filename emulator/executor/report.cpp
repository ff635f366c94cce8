#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>

#include "executor/launch.hpp"

namespace hipemu {
namespace {

std::string coordinates(u64 index, const Extents& extents) {
  return fmt::format("({}, {}, {})", index % extents[0], index / extents[0] % extents[1],
                     index / extents[0] / extents[1]);
}

}  // namespace

std::string demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text && symbol.starts_with("_Z") ? text.get() : symbol;
}

std::string Launch::group_name(u64 index) const { return coordinates(index, grid); }

std::string describe(const Region& region) {
  switch (region.space) {
    case Space::shared:
      return window_index(region.begin) == 0 ? region.name : "shared variable " + region.name;
    case Space::lane_private: return "private variable " + region.name;
    default: return region.declared ? "buffer " + region.name : region.name;
  }
}

void report(Culprit culprit, std::string kind, const std::string& what, std::string buffer) {
  const Wave& wave = culprit.wave;
  const Launch& launch = *wave.launch;
  const Module& module = launch.module;
  Diagnostic diagnostic{std::move(kind),
                        demangle(launch.kernel.name),
                        module.location(culprit.site),
                        std::move(buffer),
                        {}};
  std::string& message = diagnostic.message;
  message = fmt::format("{} at {}: {}", diagnostic.kind, diagnostic.location, what);
  const auto& sites = module.program.sites;
  for (u32 site = sites[culprit.site].caller; site != 0; site = sites[site].caller) {
    message += "\n  called from " + module.location(site);
  }
  message += fmt::format("\n  in kernel {}\n  workgroup {}, thread {}: wave {}, lane {}",
                         diagnostic.kernel, launch.group_name(wave.group->index),
                         coordinates(wave.index * launch.wave_size() + culprit.lane, launch.block),
                         wave.index, culprit.lane);
  throw std::move(diagnostic);
}

}  // namespace hipemu
