// Instructions that only rearrange the parts of values. Most of them cost nothing at run time.
#include "compiler/translator.hpp"

namespace hipemu {
namespace {

/// How many parts of an aggregate come before the member that `indices` name.
std::size_t parts_before(llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
  std::size_t count = 0;
  for (const unsigned index : indices) {
    for (unsigned i = 0; i < index; ++i) {
      count += widths_of(llvm::ExtractValueInst::getIndexedType(type, i)).size();
    }
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  return count;
}

}  // namespace

Translator::Result Translator::rearrangement(const llvm::Instruction& instruction) {
  const auto operand = [&](unsigned i) -> const Parts& { return parts(instruction.getOperand(i)); };
  const auto count = [&] { return widths_of(instruction.getType()).size(); };
  // Picks `yes` if element number `element` is the one that an operand names.
  const auto pick = [&](unsigned index_operand, std::size_t element, Reg yes, Reg no) {
    const Reg index = operand(index_operand)[0];
    if (const auto known = module_.presets.value_of(index)) return *known == element ? yes : no;
    return emit_.select(emit_.compare(Op::eq, index, emit_.like(index, element)), yes, no);
  };

  switch (instruction.getOpcode()) {
    case llvm::Instruction::Freeze: return operand(0);
    case llvm::Instruction::AddrSpaceCast:
      if (operand(0).size() != count()) return std::nullopt;
      return operand(0);
    case llvm::Instruction::BitCast:
      return emit_.repack(operand(0), widths_of(instruction.getOperand(0)->getType()),
                          widths_of(instruction.getType()));
    case llvm::Instruction::ExtractValue: {
      const auto& extract = llvm::cast<llvm::ExtractValueInst>(instruction);
      const auto first =
          operand(0).begin() + parts_before(extract.getOperand(0)->getType(), extract.getIndices());
      return Parts(first, first + count());
    }
    case llvm::Instruction::InsertValue: {
      const auto& insert = llvm::cast<llvm::InsertValueInst>(instruction);
      Parts out = operand(0);
      llvm::copy(operand(1), out.begin() + parts_before(insert.getType(), insert.getIndices()));
      return out;
    }
    case llvm::Instruction::ExtractElement: {
      const Parts& in = operand(0);
      const std::size_t each = count();
      Parts out(in.begin(), in.begin() + each);
      for (std::size_t i = each; i < in.size(); ++i) {
        out[i % each] = pick(1, i / each, in[i], out[i % each]);
      }
      return out;
    }
    case llvm::Instruction::InsertElement: {
      Parts out = operand(0);
      const Parts& element = operand(1);
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = pick(2, i / element.size(), element[i % element.size()], out[i]);
      }
      return out;
    }
    case llvm::Instruction::ShuffleVector: {
      Parts both = operand(0);
      llvm::append_range(both, operand(1));
      const std::size_t each = widths_of(instruction.getType()->getScalarType()).size();
      Parts out;
      for (const int element : llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask()) {
        llvm::append_range(out, llvm::ArrayRef(both).slice(std::max(element, 0) * each, each));
      }
      return out;
    }
    case llvm::Instruction::Select: {
      const Parts& condition = operand(0);
      Parts out = operand(1);
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = emit_.select(condition[i * condition.size() / out.size()], out[i], operand(2)[i]);
      }
      return out;
    }
    default: return std::nullopt;
  }
}

}  // namespace hipemu
