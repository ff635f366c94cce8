// The emulator for a Python process that no supervisor runs. wavefuzz/_worker/standalone.py is the
// other end.
#include <cstring>
#include <hipemu/control.hpp>
#include <map>

#include "fuzz/base/json.hpp"
#include "fuzz/device/mapping.hpp"

namespace wavefuzz {
namespace {

/// It outlives every tensor, even those that the interpreter frees as it ends.
std::map<const void*, Mapping>& mappings() {
  static auto& all = *new std::map<const void*, Mapping>;
  return all;
}

const char* reply(const Json& json) {
  static std::string text;
  return (text = dump(json)).c_str();
}

}  // namespace

/// Zeros that cost nothing until they are touched, far from any other memory. Null if there is no
/// room.
extern "C" void* wavefuzz_map(std::size_t bytes) {
  std::map<const void*, Mapping> made;
  if (made[nullptr].map(bytes) != hipSuccess) return nullptr;
  auto node = made.extract(nullptr);
  void* data = node.mapped().begin();
  node.key() = data;
  mappings().insert(std::move(node));
  return data;
}

extern "C" void wavefuzz_unmap(void* data) { mappings().erase(data); }

/// With a `width`, each part is filled with that many bytes of `element` when it is first touched.
extern "C" void wavefuzz_declare(void* data, std::size_t bytes, const char* name, bool initialized,
                                 std::uint64_t element, std::size_t width) {
  const hipemu::Fill fill = [element, width](std::size_t, std::size_t count, void* to) {
    for (std::size_t at = 0; at < count; at += width)
      std::memcpy(static_cast<char*>(to) + at, &element, width);
  };
  hipemu::declare_buffer(data, bytes, name, width > 0 ? fill : nullptr, initialized);
}

extern "C" void wavefuzz_forget(void* data) { hipemu::forget_buffer(data); }

extern "C" void wavefuzz_begin_launch(const char* text) {
  const Json given = Json::parse(text);
  const Json& steps = given["budget"];
  hipemu::begin_run({.budget = {steps[0], steps[1], steps[2], steps[3]},
                     .focus = given["focus"],
                     .all_checkers = given["all_checkers"],
                     .reversed = given["reversed"]});
}

extern "C" const char* wavefuzz_end_launch() {
  const hipemu::Outcome outcome = hipemu::end_run();
  const hipemu::Diagnostic found = outcome.diagnostic.value_or(hipemu::Diagnostic{});
  return reply({{"kind", found.kind},
                {"message", found.message},
                {"sampled", outcome.extent == hipemu::Extent::sampled},
                {"abandoned", outcome.extent == hipemu::Extent::abandoned}});
}

/// After a sampled launch, where each range that it wrote begins and ends.
extern "C" const char* wavefuzz_sampled_writes(const void* data) {
  Json ranges = Json::array();
  for (const hipemu::Range& range : hipemu::sampled_writes(data))
    ranges.push_back({range.offset, range.offset + range.bytes});
  return reply(ranges);
}

}  // namespace wavefuzz
