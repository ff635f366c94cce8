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

namespace {

Diagnostic diagnose(Culprit culprit, std::string kind, const std::string& what,
                    std::string buffer) {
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
  return diagnostic;
}

/// "a.hip:1" is in "at src/a.hip:1: read", but not in "at data.hip:1" or "at a.hip:12".
bool names_line(const std::string& message, const std::string& line) {
  for (auto at = message.find(line, 1); at != message.npos; at = message.find(line, at + 1)) {
    const char before = message[at - 1], after = message[at + line.size()];
    if ((before == ' ' || before == '/') && (after < '0' || after > '9')) return true;
  }
  return false;
}

}  // namespace

void report(Culprit culprit, std::string kind, const std::string& what, std::string buffer) {
  throw diagnose(culprit, std::move(kind), what, std::move(buffer));
}

void object_to(Culprit culprit, std::string kind, const std::string& what, std::string buffer) {
  Launch& launch = *culprit.wave.launch;
  const auto& ignored = launch.settings.ignored;
  const bool is_ignored = std::ranges::count(ignored, kind) > 0;
  if (is_ignored && (!is_harmless(kind) || launch.notes.contains(culprit.site))) return;
  Diagnostic diagnostic = diagnose(culprit, std::move(kind), what, std::move(buffer));
  for (const std::string& entry : ignored) {
    if (entry.find(':') != entry.npos && names_line(diagnostic.message, entry)) return;
  }
  if (!is_ignored) throw std::move(diagnostic);
  launch.notes[culprit.site] = diagnostic.message.substr(0, diagnostic.message.find('\n'));
}

}  // namespace hipemu
