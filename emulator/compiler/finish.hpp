// The passes over a translated function.
#pragma once

#include <span>

#include "program/program.hpp"

namespace hipemu {

/// Runs them all, and prices each block.
void finish(Function& function);

/// Lets values that are joined by moves share a register, so that the moves go.
void coalesce_moves(Function& function);

/// Lets values that are never live together share rows.
void allocate_registers(Function& function);

/// Calls `visit` on each frame register of an instruction, the result last.
void for_each_frame_reg(Instruction& instruction, auto visit) {
  for (Reg* reg : {&instruction.a, &instruction.b, &instruction.c, &instruction.out}) {
    if (reg->bank() == Bank::frame) visit(*reg);
  }
}

inline std::array<Span*, 3> spans(Block& block) {
  return {&block.body, &block.edges[0].moves, &block.edges[1].moves};
}

inline std::span<Instruction> code_of(Function& function, Span span) {
  return std::span(function.code).subspan(span.first, span.count);
}

inline std::span<Edge> edges_of(Block& block) {
  return std::span(block.edges)
      .first(block.exit == Exit::leave    ? 0
             : block.exit == Exit::branch ? 2
                                          : 1);
}

void rename_registers(Function& function, auto new_row) {
  const auto rename = [&](Reg& reg) { reg = Reg(Bank::frame, new_row(reg.row()), reg.wide()); };
  for (Instruction& instruction : function.code) for_each_frame_reg(instruction, rename);
  for (Block& block : function.blocks) {
    if (block.operand.bank() == Bank::frame) rename(block.operand);
  }
}

}  // namespace hipemu
