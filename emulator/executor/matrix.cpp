// Matrix instructions. Products are added to the accumulator one at a time, in ascending k: that is
// the hardware's result for fp32 and fp64, and for any other type whenever every sum is exact.
#include "executor/launch.hpp"
#include "executor/small_floats.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

/// Integers are summed without sign, so that they wrap.
template <Format kFormat>
using Sum = std::conditional_t<kFormat == Format::f64, double,
                               std::conditional_t<kFormat == Format::i8, u32, float>>;

template <Format kFormat>
using Items = std::array<std::array<Sum<kFormat>, kLanes>, 8>;

template <Format kFormat>
void decode(const Wave& wave, unsigned first_slot, unsigned count, Items<kFormat>& items) {
  constexpr bool kPacked = kFormat >= Format::fp8;
  using Bits = std::conditional_t<kPacked || kFormat == Format::f64, u64, u32>;
  for (unsigned item = 0; item < count; ++item) {
    const Bits* row = wave.row<Bits>(slot(first_slot + (kPacked ? 0 : item), false));
#pragma clang loop vectorize(assume_safety)
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      Sum<kFormat>& value = items[item][lane];
      if constexpr (kFormat == Format::f16) {
        value = from_half(row[lane]);
      } else if constexpr (kFormat == Format::bf16) {
        value = from_bfloat(row[lane]);
      } else if constexpr (kFormat == Format::i8) {
        value = static_cast<int>(static_cast<u32>(row[lane] >> 8 * item) << 24) >> 24;
      } else if constexpr (kPacked) {
        value = Fnuz<kFormat>::decode(row[lane] >> 8 * item);
      } else {
        value = std::bit_cast<Sum<kFormat>>(row[lane]);
      }
    }
  }
}

template <std::size_t kIndex>
void multiply(Wave& wave, const Instruction& in) {
  // The hardware would read and write the registers of inactive lanes too.
  if (wave.active != kAllLanes) {
    report({wave, first_lane(wave.active), in.site}, kUnsupported,
           "the emulator does not model a matrix instruction with inactive lanes");
  }
  constexpr MatrixShape kShape = kMatrixShapes[kIndex];
  using T = Sum<kShape.a>;
  using Line = T __attribute__((ext_vector_type(kShape.n)));
  alignas(64) Items<kShape.a> a;
  alignas(64) Items<kShape.b> b;
  decode<kShape.a>(wave, 0, kShape.input_items(), a);
  decode<kShape.b>(wave, kShape.input_slots(), kShape.input_items(), b);

  // A row of B or of D lies in neighbouring lanes.
  for (unsigned block = 0; block < kShape.blocks; ++block) {
#pragma clang loop unroll(disable)
    for (unsigned row = 0; row < kShape.n; ++row) {
      const Holder d = kShape.output(block, row, 0);
      T* line = wave.row<T>(slot(2 * kShape.input_slots() + d.item, false)) + d.lane;
      Line sum = *reinterpret_cast<Line*>(line);
#pragma clang loop unroll(full)
      for (unsigned depth = 0; depth < kShape.k; ++depth) {
        const Holder first = kShape.input(block, 0, depth);
        const Line left = a[first.item][first.lane + row];
        const Line right = *reinterpret_cast<Line*>(&b[first.item][first.lane]);
        if constexpr (std::is_integral_v<T>) {
          sum += left * right;
        } else {
          sum = __builtin_elementwise_fma(left, right, sum);
        }
      }
      *reinterpret_cast<Line*>(line) = sum;
    }
  }
}

template <std::size_t... kIndices>
constexpr auto handlers(std::index_sequence<kIndices...> /*indices*/) {
  return std::array<Handler, sizeof...(kIndices)>{multiply<kIndices>...};
}

}  // namespace

Handler matrix_handler(const Instruction& in) {
  static constexpr auto kHandlers = handlers(std::make_index_sequence<kMatrixShapes.size()>{});
  return in.op == Op::matrix ? kHandlers.at(in.imm) : nullptr;
}

}  // namespace hipemu
