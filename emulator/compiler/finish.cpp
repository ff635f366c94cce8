#include <algorithm>
#include <limits>
#include <ranges>

#include "compiler/emitter.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

/// Calls `visit` on each frame register of an instruction, the result last.
void for_each_frame_reg(Instruction& instruction, auto visit) {
  for (Reg* reg : {&instruction.a, &instruction.b, &instruction.c, &instruction.out}) {
    if (reg->bank() == Bank::frame) visit(*reg);
  }
}

std::array<Span*, 3> spans(Block& block) {
  return {&block.body, &block.edges[0].moves, &block.edges[1].moves};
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
  std::vector<Instruction> kept;
  for (Block& block : function.blocks) {
    for (Span* span : spans(block)) {
      const auto old = std::span(function.code).subspan(span->first, span->count);
      span->first = kept.size();
      std::ranges::copy_if(old, std::back_inserter(kept), is_needed);
      span->count = kept.size() - span->first;
    }
  }
  function.code = std::move(kept);
}

struct Interval {
  std::uint32_t first = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t last = 0;
  bool wide = false;
};

/// Execution only moves forward through the code, except around a loop. So a value needs its rows
/// from its first mention to its last, and throughout any loop that it enters or leaves.
std::vector<Interval> lifetimes(Function& function) {
  std::vector<Interval> lives(function.frame_rows);
  const auto mention = [&](Reg reg, std::uint32_t at) {
    Interval& life = lives[reg.row()];
    life = {std::min(life.first, at), std::max(life.last, at), reg.wide()};
  };
  for (std::uint32_t at = 0; at < function.code.size(); ++at) {
    for_each_frame_reg(function.code[at], [&](Reg reg) { mention(reg, at); });
  }
  std::vector<Interval> loops;  // Inner loops end first.
  for (std::uint32_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    const Span last_moves = block.edges[1].moves;
    if (block.operand.bank() == Bank::frame) mention(block.operand, block.edges[0].moves.first);
    const int edges = block.exit == Exit::leave ? 0 : block.exit == Exit::branch ? 2 : 1;
    for (const Edge& edge : std::span(block.edges).first(edges)) {
      if (edge.target > index) continue;
      loops.push_back(
          {function.blocks[edge.target].body.first, last_moves.first + last_moves.count});
    }
  }
  for (Interval& life : lives) {
    for (const Interval& loop : loops) {
      if (life.first < loop.first && life.last >= loop.first) {
        life.last = std::max(life.last, loop.last);
      }
      if (life.last >= loop.last && life.first < loop.last) {
        life.first = std::min(life.first, loop.first);
      }
    }
  }
  return lives;
}

void allocate_registers(Function& function) {
  const std::vector<Interval> lives = lifetimes(function);
  std::vector<std::vector<std::uint32_t>> born(function.code.size() + 1);
  std::vector<std::vector<std::uint32_t>> dying(born.size());
  for (std::uint32_t id = 0; id < lives.size(); ++id) {
    if (lives[id].first > lives[id].last) continue;
    born[lives[id].first].push_back(id);
    dying[lives[id].last].push_back(id);
  }

  std::vector<std::uint32_t> rows(lives.size());
  std::array<std::vector<std::uint32_t>, 2> spare;  // The latest is likeliest to be in the cache.
  function.frame_rows = 0;
  for (std::size_t at = 0; at < born.size(); ++at) {
    for (const std::uint32_t id : born[at]) {
      auto& pool = spare[lives[id].wide];
      if (pool.empty()) {
        pool.push_back(function.frame_rows);
        function.frame_rows += lives[id].wide ? 2 : 1;
      }
      rows[id] = pool.back();
      pool.pop_back();
    }
    for (const std::uint32_t id : dying[at]) spare[lives[id].wide].push_back(rows[id]);
  }

  const auto rename = [&](Reg& reg) { reg = Reg(Bank::frame, rows[reg.row()], reg.wide()); };
  for (Instruction& instruction : function.code) for_each_frame_reg(instruction, rename);
  for (Block& block : function.blocks) {
    if (block.operand.bank() == Bank::frame) rename(block.operand);
  }
}

/// Roughly nanoseconds. Budgets count these, so they must not depend on the machine.
std::uint32_t cost(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::matrix) {
    const MatrixShape& shape = kMatrixShapes[instruction.imm];
    return 40 + shape.n * shape.n * shape.k * shape.blocks / 64;
  }
  if (op == Op::atomic || op == Op::frem || (op >= Op::ldexp && op <= Op::two_over_pi)) return 200;
  if (op >= Op::udiv && op <= Op::srem) return 25;
  if (op >= Op::shuffle && op <= Op::write) return 20;
  return instruction.out.wide() || instruction.a.wide() ? 4 : 3;
}

}  // namespace

void finish(Function& function) {
  drop_unused(function);
  allocate_registers(function);
  for (Block& block : function.blocks) {
    block.cost = 5;
    for (const Span* span : spans(block)) {
      for (const auto& instruction : std::span(function.code).subspan(span->first, span->count)) {
        block.cost += cost(instruction);
      }
    }
  }
}

}  // namespace hipemu
