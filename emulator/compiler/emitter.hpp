// Builds instructions and the registers they name. Knows nothing of LLVM.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "program/program.hpp"

namespace hipemu {

/// The registers of one value: one for each element of a vector or aggregate, and one for each 64
/// bits of a long integer.
using Parts = std::vector<Reg>;
using Widths = std::vector<unsigned>;

/// The registers that the runtime fills in before a launch. Each is made once.
class Presets {
 public:
  explicit Presets(Program& program) : program_(program) {}

  Reg constant(Word word, bool wide);
  Reg table(const LaneTable& lanes);
  Reg input(Field field);
  std::optional<std::uint64_t> value_of(Reg reg) const;

 private:
  Program& program_;
  std::map<std::pair<Word, bool>, Reg> constants_;
  std::map<Reg, std::uint64_t> values_;
  std::map<LaneTable, Reg> tables_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Reg> inputs_;
};

class Emitter {
 public:
  Emitter(Function& function, Presets& presets) : function_(function), presets_(presets) {}

  std::uint32_t site = 0;          ///< Given to each new instruction.
  bool flushes_denormals = false;  ///< In the operands and results of float arithmetic.

  /// Frame registers are numbered without reuse until allocate_registers.
  Reg fresh(bool wide) { return {Bank::frame, function_.frame_rows++, wide}; }
  Reg narrow(std::uint32_t value) { return presets_.constant({value}, false); }
  Reg wide(std::uint64_t value) { return presets_.constant({value}, true); }
  Reg like(Reg other, std::uint64_t value) { return other.wide() ? wide(value) : narrow(value); }
  Reg table(std::uint32_t (*of_lane)(unsigned lane, unsigned parameter), unsigned parameter = 0);

  void effect(Instruction instruction);
  Reg value(bool wide, Instruction instruction);
  /// For operations whose result is as wide as their first operand.
  Reg op(Op op, Reg a, Reg b = {}, Reg c = {});
  Reg op(Op op, Reg a, std::uint64_t b) { return this->op(op, a, like(a, b)); }
  Reg compare(Op op, Reg a, Reg b) { return value(false, {.op = op, .a = a, .b = b}); }
  Reg select(Reg condition, Reg yes, Reg no);
  void move(Reg to, Reg from) { effect({.op = Op::move, .out = to, .a = from}); }

  /// A float as arithmetic sees it: 0 if it is denormal and the function flushes those.
  Reg flushed(Reg a);
  Reg resize(Reg a, bool wide);
  Reg sign_extend(Reg a, unsigned bits, bool wide);
  /// The same number, read with a sign, in all the bits of its lane.
  Reg with_sign(Reg a, unsigned bits) { return sign_extend(a, bits, a.wide()); }
  /// Clears all but the low bits.
  Reg clip(Reg a, unsigned bits);
  Reg extract(Reg a, unsigned first, unsigned bits);

  /// Cuts the same bits at other places, starting from bit `first`. Bits outside `parts` are zero.
  Parts repack(const Parts& parts, const Widths& from, const Widths& to, int first = 0);

 private:
  struct Slice {
    Reg of;
    unsigned first;
    unsigned bits;
  };
  Slice origin(Slice slice) const;
  Reg join(std::span<const std::pair<Slice, unsigned>> pieces, unsigned bits);

  Function& function_;
  Presets& presets_;
  std::map<Reg, Slice> slices_;  ///< Lets unpacking and packing again cancel out.
  std::set<Reg> without_denormals_;
};

}  // namespace hipemu
