// Reads AMD assembly with LLVM's own parser, which checks it and settles aliases, expressions and
// macros. What is taken apart here is only the one form in which LLVM prints an instruction.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/chip.hpp"

namespace hipemu {

struct MachineOperand {
  std::string text;  ///< Without the three modifiers below.
  bool negated = false, absolute = false, sign_extended = false;
  std::vector<std::string> words;  ///< Of a register: the name of each 32 bits, such as "v3".
  std::optional<std::int64_t> integer;
  std::optional<double> real;
};

struct MachineInstruction {
  std::string text;
  std::string mnemonic;  ///< Without the suffix that names an encoding, such as "_e64".
  std::vector<MachineOperand> operands;
  std::map<std::string, std::string> modifiers;  ///< Such as "offset" and "16", or "clamp" and "".
  std::vector<std::int64_t> encoded;             ///< The numbers among its fields, as encoded.
};

/// The name of each 32 bits of a register or a range, such as "v[2:3]". Empty if it is neither.
std::vector<std::string> words_of_register(std::string_view name);

class AssemblyParser {
 public:
  explicit AssemblyParser(const Chip& chip);
  ~AssemblyParser();

  /// Throws a Refusal with LLVM's complaint.
  std::vector<MachineInstruction> parse(const std::string& text) const;

 private:
  struct Target;
  std::unique_ptr<Target> target_;
};

}  // namespace hipemu
