// MFMA. The operands are A, B, C, and the modifiers cbsz, abid and blgp.
#include "compiler/intrinsics/call.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

constexpr std::uint64_t kXf32Bits = 0xFFFFE000FFFFE000;

/// cbsz and abid have each group of blocks take A from one of them. `fields` holds the bits of the
/// lane number to replace, and above those their replacement.
std::uint32_t lane_of_a(unsigned lane, unsigned fields) {
  return (lane & ~fields) | fields / kLanes;
}

std::uint32_t lane_of_b(unsigned lane, unsigned blgp) {
  if (blgp == 3) return (lane + 16) % kLanes;
  return blgp < 3 ? lane % 32 + 32 * (blgp - 1) : lane % 16 + 16 * (blgp - 4);
}

/// Runs the instruction on the A and B that have been staged.
Parts accumulate(const Call& call, const MatrixShape& shape, Instruction instruction = {}) {
  call.translator.stage(call.parts(2), 2 * shape.input_slots());
  instruction.op = Op::matrix;
  instruction.imm = &shape - kMatrixShapes.begin();
  call.emit.effect(instruction);
  return call.translator.unstage(widths_of(call.source.getType()), 2 * shape.input_slots());
}

Parts multiply(const Call& call, const MatrixShape& shape) {
  Emitter& emit = call.emit;
  const unsigned group = 1U << call.immediate(3) % 8;
  const unsigned chosen = call.immediate(4);
  const unsigned blgp = call.immediate(5);
  const bool takes_blgp = shape.blocks > 1 || (shape.a == Format::f32 && !shape.is_xf32());
  if (group > shape.blocks || chosen >= group || blgp > (takes_blgp ? 7 : 0) ||
      (shape.a == Format::f64 && (group > 1 || blgp != 0))) {
    throw call.refusal("with these modifiers");
  }

  const std::array sources{
      group > 1 ? emit.table(lane_of_a, shape.n * (group - 1 + kLanes * chosen)) : Reg{},
      blgp != 0 ? emit.table(lane_of_b, blgp) : Reg{}};
  for (const unsigned operand : {0U, 1U}) {
    Parts words = call.fields(operand, shape.input_slots(), std::min(shape.input_bits(), 64U));
    if (sources[operand]) words = shuffle(emit, words, sources[operand], flag::any_lane);
    if (shape.is_xf32()) words[0] = emit.op(Op::bit_and, words[0], kXf32Bits);
    call.translator.stage(words, operand * shape.input_slots());
  }
  return accumulate(call, shape);
}

/// After C come the formats of A and B, and then for each a byte's number and the word that has its
/// scale there.
Parts multiply_scaled(const Call& call, const MatrixShape& shape) {
  using enum Format;
  constexpr std::array kFormats{e4m3, e5m2, e2m3, e3m2, e2m1};
  constexpr unsigned kScaleOfOne = 127;
  // For two constant zeros, AMD's back end chooses the instruction that does not scale.
  const bool scales = call.known(6) != 0U || call.known(8) != 0U;
  std::array<std::uint8_t, 2> formats{};
  for (const unsigned operand : {0U, 1U}) {
    if (call.immediate(3 + operand) >= kFormats.size()) throw call.refusal("with this format");
    const Format format = kFormats[call.immediate(3 + operand)];
    formats[operand] = static_cast<std::uint8_t>(format);
    // What a narrow format leaves unused is often unset, and must not reach the checkers.
    Parts words = call.fields(operand, shape.input_items() * bits_of(format) / 64, 64);
    words.resize(shape.input_slots() - 1, call.emit.wide(0));
    words.push_back(scales ? call.fields(6 + 2 * operand, 4, 8)[call.immediate(5 + 2 * operand) % 4]
                           : call.emit.narrow(kScaleOfOne));
    call.translator.stage(words, operand * shape.input_slots());
  }
  return accumulate(call, shape, {.flags = formats[0], .size = formats[1]});
}

}  // namespace

Meanings matrix_meanings() {
  Meanings meanings;
  for (const MatrixShape& shape : kMatrixShapes) {
    meanings["amdgcn.mfma." + std::string(shape.name)] = [&shape](const Call& call) {
      const MatrixCores cores = call.chip().matrix_cores;
      if (cores == MatrixCores::none || shape.only_on.value_or(cores) != cores) {
        throw call.refusal("on this chip");
      }
      return shape.scaled ? multiply_scaled(call, shape) : multiply(call, shape);
    };
  }
  return meanings;
}

}  // namespace hipemu
