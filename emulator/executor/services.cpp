// What a kernel asks of its surroundings: printing, failing, memory, the time, and coverage.
#include <fmt/core.h>

#include <cstdio>
#include <span>

#include "executor/launch.hpp"

namespace hipemu {
namespace {

constexpr u64 kLargestHeapAllocation = u64{1} << 36;

using Argument = std::variant<u64, std::string>;

std::string text_at(Culprit culprit, u64 address) {
  if (address == 0) return "(null)";
  Region* region = find_region(culprit.wave, address);
  std::string text;
  for (; region && region->holds(address, 1); ++address) {
    const u64 offset = address - region->begin;
    if (region->lazy) region->lazy->touch(offset, 1);
    const char letter = load<char>(region->host + culprit.lane * region->lane_stride() + offset);
    if (letter == 0) return text;
    text += letter;
  }
  report(culprit, "out-of-bounds", "a string has no end", name_of(region));
}

std::string host_printf(const std::string& format, auto value) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

/// Formats one conversion, such as "%-8.3f", taking arguments from the front.
std::string convert(std::string_view conversion, std::span<const Argument>& arguments) {
  static const Argument kMissing;
  const auto take = [&]() -> const Argument& {
    return arguments.empty() ? kMissing : std::exchange(arguments, arguments.subspan(1)).front();
  };
  const auto number = [&] {
    const u64* value = std::get_if<u64>(&take());
    return value ? *value : 0;
  };
  std::string format;
  for (const char letter : conversion) {
    format += letter == '*' ? std::to_string(static_cast<int>(number())) : std::string(1, letter);
  }
  const auto has = [&](const char* letters) {
    return format.find_first_of(letters) != format.npos;
  };
  if (format.back() == '%') return "%";
  if (has("nL$")) return format;
  if (has("s")) {
    const std::string* text = std::get_if<std::string>(&take());
    return host_printf(format, text ? text->c_str() : "");
  }
  if (has("aAeEfFgG")) return host_printf(format, std::bit_cast<double>(number()));
  return has("ljztp") ? host_printf(format, number())
                      : host_printf(format, static_cast<u32>(number()));
}

std::string formatted(std::span<const Argument> arguments) {
  std::string_view format = std::get<std::string>(arguments[0]);
  arguments = arguments.subspan(1);
  std::string text;
  for (std::size_t start = 0; (start = format.find('%')) != format.npos;) {
    const std::size_t end = format.find_first_of("diouxXcspnaAeEfFgG%", start + 1);
    if (end == format.npos) break;
    text += format.substr(0, start);
    text += convert(format.substr(start, end + 1 - start), arguments);
    format.remove_prefix(end + 1);
  }
  return text += format;
}

void print_text(Wave& wave, const Instruction& in) {
  for (const unsigned lane : each{wave.active}) {
    wave.printing[lane].emplace_back(text_at({wave, lane, in.site}, wave.value(in.a, lane)));
  }
}

void print_value(Wave& wave, const Instruction& in) {
  for (const unsigned lane : each{wave.active}) {
    wave.printing[lane].emplace_back(wave.value(in.a, lane));
  }
}

void print_end(Wave& wave, const Instruction& in) {
  for (const unsigned lane : each{wave.active}) {
    if (wave.value(in.a, lane) == 0) continue;
    const std::string text = formatted(wave.printing.extract(lane).mapped());
    std::fwrite(text.data(), 1, text.size(), wave.value(in.b, lane) != 0 ? stderr : stdout);
  }
}

void fail(Wave& wave, const Instruction& in) {
  const Culprit culprit{wave, first_lane(wave.active), in.site};
  if (!in.a) report(culprit, "trap", "the kernel trapped, or reached code marked unreachable");
  report(culprit, "assertion",
         fmt::format("`{}` failed", text_at(culprit, wave.value(in.a, culprit.lane))));
}

void refuse(Wave& wave, const Instruction& in) {
  report({wave, first_lane(wave.active), in.site}, kUnsupported,
         "the emulator does not model " + wave.launch->module.program.gaps[in.imm].what);
}

/// The hardware would end the other lanes too, wherever the back end happened to leave them.
void end_wave(Wave& wave, const Instruction& in) {
  if (wave.active == wave.launched && wave.callers.empty()) return;
  report(
      {wave, first_lane(wave.active), in.site}, kUnsupported,
      "the emulator does not model s_endpgm for part of a wave, or in a call that is not inlined");
}

void heap_allocate(Wave& wave, const Instruction& in) {
  for (const unsigned lane : each{wave.active}) {
    const u64 bytes = wave.value(in.a, lane);
    Region* region = bytes - 1 < kLargestHeapAllocation
                         ? wave.launch->memory.allocate(bytes, "device heap allocation")
                         : nullptr;
    if (region) region->definedness.reset(false);
    wave.row<u64>(in.out)[lane] = region ? region->begin : 0;
  }
}

void heap_free(Wave& wave, const Instruction& in) {
  wave.launch->recent_regions = {};
  for (const unsigned lane : each{wave.active}) {
    const auto* base = reinterpret_cast<void*>(wave.value(in.a, lane));
    if (base && !wave.launch->memory.free(base)) {
      report({wave, lane, in.site}, "bad-free", "this is not a live allocation");
    }
  }
}

void clock(Wave& wave, const Instruction& in) {
  as_lanes(wave.row<u64>(in.out)) = wave.launch->time;
}

void cover(Wave& wave, const Instruction& in) { wave.launch->module.counters[in.imm] = 1; }

/// Memory is sequentially consistent here. Fences and waits only matter to checkers.
void fence(Wave& /*wave*/, const Instruction& /*instruction*/) {}

}  // namespace

Handler service_handler(const Instruction& in) {
  switch (in.op) {
    case Op::print_text: return print_text;
    case Op::print_value: return print_value;
    case Op::print_end: return print_end;
    case Op::fail: return fail;
    case Op::refuse: return refuse;
    case Op::end_wave: return end_wave;
    case Op::heap_allocate: return heap_allocate;
    case Op::heap_free: return heap_free;
    case Op::clock: return clock;
    case Op::cover: return cover;
    case Op::wait:
    case Op::fence: return fence;
    default: return nullptr;
  }
}

}  // namespace hipemu
