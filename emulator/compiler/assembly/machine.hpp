// Turns straight runs of machine instructions into IR. It knows nothing of where they came from.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <functional>
#include <map>
#include <string>

#include "compiler/assembly/parser.hpp"
#include "compiler/refusal.hpp"

namespace hipemu {

using Values = llvm::SmallVector<llvm::Value*, 4>;

/// The registers of a wave, as the IR values that they hold at the builder's place.
class Machine {
 public:
  Machine(llvm::IRBuilder<>& builder, const Chip& chip) : ir(builder), chip(chip) {}

  llvm::IRBuilder<>& ir;
  const Chip& chip;
  /// By name. Each holds an i32, but for "scc", which holds an i1.
  std::map<std::string, llvm::Value*> registers;

  /// Throws a Refusal unless the instruction and each of its modifiers is modelled.
  void run(MachineInstruction instruction);

  /// Throws a Refusal if the register holds nothing yet.
  llvm::Value* get(const std::string& name);
  /// The low bits of some registers, as a value of any type that fits in them.
  llvm::Value* join(const std::vector<std::string>& words, llvm::Type* type);
  /// The value is extended with zeros to fill the registers.
  void split(const std::vector<std::string>& words, llvm::Value* value);

  // The rest is about the instruction that is being run.

  const MachineInstruction& instruction() const { return instruction_; }
  const MachineOperand& operand(unsigned i) const { return instruction_.operands.at(i); }
  /// Says whether an operand is to lose its sign, and then to be negated, and takes that off it.
  std::pair<bool, bool> take_sign_modifiers(unsigned i);
  /// A register or a constant, without its modifiers. An i1 is this lane's bit of a mask.
  llvm::Value* read(unsigned i, llvm::Type* type);
  /// What a result's register holds, of which an instruction may keep a part. 0 if it is unset.
  llvm::Value* previous(unsigned i);
  /// An i1 is written as a mask with a bit for each active lane.
  void write(unsigned i, llvm::Value* value);

  /// Each of these takes a modifier out of the instruction, which says that it has been heeded.
  std::optional<std::string> take(const std::string& modifier);
  std::int64_t take_number(const std::string& modifier, std::int64_t otherwise = 0);
  void take_all() { instruction_.modifiers.clear(); }
  /// A list such as [1,0,1], as a number whose lowest bit is the first item.
  unsigned take_list(const std::string& modifier, unsigned otherwise = 0, unsigned item_bits = 1);

  llvm::Value* call(llvm::Intrinsic::ID intrinsic, llvm::Type* result, const Values& operands);
  Refusal refusal(const std::string& detail = "") const;

 private:
  MachineInstruction instruction_;
};

/// Reads the operands of the instruction that a machine is running, and writes its results.
using Semantics = std::function<void(Machine&)>;
/// By mnemonic.
using InstructionSet = std::map<std::string, Semantics>;

InstructionSet vector_instructions();
InstructionSet scalar_instructions();
InstructionSet memory_instructions();

/// An operation on plain values. Its signature has a letter for the type of the result, and then
/// one for each source: h, f and d are reals of 16, 32 and 64 bits; w, i and l are integers of
/// those sizes; m is a lane's bit of a mask. A source that has no operand is the result's old
/// value.
struct Operation {
  std::string signature;
  std::function<llvm::Value*(Machine&, const Values&)> compute;
};

/// Heeds the modifiers that vector instructions have in common: signs, DPP, SDWA, op_sel and clamp.
Semantics with_modifiers(Operation operation);
/// Applies an operation to both halves of its operands, as the v_pk instructions do.
Semantics on_both_halves(Operation operation);

/// An operation that is one instruction, or one intrinsic, of LLVM's.
Operation as_binary(std::string signature, llvm::Instruction::BinaryOps opcode);
Operation as_intrinsic(std::string signature, llvm::Intrinsic::ID intrinsic);
/// Only the low bits of the amount, which is the second source, count.
Operation as_shift(std::string signature, llvm::Instruction::BinaryOps opcode);

}  // namespace hipemu
