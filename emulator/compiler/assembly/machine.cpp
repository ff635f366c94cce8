#include "compiler/assembly/machine.hpp"

#include <llvm/ADT/StringExtras.h>

#include "compiler/assembly/inline_assembly.hpp"

namespace hipemu {
namespace {

InstructionSet all_instructions() {
  InstructionSet all = vector_instructions();
  all.merge(scalar_instructions());
  all.merge(memory_instructions());
  return all;
}

unsigned size_in_bits(llvm::IRBuilder<>& ir, llvm::Type* type) {
  return ir.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
}

}  // namespace

void Machine::run(MachineInstruction instruction) {
  static const InstructionSet known = all_instructions();
  instruction_ = std::move(instruction);
  const auto semantics = known.find(instruction_.mnemonic);
  if (semantics == known.end()) throw refusal();
  semantics->second(*this);
  for (const MachineOperand& operand : instruction_.operands) {
    if (operand.absolute || operand.negated) throw refusal("with a sign on " + operand.text);
  }
  if (!instruction_.modifiers.empty()) {
    throw refusal("with the modifier " + instruction_.modifiers.begin()->first);
  }
}

Refusal Machine::refusal(const std::string& detail) const {
  return Refusal("the instruction " + instruction_.mnemonic + (detail.empty() ? "" : " " + detail));
}

llvm::Value* Machine::call(llvm::Intrinsic::ID intrinsic, llvm::Type* result,
                           const Values& operands) {
  llvm::CallInst* made = ir.CreateIntrinsic(result, intrinsic, operands);
  made->addFnAttr(llvm::Attribute::get(ir.getContext(), kFromAssembly));
  return made;
}

llvm::Value* Machine::get(const std::string& name) {
  if (name.starts_with("exec_")) {
    llvm::Value* mask = call(llvm::Intrinsic::amdgcn_ballot, ir.getInt64Ty(), {ir.getTrue()});
    return ir.CreateTrunc(ir.CreateLShr(mask, name == "exec_hi" ? 32 : 0), ir.getInt32Ty());
  }
  const auto found = registers.find(name);
  if (found != registers.end()) return found->second;
  throw refusal("on a register that its own statement has neither been given nor written");
}

llvm::Value* Machine::join(const std::vector<std::string>& words, llvm::Type* type) {
  const unsigned bits = size_in_bits(ir, type);
  const unsigned count = llvm::divideCeil(bits, 32);
  if (count > words.size()) throw refusal("with this operand");
  llvm::Value* all = llvm::PoisonValue::get(llvm::FixedVectorType::get(ir.getInt32Ty(), count));
  for (unsigned i = 0; i < count; ++i) {
    all = count == 1 ? get(words[i]) : ir.CreateInsertElement(all, get(words[i]), i);
  }
  all = ir.CreateTrunc(ir.CreateBitCast(all, ir.getIntNTy(32 * count)), ir.getIntNTy(bits));
  return ir.CreateBitOrPointerCast(all, type);
}

void Machine::split(const std::vector<std::string>& words, llvm::Value* value) {
  const unsigned bits = size_in_bits(ir, value->getType());
  if (bits > 32 * words.size()) throw refusal("with this result");
  value = ir.CreateZExt(ir.CreateBitOrPointerCast(value, ir.getIntNTy(bits)),
                        ir.getIntNTy(32 * words.size()));
  if (words.size() > 1) {
    value = ir.CreateBitCast(value, llvm::FixedVectorType::get(ir.getInt32Ty(), words.size()));
  }
  for (const auto [i, word] : llvm::enumerate(words)) {
    if (word.starts_with("exec_")) throw refusal("when it changes exec");
    registers[word] = words.size() > 1 ? ir.CreateExtractElement(value, i) : value;
  }
}

llvm::Value* Machine::read(unsigned i, llvm::Type* type) {
  if (type->isIntegerTy(1)) {
    return call(llvm::Intrinsic::amdgcn_inverse_ballot, type,
                {read(i, ir.getIntNTy(chip.wave_size))});
  }
  const MachineOperand& source = operand(i);
  if (!source.words.empty()) return join(source.words, type);
  const unsigned bits = size_in_bits(ir, type);
  if (source.real && (bits > 16 || type->isHalfTy())) {
    llvm::Type* real = bits == 16 ? type : bits == 32 ? ir.getFloatTy() : ir.getDoubleTy();
    return ir.CreateBitOrPointerCast(llvm::ConstantFP::get(real, *source.real), type);
  }
  // A literal has 32 bits. How it fills a wider operand depends on the instruction.
  const bool is_literal = source.text.starts_with("0x");
  if (!source.integer ||
      (bits > 32 && is_literal && *source.integer >> 31 != 0 && !type->isDoubleTy())) {
    throw refusal("with the operand " + source.text);
  }
  const std::uint64_t number = *source.integer;
  const std::uint64_t pattern = is_literal && type->isDoubleTy() ? number << 32 : number;
  return ir.CreateBitOrPointerCast(ir.CreateTrunc(ir.getInt64(pattern), ir.getIntNTy(bits)), type);
}

std::pair<bool, bool> Machine::take_sign_modifiers(unsigned i) {
  MachineOperand& source = instruction_.operands.at(i);
  return {std::exchange(source.absolute, false), std::exchange(source.negated, false)};
}

llvm::Value* Machine::previous(unsigned i) {
  const std::vector<std::string>& words = operand(i).words;
  if (words.size() != 1) throw refusal("with this result");
  return registers.contains(words[0]) ? get(words[0]) : ir.getInt32(0);
}

void Machine::write(unsigned i, llvm::Value* value) {
  if (operand(i).text == "null") return;
  if (value->getType()->isIntegerTy(1)) {
    value = call(llvm::Intrinsic::amdgcn_ballot, ir.getIntNTy(chip.wave_size), {value});
  }
  split(operand(i).words, value);
}

std::optional<std::string> Machine::take(const std::string& modifier) {
  const auto taken = instruction_.modifiers.extract(modifier);
  return taken ? std::optional(taken.mapped()) : std::nullopt;
}

std::int64_t Machine::take_number(const std::string& modifier, std::int64_t otherwise) {
  const auto text = take(modifier);
  return text ? std::stoll(*text, nullptr, 0) : otherwise;
}

unsigned Machine::take_list(const std::string& modifier, unsigned otherwise, unsigned item_bits) {
  const auto text = take(modifier);
  if (!text) return otherwise;
  unsigned items = 0;
  for (const char letter : llvm::reverse(*text)) {
    if (llvm::isDigit(letter)) items = items << item_bits | (letter - '0');
  }
  return items;
}

}  // namespace hipemu
