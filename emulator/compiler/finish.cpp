#include "compiler/finish.hpp"

#include <algorithm>
#include <utility>

#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

/// Keeps only some instructions, and leaves them in the order of their blocks.
void filter_code(Function& function, auto keep) {
  std::vector<Instruction> kept;
  for (Block& block : function.blocks) {
    for (Span* span : spans(block)) {
      const auto old = code_of(function, *span);
      span->first = kept.size();
      std::ranges::copy_if(old, std::back_inserter(kept), keep);
      span->count = kept.size() - span->first;
    }
  }
  function.code = std::move(kept);
}

void drop_unused(Function& function) {
  std::vector<bool> used(function.frame_rows);
  const auto use = [&](Reg reg) {
    if (reg.bank() == Bank::frame) used[reg.row()] = true;
  };
  const auto is_needed = [&](const Instruction& instruction) {
    return has_effect(instruction) || used[instruction.out.row()];
  };
  for (const Block& block : function.blocks) use(block.operand);
  // A use around a loop is only seen on the next sweep.
  for (std::vector<bool> before; before != used;) {
    before = used;
    for (std::size_t i = function.code.size(); i-- > 0;) {
      if (is_needed(function.code[i])) for_each_frame_reg(function.code[i], use);
    }
  }
  filter_code(function, is_needed);
}

/// A block that only counts coverage and jumps ahead becomes part of the edge that leads to it.
void bypass_empty_blocks(Function& function) {
  std::vector<int> entries(function.blocks.size());
  for (Block& block : function.blocks) {
    for (const Edge& edge : edges_of(block)) ++entries[edge.target];
  }
  const auto is_empty = [&](std::uint32_t index) {
    const Block& block = function.blocks[index];
    return entries[index] == 1 && block.exit == Exit::jump && block.edges[0].target > index &&
           std::ranges::all_of(code_of(function, block.body),
                               [](const Instruction& in) { return in.op == Op::cover; });
  };
  for (Block& block : function.blocks) {
    for (Edge& edge : edges_of(block)) {
      while (block.exit <= Exit::branch && is_empty(edge.target)) {
        const Block bypassed = std::exchange(function.blocks[edge.target], {});
        std::vector<Instruction> joined;
        for (const Span span : {edge.moves, bypassed.body, bypassed.edges[0].moves}) {
          std::ranges::copy(code_of(function, span), std::back_inserter(joined));
        }
        edge = {bypassed.edges[0].target,
                {static_cast<std::uint32_t>(function.code.size()),
                 static_cast<std::uint32_t>(joined.size())}};
        function.code.insert(function.code.end(), joined.begin(), joined.end());
      }
    }
  }
}

void lift_covers(Function& function) {
  for (Block& block : function.blocks) {
    for (Span* span : spans(block)) {
      const auto code = code_of(function, *span);
      const auto cover = std::ranges::find(code, Op::cover, &Instruction::op);
      if (cover != code.end()) span->edge = std::exchange(*cover, {.op = Op::move}).imm;
    }
  }
}

/// Roughly nanoseconds. Budgets count these, so they must not depend on the machine.
std::uint32_t cost(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::matrix) {
    const MatrixShape& shape = kMatrixShapes[instruction.imm];
    return 40 + shape.n * shape.n * shape.k * shape.blocks / (shape.scaled ? 4 : 64);
  }
  if (op == Op::atomic || op == Op::frem || (op >= Op::ldexp && op <= Op::two_over_pi)) return 200;
  if (op >= Op::udiv && op <= Op::srem) return 25;
  if (op >= Op::shuffle && op <= Op::write) return 20;
  return instruction.out.wide() || instruction.a.wide() ? 4 : 3;
}

}  // namespace

void finish(Function& function) {
  drop_unused(function);
  coalesce_moves(function);
  bypass_empty_blocks(function);
  lift_covers(function);
  filter_code(function, [](const Instruction& in) { return in.op != Op::move || in.out != in.a; });
  allocate_registers(function);
  for (Block& block : function.blocks) {
    block.cost = 5;
    for (const Span* span : spans(block)) {
      for (const Instruction& in : code_of(function, *span)) block.cost += cost(in);
    }
  }
}

}  // namespace hipemu
