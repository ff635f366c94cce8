// Translates one prepared LLVM function. Each group of methods has a source file of its own.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <unordered_map>

#include "compiler/module_translator.hpp"
#include "compiler/refusal.hpp"

namespace hipemu {

class Translator {
 public:
  Translator(ModuleTranslator& module, llvm::Function& source, Function& function)
      : module_(module), source_(source), function_(function), emit_(function, module.presets) {}

  Needs translate();

  // What the meanings of intrinsics are built from.
  ModuleTranslator& module() { return module_; }
  Needs& needs() { return needs_; }

  // control_flow.cpp
  const Parts& parts(const llvm::Value* value);
  Reg reg(const llvm::Value* value);
  void interrupt_block(Exit exit, Reg operand = {});
  void stage(const Parts& parts, unsigned first_slot = 0);
  Parts unstage(const Widths& widths, unsigned first_slot = 0);

  // arithmetic.cpp
  Reg compare(llvm::CmpInst::Predicate predicate, const llvm::Type* type, Reg a, Reg b);
  /// Sixteen-bit formats are computed in float, which is wide enough to round only once.
  Reg to_real(Reg a, const llvm::Type* type);
  Reg from_real(Reg a, const llvm::Type* type);
  Reg real_op(Op op, const llvm::Type* type, Reg a, Reg b = {}, Reg c = {});
  /// Out of range, this gives what the code from AMD's back end does.
  Reg to_integer(Reg a, const llvm::Type* type, unsigned bits, bool is_signed);
  Reg to_integer_saturating(Reg a, const llvm::Type* type, unsigned bits, bool is_signed);

  // accesses.cpp
  void access(const llvm::Value* pointer, std::uint64_t bytes, std::uint8_t flags,
              std::uint64_t offset = 0);
  Parts read(llvm::Type* type);
  void write(llvm::Type* type, const Parts& value, std::uint64_t offset = 0);
  Parts atomic(Atomic kind, llvm::Type* type, const Parts& value, Reg expected, bool is_used);
  void wait_for_memory(std::int64_t still_under_way);
  void copy(const llvm::CallInst& call, std::uint64_t length, bool is_fill);

 private:
  /// Empty if an instruction belongs to another group.
  using Result = std::optional<Parts>;

  // control_flow.cpp
  /// Runs a step of the translation. If it is refused, emits an instruction that stops the launch
  /// there, and returns false.
  bool attempt(llvm::function_ref<void()> step);
  void receive_arguments();
  void translate_block(const llvm::BasicBlock& block);
  Parts translate_instruction(const llvm::Instruction& instruction);
  void translate_exit(const llvm::Instruction& exit);
  Span move_phis(const llvm::BasicBlock& from, const llvm::BasicBlock& to);
  Block& end_block(Exit exit, Reg operand = {});
  Parts call(const llvm::CallInst& call);

  // arithmetic.cpp
  Result arithmetic(const llvm::Instruction& instruction);
  Reg binary(const llvm::Instruction& instruction, Reg a, Reg b);
  Parts long_binary(const llvm::Instruction& instruction);
  Reg long_compare(const llvm::CmpInst& comparison);
  Reg convert(const llvm::CastInst& cast, Reg a);

  // aggregates.cpp
  Result rearrangement(const llvm::Instruction& instruction);

  // addresses.cpp
  /// A shared or private pointer has 32 bits in the program, and its aperture here too.
  Reg pointer_from(Reg number, const llvm::Type* type);
  Reg address(const llvm::GetElementPtrInst& step);
  std::pair<Reg, std::int64_t> base_and_offset(const llvm::Value* pointer);

  // accesses.cpp
  Result memory(const llvm::Instruction& instruction);
  /// Loads and stores move up to eight bytes at a time through these.
  using Reader = llvm::function_ref<Reg(std::uint64_t offset, unsigned bytes)>;
  Parts assemble(llvm::Type* type, std::uint64_t offset, Reader read);
  Parts read_arguments(llvm::Type* type, std::uint64_t offset);

  ModuleTranslator& module_;
  llvm::Function& source_;
  Function& function_;
  Emitter emit_;
  const llvm::DominatorTree dominators_{source_};
  Needs needs_;
  std::unordered_map<const llvm::Value*, Parts> values_;
  llvm::DenseMap<const llvm::BasicBlock*, std::uint32_t> first_block_;
  std::vector<std::tuple<std::uint32_t, unsigned, const llvm::BasicBlock*>> open_edges_;
  std::uint32_t block_start_ = 0;
};

}  // namespace hipemu
