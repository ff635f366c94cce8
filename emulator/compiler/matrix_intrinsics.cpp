// MFMA. The operands are A, B, C, and the modifiers cbsz, abid and blgp.
#include "compiler/translator.hpp"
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

}  // namespace

Parts Translator::matrix(const Call& call, llvm::StringRef name) {
  const auto* shape = std::ranges::find(kMatrixShapes, std::string_view(name), &MatrixShape::name);
  const std::string full_name = call.getCalledFunction()->getName().str();
  if (shape == kMatrixShapes.end()) throw Refusal("the intrinsic " + full_name);
  const unsigned group = 1U << immediate(call, 3) % 8;
  const unsigned chosen = immediate(call, 4);
  const unsigned blgp = immediate(call, 5);
  const bool is_xf32 = name.ends_with("xf32");
  const bool takes_blgp = shape->blocks > 1 || (shape->a == Format::f32 && !is_xf32);
  if (group > shape->blocks || chosen >= group || blgp > (takes_blgp ? 7 : 0) ||
      (shape->a == Format::f64 && (group > 1 || blgp != 0))) {
    throw Refusal("these modifiers of " + full_name);
  }

  const std::array sources{
      group > 1 ? emit_.table(lane_of_a, shape->n * (group - 1 + kLanes * chosen)) : Reg{},
      blgp != 0 ? emit_.table(lane_of_b, blgp) : Reg{}};
  for (const unsigned operand : {0U, 1U}) {
    const llvm::Value* value = call.getArgOperand(operand);
    Parts items =
        sources[operand] ? shuffle(value, sources[operand], flag::any_lane) : parts(value);
    for (Reg& item : items) {
      if (shape->packed()) item = emit_.resize(item, true);
      if (is_xf32) item = emit_.op(Op::bit_and, item, kXf32Bits);
    }
    stage(items, operand * shape->input_slots());
  }
  stage(parts(call.getArgOperand(2)), 2 * shape->input_slots());
  emit_.effect({.op = Op::matrix, .imm = shape - kMatrixShapes.begin()});
  return unstage(widths_of(call.getType()), 2 * shape->input_slots());
}

}  // namespace hipemu
