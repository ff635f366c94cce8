// Gives the operands of a statement registers, as the back end would, and runs its instructions on
// a Machine.
#include "compiler/assembly/inline_assembly.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

#include "compiler/assembly/machine.hpp"

namespace hipemu {
namespace {

using llvm::StringRef;
using llvm::Value;

constexpr const char* kReason = "hipemu.refusal";

/// The text is parsed twice, the second time with the registers of its operands this far on. A
/// register that has not moved is one that the text names itself, and so is no operand's.
constexpr unsigned kSecondPlace = 4;

/// What "$0" and its like stand for.
struct Binding {
  llvm::Type* type = nullptr;
  Value* input = nullptr;
  bool is_output = false;
  char file = 0;  ///< 'v', 's' or 'a'; or 0 for a constant or a register that is named.
  unsigned first = 0, count = 0;
  std::string fixed_text;

  std::string text(unsigned shift) const {
    if (file == 0) return fixed_text;
    if (count == 1) return file + std::to_string(first + shift);
    return llvm::formatv("{0}[{1}:{2}]", file, first + shift, first + shift + count - 1);
  }

  std::vector<std::string> words() const {
    if (file == 0) return words_of_register(fixed_text);
    std::vector<std::string> names = words_of_register(text(0));
    for (std::string& name : names) name.insert(0, "operand ");
    return names;
  }
};

class Statement {
 public:
  Statement(llvm::CallInst& call, Machine& machine) : call_(call), machine_(machine) {
    const auto constraints = assembly().ParseConstraints();
    unsigned outputs = 0;
    unsigned inputs = 0;
    for (const auto& constraint : constraints) {
      if (constraint.Type == llvm::InlineAsm::isClobber) continue;
      if (constraint.isIndirect || constraint.Codes.empty()) {
        throw Refusal("assembly with an operand in memory");
      }
      Binding binding;
      binding.is_output = constraint.Type == llvm::InlineAsm::isOutput;
      if (binding.is_output) {
        llvm::Type* type = call.getType();
        binding.type = type->isStructTy() ? type->getStructElementType(outputs++) : type;
      } else {
        binding.input = call.getArgOperand(inputs++);
        binding.type = binding.input->getType();
      }
      bind(binding, constraint.Codes);
    }
  }

  /// Emits the statement before the call, and returns what takes the place of the call's result.
  Value* lower(const AssemblyParser& parser) {
    for (const Binding& binding : bindings_) {
      if (binding.input && !binding.words().empty()) give(binding);
    }
    const auto given = machine_.registers;
    for (MachineInstruction& instruction : instructions(parser)) {
      machine_.run(std::move(instruction));
    }

    llvm::Type* type = call_.getType();
    Value* result = type->isVoidTy() ? nullptr : llvm::PoisonValue::get(type);
    for (unsigned i = 0; i < bindings_.size() && bindings_[i].is_output; ++i) {
      Value* output = collect(bindings_[i], given);
      result = type->isStructTy() ? machine_.ir.CreateInsertValue(result, output, i) : output;
    }
    return result;
  }

 private:
  const llvm::InlineAsm& assembly() const {
    return *llvm::cast<llvm::InlineAsm>(call_.getCalledOperand());
  }

  void bind(Binding binding, const std::vector<std::string>& codes) {
    const StringRef code = codes[0];
    const auto allows = [&](StringRef letters) {
      return llvm::any_of(codes, [&](const std::string& c) { return letters.contains(c[0]); });
    };
    if (unsigned tied = 0; !code.getAsInteger(10, tied)) {
      bindings_[tied].input = binding.input;
      binding = bindings_[tied];
      binding.input = nullptr;
      binding.is_output = false;
    } else if (code.starts_with("{")) {
      binding.fixed_text = code.trim("{}");
    } else if (const auto number = constant_of(binding.input); number && allows("inIJABC")) {
      binding.fixed_text = std::to_string(*number);
    } else if (allows("vVsra") && !binding.type->isIntegerTy(1) &&
               !binding.type->isAggregateType()) {
      binding.file = allows("vV") ? 'v' : allows("a") ? 'a' : 's';
      binding.count = llvm::divideCeil(call_.getDataLayout().getTypeSizeInBits(binding.type), 32);
      unsigned& next = next_free_[binding.file];
      binding.first = llvm::alignTo(next, std::min(llvm::bit_ceil(binding.count), kSecondPlace));
      next = binding.first + binding.count;
    } else {
      throw Refusal("this operand of assembly, whose constraint is " + code.str());
    }
    bindings_.push_back(binding);
  }

  static std::optional<std::int64_t> constant_of(const Value* value) {
    if (const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(value)) {
      return integer->getBitWidth() == 1 ? integer->getZExtValue() : integer->getSExtValue();
    }
    if (const auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(value)) {
      return real->getValue().bitcastToAPInt().getZExtValue();
    }
    return std::nullopt;
  }

  /// A scalar register can hold only one lane's value, and the back end takes the first lane's.
  void give(const Binding& binding) {
    machine_.split(binding.words(), binding.input);
    if (binding.file != 's' || llvm::isa<llvm::Constant>(binding.input)) return;
    for (const std::string& word : binding.words()) {
      Value*& held = machine_.registers[word];
      held = machine_.call(llvm::Intrinsic::amdgcn_readfirstlane, held->getType(), {held});
    }
  }

  Value* collect(const Binding& binding, const std::map<std::string, Value*>& given) {
    bool is_untouched = binding.input && binding.input->getType() == binding.type;
    for (const std::string& word : binding.words()) {
      if (!machine_.registers.contains(word)) {
        throw Refusal("assembly with an output that it does not write");
      }
      is_untouched = is_untouched && given.at(word) == machine_.registers[word];
    }
    return is_untouched ? binding.input : machine_.join(binding.words(), binding.type);
  }

  /// LLVM writes an operand as $0 or ${0:modifier}, a dollar as $$, and clang's %= as ${:uid}.
  std::string text_with_registers(unsigned shift) const {
    std::string text;
    for (StringRef rest = assembly().getAsmString(); !rest.empty();) {
      const auto [plain, after] = rest.split('$');
      text += plain;
      rest = after;
      if (rest.empty()) break;
      const bool is_braced = rest.consume_front("{");
      if (unsigned number = 0; !rest.consumeInteger(10, number) && number < bindings_.size()) {
        text += bindings_[number].text(shift);
      } else if (!is_braced) {
        text += rest.consume_front("|") ? "|" : rest.consume_front("$") ? "$" : "";
      }
      if (is_braced) rest = rest.split('}').second;
    }
    return text;
  }

  std::vector<MachineInstruction> instructions(const AssemblyParser& parser) const {
    if (StringRef(assembly().getAsmString()).trim().empty()) return {};
    std::vector<MachineInstruction> parsed = parser.parse(text_with_registers(0));
    const std::vector<MachineInstruction> moved = parser.parse(text_with_registers(kSecondPlace));
    for (auto [instruction, other] : llvm::zip(parsed, moved)) {
      for (auto [operand, twin] : llvm::zip(instruction.operands, other.operands)) {
        if (operand.words == twin.words) continue;
        for (std::string& word : operand.words) word.insert(0, "operand ");
      }
    }
    return parsed;
  }

  llvm::CallInst& call_;
  Machine& machine_;
  std::vector<Binding> bindings_;  ///< Outputs come first.
  std::map<char, unsigned> next_free_;
};

/// Of the registers that a statement names itself, only m0 is kept for later statements: code sets
/// it in one, and loads into LDS in the next. `m0` is the variable that holds it, once it is set.
void lower_statement(llvm::CallInst& call, const AssemblyParser& parser, const Chip& chip,
                     llvm::AllocaInst*& m0) {
  const llvm::Instruction* before = call.getPrevNode();
  llvm::IRBuilder<> ir(&call);
  Machine machine(ir, chip);
  try {
    Value* old_m0 = m0 ? machine.registers["m0"] = ir.CreateLoad(ir.getInt32Ty(), m0) : nullptr;
    if (Value* result = Statement(call, machine).lower(parser)) call.replaceAllUsesWith(result);
    if (Value* new_m0 = machine.registers["m0"]; new_m0 != old_m0) {
      llvm::BasicBlock& entry = call.getFunction()->getEntryBlock();
      if (!m0) m0 = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(ir.getInt32Ty());
      ir.CreateStore(new_m0, m0);
    }
    call.eraseFromParent();
  } catch (const Refusal& refusal) {
    while (call.getPrevNode() != before) call.getPrevNode()->eraseFromParent();
    call.addFnAttr(llvm::Attribute::get(call.getContext(), kReason, refusal.what()));
  }
}

}  // namespace

void lower_inline_assembly(llvm::Module& module, const Chip& chip) {
  std::optional<AssemblyParser> parser;
  for (llvm::Function& function : module) {
    llvm::AllocaInst* m0 = nullptr;
    for (llvm::Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (!call || !call->isInlineAsm()) continue;
      if (!parser) parser.emplace(chip);
      lower_statement(*call, *parser, chip, m0);
    }
  }
}

std::string why_not_lowered(const llvm::CallInst& statement) {
  return statement.getFnAttr(kReason).getValueAsString().str();
}

}  // namespace hipemu
