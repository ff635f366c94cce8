// Calls that have no body: LLVM's intrinsics, and the parts of AMD's device library that talk to
// the driver. Each file of this folder has a table of what some of them mean.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "compiler/translator.hpp"

namespace hipemu {

/// One call that is being translated.
struct Call {
  Translator& translator;
  Emitter& emit;
  const llvm::CallInst& source;

  const llvm::Value* operand(unsigned i) const { return source.getArgOperand(i); }
  llvm::Type* type(unsigned i) const { return operand(i)->getType(); }
  const Parts& parts(unsigned i) const { return translator.parts(operand(i)); }
  /// The register of an operand that has just one.
  Reg operator[](unsigned i) const { return translator.reg(operand(i)); }
  /// The bits of an operand, cut into `count` fields of `bits` each.
  Parts fields(unsigned i, unsigned count, unsigned bits) const {
    return emit.repack(parts(i), widths_of(type(i)), Widths(count, bits));
  }
  /// The result whose bits are these fields of `bits` each.
  Parts result_of(const Parts& fields, unsigned bits) const {
    return emit.repack(fields, Widths(fields.size(), bits), widths_of(source.getType()));
  }

  std::optional<std::uint64_t> known(unsigned i) const {
    return translator.module().presets.value_of((*this)[i]);
  }
  /// The value of an operand that is modelled only as a constant.
  std::uint64_t immediate(unsigned i) const;

  const Chip& chip() const { return translator.module().program.chip(); }
  /// Says that this call is not modelled, at least with these operands or on this chip.
  Refusal refusal(const std::string& detail = "") const;
};

/// Emits the code of a call, and returns its result.
using Meaning = std::function<Parts(const Call&)>;
/// By name. An intrinsic is named without "llvm.", and without the suffixes for its types.
using Meanings = std::map<std::string, Meaning, std::less<>>;

Meanings launch_meanings();
Meanings library_meanings();
Meanings memory_meanings();
Meanings integer_meanings();
Meanings real_meanings();
Meanings conversion_meanings();
Meanings wave_meanings();
Meanings matrix_meanings();

/// Throws a Refusal if no table has the callee.
Parts translate_declared(const Call& call);

/// One element of each operand of a call that works on scalars and on vectors alike.
struct Element {
  const Call& call;
  Emitter& emit;
  const llvm::Type* type;  ///< Of `a`.
  unsigned bits;           ///< Likewise.
  Reg a, b, c;
};

Meaning for_each_element(std::function<Reg(const Element&)> compute);

/// The value that `fallback` has, or else 0, stands in for a lane that cannot be read.
Parts shuffle(Emitter& emit, const Parts& value, Reg lane, std::uint8_t flags,
              const Parts& fallback = {});
/// Gives every lane the value of the first active one.
Parts read_first_lane(Emitter& emit, const Parts& value);
Reg lane_number(Emitter& emit);

}  // namespace hipemu
