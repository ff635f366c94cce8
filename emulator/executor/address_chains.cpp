#include "executor/address_chains.hpp"

namespace hipemu {
namespace {

bool continues_chain(Op op) {
  return op == Op::move || op == Op::select || op == Op::resize || op == Op::sign_extend ||
         op == Op::index || op == Op::add || op == Op::sub || op == Op::mul || op == Op::shl;
}

/// A bit for each row of a frame whose value is on its way into an address.
class NeededRows {
 public:
  explicit NeededRows(u32 rows) : words_(rows / 64 + 1) {}

  void add(Reg reg) {
    if (reg.bank() == Bank::frame) words_[reg.row() / 64] |= lane_bit(reg.row() % 64);
  }
  void add(const NeededRows& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  }

  /// Returns whether the register was needed. A slot always is, since a call may pass it on.
  bool take(Reg reg) {
    if (reg.bank() != Bank::frame) return reg.bank() == Bank::wave;
    u64& word = words_[reg.row() / 64];
    const bool was_needed = has_lane(word, reg.row() % 64);
    word &= ~lane_bit(reg.row() % 64);
    return was_needed;
  }

  bool operator==(const NeededRows&) const = default;

 private:
  std::vector<u64> words_;
};

void trace_back(const Function& function, Span span, NeededRows& needed, std::vector<u8>& chains) {
  for (u32 i = span.first + span.count; i-- > span.first;) {
    const Instruction& in = function.code[i];
    if (in.op == Op::access || in.op == Op::buffer_access) {
      chains[i] = 1;
      needed.add(in.op == Op::access ? in.a : in.c);
    } else if (needed.take(in.out)) {
      chains[i] = 1;
      if (!continues_chain(in.op)) continue;
      for (const Reg operand : {in.a, in.b, in.c}) needed.add(operand);
    }
  }
}

}  // namespace

std::vector<u8> find_address_chains(const Function& function) {
  std::vector<u8> chains(function.code.size());
  const NeededRows none(function.frame_rows);
  std::vector<NeededRows> at_start(function.blocks.size(), none);
  // A need around a loop is only seen on the next sweep.
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t index = function.blocks.size(); index-- > 0;) {
      const Block& block = function.blocks[index];
      const unsigned edges = block.exit == Exit::branch ? 2 : block.exit == Exit::leave ? 0 : 1;
      NeededRows needed = none;
      for (unsigned edge = 0; edge < edges; ++edge) {
        NeededRows along = at_start[block.edges[edge].target];
        trace_back(function, block.edges[edge].moves, along, chains);
        needed.add(along);
      }
      trace_back(function, block.body, needed, chains);
      changed |= needed != at_start[index];
      at_start[index] = std::move(needed);
    }
  }
  return chains;
}

}  // namespace hipemu
