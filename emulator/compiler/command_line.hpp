#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/chip_choice.hpp"

namespace hipemu {

using Words = std::vector<std::string>;

/// hipemu-cc's arguments, sorted by the step that takes them.
struct CommandLine {
  ChipChoice target;
  bool coverage = false;
  bool compile_only = false;
  bool code_object = false;  ///< Write device code alone, for hipModuleLoad.
  bool relocatable = false;  ///< Device code may call that of other files.
  bool help = false;
  std::string output;
  Words sources;
  Words flags;             ///< For every step.
  Words dependency_flags;  ///< For the host pass.
  Words link_inputs;       ///< Objects, libraries and linker flags, in order.
};

/// Throws invalid_argument, with the remedy.
CommandLine parse_command_line(std::span<char* const> arguments);

/// Whether a source is LLVM IR for an AMD GPU, as opposed to HIP.
bool is_ir(const std::string& source);

extern const char* const kUsage;

}  // namespace hipemu
