// Types, constants and the variables of a module.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <cstring>

#include "compiler/module_translator.hpp"
#include "compiler/refusal.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;

std::string printed(const auto& thing) {
  std::string text;
  llvm::raw_string_ostream(text) << thing;
  return text;
}

/// "kernel(float*)::tile" is known to its author as "tile".
std::string short_name(llvm::StringRef symbol) {
  const std::string name = llvm::demangle(symbol.split(".static.").first);
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::uint64_t element_count(const llvm::Type* type) {
  if (const auto* vector = dyn_cast<llvm::FixedVectorType>(type)) return vector->getNumElements();
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

bool has_elements(const llvm::Type* type) { return type->isVectorTy() || type->isAggregateType(); }

std::optional<llvm::APInt> constant_bits(const llvm::Constant& value) {
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(&value)) return integer->getValue();
  if (const auto* real = dyn_cast<llvm::ConstantFP>(&value)) {
    return real->getValue().bitcastToAPInt();
  }
  return std::nullopt;
}

}  // namespace

Widths widths_of(const llvm::Type* type) {
  Widths widths;
  if (has_elements(type)) {
    for (std::uint64_t i = 0; i < element_count(type); ++i) {
      llvm::append_range(widths, widths_of(type->getContainedType(type->isStructTy() ? i : 0)));
    }
  } else if (type->isPointerTy() && type->getPointerAddressSpace() <= 6) {
    widths = {64};
  } else if (type->isPointerTy() && type->getPointerAddressSpace() == kDescriptorSpace) {
    widths = {64, 64};
  } else if (type->isIntegerTy() || type->is16bitFPTy() || type->isFloatTy() ||
             type->isDoubleTy()) {
    for (int left = type->getScalarSizeInBits(); left > 0; left -= 64) {
      widths.push_back(std::min(left, 64));
    }
  } else if (!type->isVoidTy()) {
    throw Refusal("the type " + printed(*type));
  }
  return widths;
}

Word ModuleTranslator::word(const llvm::Constant& value) {
  if (const auto* symbol = dyn_cast<llvm::GlobalValue>(&value)) {
    if (const auto* alias = dyn_cast<llvm::GlobalAlias>(symbol)) return word(*alias->getAliasee());
    const auto found = addresses_.find(symbol);
    if (found != addresses_.end()) return found->second;
    if (symbol->hasExternalWeakLinkage()) return {};
    if (!symbol->isDeclaration()) throw Refusal("the variable " + short_name(symbol->getName()));
    refuse_undefined(isa<llvm::Function>(symbol) ? "function" : "variable",
                     llvm::demangle(symbol->getName()));
  }
  if (value.isNullValue() || isa<llvm::UndefValue>(value)) return {};
  if (const auto bits = constant_bits(value)) return {bits->getZExtValue()};
  if (const auto* step = dyn_cast<llvm::GEPOperator>(&value)) {
    llvm::APInt offset(layout.getIndexTypeSizeInBits(step->getType()), 0);
    if (step->accumulateConstantOffset(layout, offset)) {
      Word base = word(*cast<llvm::Constant>(step->getPointerOperand()));
      base.value += offset.getSExtValue();
      return base;
    }
  }
  if (const auto* expression = dyn_cast<llvm::ConstantExpr>(&value)) {
    if (expression->isCast()) return word(*expression->getOperand(0));
    const bool adds = expression->getOpcode() == llvm::Instruction::Add;
    if (adds || expression->getOpcode() == llvm::Instruction::Sub) {
      const Word a = word(*expression->getOperand(0));
      const Word b = word(*expression->getOperand(1));
      if (b.global < 0) return {adds ? a.value + b.value : a.value - b.value, a.global};
      if (!adds && a.global == b.global) return {a.value - b.value};
    }
  }
  throw Refusal("the constant " + printed(value));
}

Parts ModuleTranslator::constant(const llvm::Constant& value, Needs& needs) {
  // Without the data layout, LLVM leaves a cast between vectors of different lengths unfolded.
  if (isa<llvm::ConstantExpr>(value) && !value.getType()->isPointerTy()) {
    const llvm::Constant* folded = llvm::ConstantFoldConstant(&value, layout);
    if (!isa<llvm::ConstantExpr>(folded)) return constant(*folded, needs);
  }
  Parts parts;
  if (has_elements(value.getType())) {
    for (unsigned i = 0; i < element_count(value.getType()); ++i) {
      const llvm::Constant* element = value.getAggregateElement(i);
      if (!element) throw Refusal("the constant " + printed(value));
      llvm::append_range(parts, constant(*element, needs));
    }
    return parts;
  }
  const auto bits = constant_bits(value);
  for (const unsigned width : widths_of(value.getType())) {
    const Word part =
        bits ? Word{bits->extractBitsAsZExtValue(width, 64 * parts.size())} : word(value);
    if (!bits && space_of(part.value) == Space::shared) {
      needs.shared.insert(window_index(part.value));
    }
    parts.push_back(presets.constant(part, width > 32));
  }
  return parts;
}

void ModuleTranslator::initialize(Global& global, const llvm::Constant& value,
                                  std::uint64_t offset) {
  if (value.isNullValue() || isa<llvm::UndefValue>(value)) return;
  global.contents.resize(global.variable.bytes);
  llvm::Type* type = value.getType();
  if (const auto* data = dyn_cast<llvm::ConstantDataSequential>(&value)) {
    llvm::copy(data->getRawDataValues(), &global.contents[offset]);
  } else if (has_elements(type)) {
    auto* record = dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; i < element_count(type); ++i) {
      const std::uint64_t at = record ? layout.getStructLayout(record)->getElementOffset(i)
                                      : layout.getTypeAllocSize(type->getContainedType(0)) * i;
      initialize(global, *value.getAggregateElement(i), offset + at);
    }
  } else if (const auto bits = constant_bits(value)) {
    std::memcpy(&global.contents[offset], bits->getRawData(), layout.getTypeStoreSize(type));
  } else {
    global.pointers.push_back({offset, word(value)});
  }
}

void ModuleTranslator::place_variables() {
  program.shared.push_back({"dynamic shared memory", 0});
  std::vector<const llvm::GlobalVariable*> placed;
  for (const llvm::GlobalVariable& variable : module_.globals()) {
    if (variable.getName() == "llvm.global_ctors") throw Refusal("device-side constructors");
    if (variable.getName().starts_with("llvm.")) continue;
    const Variable described{short_name(variable.getName()),
                             layout.getTypeAllocSize(variable.getValueType())};
    if (variable.getAddressSpace() == kSharedSpace) {
      // As in AMD's back end, only an external array of no size is the launch's dynamic memory.
      const bool is_dynamic = variable.isDeclaration() && described.bytes == 0;
      const std::size_t window = is_dynamic ? 0 : program.shared.size();
      if (window == kWindows) throw Refusal("this many shared variables in one file");
      if (window != 0) program.shared.push_back(described);
      addresses_[&variable] = {window_address(Space::shared, window)};
    } else if (variable.hasInitializer()) {
      addresses_[&variable] = {0, static_cast<std::int64_t>(placed.size())};
      placed.push_back(&variable);
      program.globals.push_back(
          {variable.getName().str(), described, {}, {}, !variable.isConstant()});
    }
  }
  for (std::size_t i = 0; i < placed.size(); ++i) {
    initialize(program.globals[i], *placed[i]->getInitializer(), 0);
  }
}

}  // namespace hipemu
