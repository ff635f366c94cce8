// A Program, loaded: its variables have memory and its instructions have handlers.
#pragma once

#include <string>
#include <vector>

#include "executor/handlers.hpp"
#include "memory/global_memory.hpp"

namespace hipemu {

struct Routine {
  const Function* function = nullptr;
  u8* counters = nullptr;
  std::vector<Handler> handlers;   ///< One for each instruction.
  std::vector<u8> address_chains;  ///< See find_address_chains.
};

class Module {
 public:
  Module(Program program, GlobalMemory& memory);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  const Program program;
  std::vector<Row> constants;
  std::vector<Row> inputs;
  u8* counters = nullptr;  ///< One for each of Program::edges.

  const Routine& routine(u32 function);
  const Kernel* kernel(std::string_view name) const;
  u64 static_shared_bytes(const Kernel& kernel) const;
  /// The storage of a variable, or null.
  std::byte* variable(std::string_view symbol);

  /// "file:line"
  std::string location(u32 site) const;

 private:
  u64 resolve(Word word) const;

  GlobalMemory& memory_;
  std::vector<Routine> routines_;
  std::vector<std::byte*> variables_;
  std::byte* pages_ = nullptr;
  std::size_t page_bytes_ = 0;
};

/// Gives every lane of a register in `bank` the same value.
void broadcast(Row* bank, Reg reg, u64 value);

}  // namespace hipemu
