// MFMA. The operands are A, B, C, and the modifiers cbsz, abid and blgp.
#include "compiler/intrinsics/call.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

constexpr std::uint32_t kXf32Bits = 0xFFFFE000;

/// cbsz and abid have each group of blocks take A from one of them. `fields` holds the bits of the
/// lane number to replace, and above those their replacement.
std::uint32_t lane_of_a(unsigned lane, unsigned fields) {
  return (lane & ~fields) | fields / kLanes;
}

std::uint32_t lane_of_b(unsigned lane, unsigned blgp) {
  if (blgp == 3) return (lane + 16) % kLanes;
  return blgp < 3 ? lane % 32 + 32 * (blgp - 1) : lane % 16 + 16 * (blgp - 4);
}

Parts multiply(const Call& call, const MatrixShape& shape) {
  Emitter& emit = call.emit;
  if (call.chip().matrix_cores == MatrixCores::none) throw call.refusal("on this chip");
  const unsigned group = 1U << call.immediate(3) % 8;
  const unsigned chosen = call.immediate(4);
  const unsigned blgp = call.immediate(5);
  const bool is_xf32 = shape.name.ends_with("xf32");
  const bool takes_blgp = shape.blocks > 1 || (shape.a == Format::f32 && !is_xf32);
  if (group > shape.blocks || chosen >= group || blgp > (takes_blgp ? 7 : 0) ||
      (shape.a == Format::f64 && (group > 1 || blgp != 0))) {
    throw call.refusal("with these modifiers");
  }

  const std::array sources{
      group > 1 ? emit.table(lane_of_a, shape.n * (group - 1 + kLanes * chosen)) : Reg{},
      blgp != 0 ? emit.table(lane_of_b, blgp) : Reg{}};
  for (const unsigned operand : {0U, 1U}) {
    Parts items = call.parts(operand);
    if (sources[operand]) items = shuffle(emit, items, sources[operand], flag::any_lane);
    for (Reg& item : items) {
      if (shape.packed()) item = emit.resize(item, true);
      if (is_xf32) item = emit.op(Op::bit_and, item, kXf32Bits);
    }
    call.translator.stage(items, operand * shape.input_slots());
  }
  call.translator.stage(call.parts(2), 2 * shape.input_slots());
  emit.effect({.op = Op::matrix, .imm = &shape - kMatrixShapes.begin()});
  return call.translator.unstage(widths_of(call.source.getType()), 2 * shape.input_slots());
}

}  // namespace

Meanings matrix_meanings() {
  Meanings meanings;
  for (const MatrixShape& shape : kMatrixShapes) {
    meanings["amdgcn.mfma." + std::string(shape.name)] = [&shape](const Call& call) {
      return multiply(call, shape);
    };
  }
  return meanings;
}

}  // namespace hipemu
