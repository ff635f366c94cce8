#include "executor/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "executor/address_chains.hpp"
#include "memory/pages.hpp"

/// libFuzzer's, if the program has it.
extern "C" [[gnu::weak]] void __sanitizer_cov_8bit_counters_init(std::uint8_t* begin,
                                                                 std::uint8_t* end);

namespace hipemu {
namespace {

Handler handler_for(const Instruction& instruction) {
  for (const auto group : {integer_handler, real_handler, cross_lane_handler, access_handler,
                           transfer_handler, matrix_handler, service_handler}) {
    if (const Handler handler = group(instruction)) return handler;
  }
  throw std::logic_error("an instruction has no handler");
}

/// With a gap after it, so that running off one variable does not land in the next.
std::size_t room_for(const Global& global) {
  return round_up(2 * global.variable.bytes, kPageBytes) + kPageBytes;
}

std::byte* accessible_pages(std::size_t bytes) {
  std::byte* pages = reserve_pages(bytes, true);
  if (!pages) throw std::bad_alloc();
  return pages;
}

}  // namespace

void broadcast(Row* bank, Reg reg, u64 value) {
  if (reg.wide()) {
    as_lanes(reinterpret_cast<u64*>(bank + reg.row())) = value;
  } else {
    as_lanes(reinterpret_cast<u32*>(bank + reg.row())) = static_cast<u32>(value);
  }
}

Module::Module(Program loaded, GlobalMemory& memory)
    : program(std::move(loaded)),
      constants(program.constant_rows),
      inputs(program.launch_rows),
      memory_(memory),
      routines_(program.functions.size()) {
  page_bytes_ = kPageBytes;
  for (const Global& global : program.globals) page_bytes_ += room_for(global);
  pages_ = accessible_pages(page_bytes_);
  std::byte* next = pages_ + kPageBytes;
  for (const Global& global : program.globals) {
    variables_.push_back(std::exchange(next, next + room_for(global)));
  }
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const Global& global = program.globals[i];
    std::ranges::copy(global.contents, reinterpret_cast<u8*>(variables_[i]));
    for (const auto& [offset, target] : global.pointers) {
      store(variables_[i] + offset, resolve(target));
    }
    memory.add(global_region(global.variable.name, variables_[i], global.variable.bytes)).writable =
        global.writable;
  }

  for (const auto& [reg, word] : program.constants) broadcast(constants.data(), reg, resolve(word));
  for (const auto& [reg, table] : program.tables) store(&constants[reg.row()], table);

  if (!program.edges.empty()) {
    // Never freed: libFuzzer cannot be told that counters have gone.
    counters = reinterpret_cast<u8*>(accessible_pages(program.edges.size()));
    if (__sanitizer_cov_8bit_counters_init) {
      __sanitizer_cov_8bit_counters_init(counters, counters + program.edges.size());
    }
  }
}

Module::~Module() {
  memory_.remove_within(pages_, page_bytes_);
  unreserve_pages(pages_, page_bytes_);
}

u64 Module::resolve(Word word) const {
  return word.value + (word.global < 0 ? 0 : reinterpret_cast<u64>(variables_[word.global]));
}

const Routine& Module::routine(u32 function) {
  Routine& routine = routines_[function];
  if (!routine.function) {
    routine.function = &program.functions[function];
    routine.counters = counters;
    std::ranges::transform(routine.function->code, std::back_inserter(routine.handlers),
                           handler_for);
    routine.address_chains = find_address_chains(*routine.function);
  }
  return routine;
}

const Kernel* Module::kernel(std::string_view name) const {
  const auto found = std::ranges::find(program.kernels, name, &Kernel::name);
  return found == program.kernels.end() ? nullptr : &*found;
}

u64 Module::static_shared_bytes(const Kernel& kernel) const {
  u64 bytes = 0;
  for (const u32 window : kernel.shared) bytes += program.shared[window].bytes;
  return bytes;
}

std::byte* Module::variable(std::string_view symbol) {
  const auto found = std::ranges::find(program.globals, symbol, &Global::symbol);
  return found == program.globals.end() ? nullptr : variables_[found - program.globals.begin()];
}

std::string Module::location(u32 site) const {
  return fmt::format("{}:{}", program.files[program.sites[site].file], program.sites[site].line);
}

}  // namespace hipemu
