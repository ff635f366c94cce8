// Only registers that moves alone write are joined. A move leaves inactive lanes as they are, so
// for these registers each lane can be reasoned about like a thread of its own.
#include <llvm/ADT/BitVector.h>

#include <numeric>

#include "compiler/finish.hpp"

namespace hipemu {
namespace {

using llvm::BitVector;

class Coalescer {
 public:
  explicit Coalescer(Function& function) : function_(function), ids_(function.frame_rows, -1) {
    for (const Instruction& in : function.code) {
      if (in.op != Op::move || in.out.bank() != Bank::frame || id(in.out) >= 0) continue;
      ids_[in.out.row()] = static_cast<int>(rows_.size());
      rows_.push_back(in.out.row());
    }
    live_in_.assign(function.blocks.size(), BitVector(rows_.size()));
    conflicts_.assign(rows_.size(), BitVector(rows_.size()));
    members_ = conflicts_;
    for (std::size_t i = 0; i < rows_.size(); ++i) members_[i].set(i);
    leaders_.resize(rows_.size());
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  void run() {
    while (sweep()) {
    }
    for (const Instruction& in : function_.code) {
      if (in.op == Op::move && id(in.out) >= 0 && id(in.a) >= 0) join(id(in.out), id(in.a));
    }
    rename_registers(function_, [&](std::uint32_t row) {
      return ids_[row] < 0 ? row : rows_[leaders_[ids_[row]]];
    });
  }

 private:
  int id(Reg reg) const { return reg.bank() == Bank::frame ? ids_[reg.row()] : -1; }

  /// Goes backwards over some code. What is written conflicts with what is live, but for its
  /// source.
  void step_back(Span span, BitVector& live) {
    const auto code = code_of(function_, span);
    for (auto in = code.rbegin(); in != code.rend(); ++in) {
      if (const int written = id(in->out); written >= 0) {
        live.reset(written);
        if (id(in->a) >= 0) live.reset(id(in->a));
        conflicts_[written] |= live;
      }
      for (const Reg operand : {in->a, in->b, in->c}) {
        if (id(operand) >= 0) live.set(id(operand));
      }
    }
  }

  /// Returns whether more was found to be live.
  bool sweep() {
    bool changed = false;
    for (std::size_t index = function_.blocks.size(); index-- > 0;) {
      Block& block = function_.blocks[index];
      BitVector live(rows_.size());
      for (const Edge& edge : edges_of(block)) {
        BitVector along = live_in_[edge.target];
        step_back(edge.moves, along);
        live |= along;
      }
      if (id(block.operand) >= 0) live.set(id(block.operand));
      step_back(block.body, live);
      changed |= live != live_in_[index];
      live_in_[index] = std::move(live);
    }
    return changed;
  }

  void join(int first, int second) {
    const int a = leaders_[first];
    const int b = leaders_[second];
    if (a == b || conflicts_[a].anyCommon(members_[b]) || conflicts_[b].anyCommon(members_[a])) {
      return;
    }
    conflicts_[a] |= conflicts_[b];
    members_[a] |= members_[b];
    for (const unsigned member : members_[b].set_bits()) leaders_[member] = a;
  }

  Function& function_;
  std::vector<int> ids_;  ///< By row; -1 for a register that is not a candidate.
  std::vector<std::uint32_t> rows_;
  std::vector<BitVector> live_in_;
  std::vector<BitVector> conflicts_;
  std::vector<BitVector> members_;
  std::vector<int> leaders_;
};

}  // namespace

void coalesce_moves(Function& function) { Coalescer(function).run(); }

}  // namespace hipemu
