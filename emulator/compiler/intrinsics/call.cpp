#include "compiler/intrinsics/call.hpp"

#include <llvm/Demangle/Demangle.h>

namespace hipemu {
namespace {

/// HIP's headers and its device library disagree on some signatures, and getCalledFunction would
/// give nothing for those.
const llvm::Function& callee_of(const Call& call) {
  return *llvm::cast<llvm::Function>(call.source.getCalledOperand());
}

Meanings all_meanings() {
  Meanings all;
  for (const auto table : {launch_meanings, library_meanings, memory_meanings, integer_meanings,
                           real_meanings, conversion_meanings, wave_meanings, matrix_meanings}) {
    all.merge(table());
  }
  return all;
}

}  // namespace

std::uint64_t Call::immediate(unsigned i) const {
  const auto value = known(i);
  if (!value) throw refusal("with a variable control");
  return *value;
}

Refusal Call::refusal(const std::string& detail) const {
  const llvm::Function& callee = callee_of(*this);
  return Refusal((callee.isIntrinsic() ? "the intrinsic " : "the function ") +
                 llvm::demangle(callee.getName()) + (detail.empty() ? "" : " " + detail));
}

Parts translate_declared(const Call& call) {
  static const Meanings meanings = all_meanings();
  const llvm::Function& callee = callee_of(call);
  llvm::StringRef name = callee.getName();
  if (const auto id = callee.getIntrinsicID()) {
    name = llvm::Intrinsic::getBaseName(id).drop_front(std::strlen("llvm."));
  } else if (name.starts_with(kUnsetFunction)) {
    name = kUnsetFunction;
  } else if (!name.starts_with("__") && !name.starts_with("hipemu.")) {
    if (callee.isIntrinsic()) throw call.refusal();
    refuse_undefined("function", llvm::demangle(name));
  }
  const auto meaning = meanings.find(std::string_view(name));
  if (meaning == meanings.end()) throw call.refusal();
  return meaning->second(call);
}

Meaning for_each_element(std::function<Reg(const Element&)> compute) {
  return [compute = std::move(compute)](const Call& call) {
    const llvm::Type* type = call.type(0)->getScalarType();
    const unsigned bits = type->getScalarSizeInBits();
    if (bits > 64) throw call.refusal();
    Parts out;
    for (std::size_t i = 0; i < call.parts(0).size(); ++i) {
      const auto element = [&](unsigned operand) {
        if (operand >= call.source.arg_size()) return Reg{};
        const Parts& elements = call.parts(operand);
        return elements[i % elements.size()];
      };
      out.push_back(compute({call, call.emit, type, bits, element(0), element(1), element(2)}));
    }
    return out;
  };
}

}  // namespace hipemu
