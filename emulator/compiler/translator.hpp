// Translates one prepared LLVM function. Each group of methods has a source file of its own.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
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

 private:
  /// Empty if an instruction or intrinsic belongs to another group.
  using Result = std::optional<Parts>;
  using Call = llvm::CallInst;

  // control_flow.cpp
  void receive_arguments();
  void translate_block(const llvm::BasicBlock& block);
  Parts translate_instruction(const llvm::Instruction& instruction);
  void translate_exit(const llvm::Instruction& exit);
  Span move_phis(const llvm::BasicBlock& from, const llvm::BasicBlock& to);
  Block& end_block(Exit exit, Reg operand = {});
  void interrupt_block(Exit exit, Reg operand = {});
  void stage(const Parts& parts, unsigned first_slot = 0);
  Parts unstage(const Widths& widths, unsigned first_slot = 0);
  Parts call(const Call& call);

  const Parts& parts(const llvm::Value* value);
  Reg reg(const llvm::Value* value);
  Reg argument(const Call& call, unsigned index) { return reg(call.getArgOperand(index)); }
  std::uint64_t immediate(const Call& call, unsigned index);

  // arithmetic.cpp
  Result arithmetic(const llvm::Instruction& instruction);
  Reg binary(const llvm::Instruction& instruction, Reg a, Reg b);
  Parts long_binary(const llvm::Instruction& instruction);
  Reg compare(llvm::CmpInst::Predicate predicate, const llvm::Type* type, Reg a, Reg b);
  Reg convert(const llvm::CastInst& cast, Reg a);
  /// Sixteen-bit formats are computed in float, which is wide enough to round only once.
  Reg to_real(Reg a, const llvm::Type* type);
  Reg from_real(Reg a, const llvm::Type* type);
  Reg real_op(Op op, const llvm::Type* type, Reg a, Reg b = {}, Reg c = {});
  Reg with_sign(Reg a, unsigned bits) { return emit_.sign_extend(a, bits, a.wide()); }

  // aggregates.cpp
  Result rearrangement(const llvm::Instruction& instruction);

  // addresses.cpp
  Reg address(const llvm::GetElementPtrInst& step);
  std::pair<Reg, std::int64_t> base_and_offset(const llvm::Value* pointer);

  // accesses.cpp
  Result memory(const llvm::Instruction& instruction);
  void access(const llvm::Value* pointer, std::uint64_t bytes, std::uint8_t flags,
              std::uint64_t offset = 0);
  /// Loads and stores move up to eight bytes at a time through these.
  using Reader = llvm::function_ref<Reg(std::uint64_t offset, unsigned bytes)>;
  Parts assemble(llvm::Type* type, std::uint64_t offset, Reader read);
  Parts read_arguments(llvm::Type* type, std::uint64_t offset);
  Parts read(llvm::Type* type);
  void write(llvm::Type* type, const Parts& value, std::uint64_t offset = 0);
  Parts atomic(Atomic kind, llvm::Type* type, const Parts& value, Reg expected, bool is_used);
  void copy(const Call& call, bool is_fill);

  // buffer_intrinsics.cpp
  Result memory_intrinsic(const Call& call, llvm::StringRef name);
  Parts buffer_intrinsic(const Call& call, llvm::StringRef name);

  // intrinsics.cpp
  Result intrinsic(const Call& call, llvm::StringRef name);
  Result library_call(const Call& call, llvm::StringRef name);
  Parts inline_assembly(const Call& call);

  // lane_intrinsics.cpp
  std::optional<Reg> integer_intrinsic(llvm::StringRef name, const llvm::Type* type, Parts in);
  std::optional<Reg> real_intrinsic(llvm::StringRef name, const Call& call, Parts in);
  Result lane_intrinsic(const Call& call, llvm::StringRef name);

  // packed_intrinsics.cpp
  Result packed_intrinsic(const Call& call, llvm::StringRef name);
  Result fp8_intrinsic(const Call& call, llvm::StringRef name);
  Result checked_arithmetic(const Call& call, llvm::StringRef name);
  Reg integer_dot(const Call& call, bool is_signed, unsigned terms);

  // wave_intrinsics.cpp
  Result wave_intrinsic(const Call& call, llvm::StringRef name);
  Parts shuffle(const llvm::Value* value, Reg lane, std::uint8_t flags, const Parts& fallback = {});
  Parts data_parallel_move(const Call& call, bool has_old);
  Parts permute_rows(const Call& call, bool crosses);
  Reg ballot(Reg condition, const llvm::Type* type);

  // matrix_intrinsics.cpp
  Parts matrix(const Call& call, llvm::StringRef name);

  ModuleTranslator& module_;
  llvm::Function& source_;
  Function& function_;
  Emitter emit_;
  Needs needs_;
  std::unordered_map<const llvm::Value*, Parts> values_;
  llvm::DenseMap<const llvm::BasicBlock*, std::uint32_t> first_block_;
  std::vector<std::tuple<std::uint32_t, unsigned, const llvm::BasicBlock*>> open_edges_;
  std::uint32_t block_start_ = 0;
};

}  // namespace hipemu
