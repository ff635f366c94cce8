// How undefined bits pass through arithmetic.
#pragma once

#include "executor/wave.hpp"

namespace hipemu {

/// An operand's value in one lane, and which of its bits mean nothing.
struct Operand {
  u64 value = 0;
  u64 undefined = 0;
};

/// The undefined bits of an instruction's result.
u64 undefined_result(const Instruction& instruction, const Operand& a, const Operand& b,
                     const Operand& c);

/// Whether an operation only moves bits about, as copying and packing do.
bool only_moves_bits(Op op);

}  // namespace hipemu
