#include <algorithm>
#include <limits>

#include "compiler/finish.hpp"

namespace hipemu {
namespace {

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
    Block& block = function.blocks[index];
    const Span last_moves = block.edges[1].moves;
    if (block.operand.bank() == Bank::frame) mention(block.operand, block.edges[0].moves.first);
    for (const Edge& edge : edges_of(block)) {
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

}  // namespace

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

  rename_registers(function, [&](std::uint32_t id) { return rows[id]; });
}

}  // namespace hipemu
