// Matrix instructions. Products are added to the accumulator one at a time, in ascending k. That is
// the hardware's result for fp32, fp64 and integers, and for any other type whenever every sum is
// exact. Where a sum may not be, CDNA3 follows its own rule.
#include "executor/launch.hpp"
#include "executor/matrix_rounding.hpp"
#include "executor/small_floats.hpp"
#include "program/matrix_shapes.hpp"

namespace hipemu {
namespace {

/// Integers are summed without sign, so that they wrap.
template <Format kFormat>
using Sum = std::conditional_t<kFormat == Format::f64, double,
                               std::conditional_t<kFormat == Format::i8, u32, float>>;

template <class T>
using Items = std::array<std::array<T, kLanes>, 16>;

template <Format kFormat, unsigned kCount>
void unpack(const Wave& wave, unsigned first_slot, Items<Sum<kFormat>>& items) {
  constexpr unsigned kBits = bits_of(kFormat);
  constexpr unsigned kWords = kCount * kBits / 32;
  // Conversions take twice the lanes at a time if the wide slots are first cut into narrow rows.
  alignas(64) std::array<std::array<u32, kLanes>, kWords> words;
  for (unsigned i = 0; i < kWords; ++i) {
    const Reg source = slot(first_slot + i / 2, false);
    as_lanes(words[i].data()) =
        kWords == 1
            ? as_lanes(wave.row<u32>(source))
            : __builtin_convertvector(as_lanes(wave.row<u64>(source)) >> 32 * (i % 2), Lanes<u32>);
  }
#pragma clang loop unroll(full)
  for (unsigned item = 0; item < kCount; ++item) {
#pragma clang loop vectorize(assume_safety) vectorize_width(16)
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const u32 code = words[item * kBits / 32][lane] >> item * kBits % 32;
      Sum<kFormat>& value = items[item][lane];
      if constexpr (kFormat == Format::f64) {
        value = wave.row<double>(slot(first_slot, true))[lane];
      } else if constexpr (kFormat == Format::f32) {
        value = std::bit_cast<float>(code);
      } else if constexpr (kFormat == Format::f16) {
        value = from_half(code);
      } else if constexpr (kFormat == Format::bf16) {
        value = from_bfloat(code);
      } else if constexpr (kFormat == Format::i8) {
        value = static_cast<int>(code << 24) >> 24;
      } else {
        value = SmallFloat<kFormat>::decode(code);
      }
    }
  }
}

/// The same, in the format that the chip means by the one in an instruction's name.
template <Format kFormat, unsigned kCount>
void unpack_own(const Wave& wave, unsigned first_slot, Items<Sum<kFormat>>& items) {
  constexpr Format kOcp = ocp_twin(kFormat);
  const bool is_ocp = kOcp != kFormat && wave.launch->chip().has_ocp_formats;
  (is_ocp ? unpack<kOcp, kCount> : unpack<kFormat, kCount>)(wave, first_slot, items);
}

/// A row of D, like a row of B, lies in neighbouring lanes.
template <class T>
T* sums_of_row(const Wave& wave, const MatrixShape& shape, unsigned block, unsigned row) {
  const Holder d = shape.output(block, row, 0);
  return wave.row<T>(slot(2 * shape.input_slots() + d.item, false)) + d.lane;
}

/// The hardware would read and write the registers of inactive lanes too.
void require_whole_wave(const Wave& wave, const Instruction& in) {
  if (wave.active == kAllLanes) return;
  report({wave, first_lane(wave.active), in.site}, kUnsupported,
         "the emulator does not model a matrix instruction with inactive lanes");
}

constexpr bool has_cdna3_rule(const MatrixShape& shape) {
  const bool is_ieee = shape.a == Format::f64 || (shape.a == Format::f32 && !shape.is_xf32());
  return !is_ieee && shape.a != Format::i8 && shape.only_on != MatrixCores::cdna4;
}

constexpr RoundingRule cdna3_rule(const MatrixShape& shape) {
  const auto least_normal = [](Format format) {
    if (format == Format::fp8) return double{SmallFloat<Format::fp8>::kSmallestNormal};
    if (format == Format::bf8) return double{SmallFloat<Format::bf8>::kSmallestNormal};
    return format == Format::f16 ? 0x1p-14 : 0x1p-126;
  };
  return {std::min(shape.k, 128 / bits_of(shape.a)), bits_of(shape.a) == 8, least_normal(shape.a),
          least_normal(shape.b)};
}

template <unsigned kN>
[[gnu::noinline]] void multiply_as_cdna3(Wave& wave, const MatrixShape& shape,
                                         const Items<float>& a, const Items<float>& b) {
  const RoundingRule rule = cdna3_rule(shape);
  std::array<float, 16> left;
  std::array<const float*, 16> right;
  for (unsigned block = 0; block < shape.blocks; ++block) {
    for (unsigned start = 0; start < shape.k; start += rule.group) {
      std::array<const float*, 16> columns;
      for (unsigned i = 0; i < rule.group; ++i) {
        const Holder first = shape.input(block, 0, start + i);
        columns[i] = &a[first.item][first.lane];
        right[i] = &b[first.item][first.lane];
      }
      for (unsigned row = 0; row < kN; ++row) {
        for (unsigned i = 0; i < rule.group; ++i) left[i] = columns[i][row];
        Cdna3Sums<kN>::add(rule, sums_of_row<float>(wave, shape, block, row), left.data(),
                           right.data());
      }
    }
  }
  // The block's price is that of the exact path, and this one takes longer.
  wave.launch->time += kN * kN * shape.k * shape.blocks / 2;
}

template <std::size_t kIndex>
bool sums_are_exact(const Wave& wave, const Items<float>& a, const Items<float>& b) {
  constexpr MatrixShape kShape = kMatrixShapes[kIndex];
  Magnitudes of_a, of_b, of_c;
  for (unsigned item = 0; item < kShape.input_items(); ++item) {
    of_a.add(a[item].data());
    of_b.add(b[item].data());
  }
  for (unsigned item = 0; item < kShape.output_items(); ++item) {
    of_c.add(wave.row<float>(slot(2 * kShape.input_slots() + item, false)));
  }
  return is_exact(cdna3_rule(kShape), of_a, of_b, of_c, kShape.k);
}

template <std::size_t kIndex>
void multiply(Wave& wave, const Instruction& in) {
  require_whole_wave(wave, in);
  static constexpr MatrixShape kShape = kMatrixShapes[kIndex];
  using T = Sum<kShape.a>;
  using Line = T __attribute__((ext_vector_type(kShape.n)));
  alignas(64) Items<T> a;
  alignas(64) Items<T> b;
  unpack_own<kShape.a, kShape.input_items()>(wave, 0, a);
  unpack_own<kShape.b, kShape.input_items()>(wave, kShape.input_slots(), b);
  if constexpr (has_cdna3_rule(kShape)) {
    if (wave.launch->chip().matrix_cores == MatrixCores::cdna3 &&
        !sums_are_exact<kIndex>(wave, a, b)) {
      return multiply_as_cdna3<kShape.n>(wave, kShape, a, b);
    }
  }

  // Several rows at a time share their loads of B, and do not wait for one another.
  constexpr unsigned kRows = 4;
  for (unsigned block = 0; block < kShape.blocks; ++block) {
#pragma clang loop unroll(disable)
    for (unsigned top = 0; top < kShape.n; top += kRows) {
      const auto line = [&](unsigned i) -> Line& {
        return *reinterpret_cast<Line*>(sums_of_row<T>(wave, kShape, block, top + i));
      };
      Line sums[kRows];
      for (unsigned i = 0; i < kRows; ++i) sums[i] = line(i);
#pragma clang loop unroll_count(16)
      for (unsigned depth = 0; depth < kShape.k; ++depth) {
        const Holder first = kShape.input(block, 0, depth);
        const Line right = *reinterpret_cast<Line*>(&b[first.item][first.lane]);
        for (unsigned i = 0; i < kRows; ++i) {
          const Line left = a[first.item][first.lane + top + i];
          if constexpr (std::is_integral_v<T>) {
            sums[i] += left * right;
          } else {
            sums[i] = __builtin_elementwise_fma(left, right, sums[i]);
          }
        }
      }
      // A sum in fixed point has no -0.
      for (unsigned i = 0; i < kRows; ++i) line(i) = has_cdna3_rule(kShape) ? sums[i] + 0 : sums[i];
    }
  }
}

/// A[outer][depth] or B[depth][outer] of a scaled instruction, times its scale, at depth * n +
/// outer.
using ScaledOperand = std::array<double, 2048>;

/// Each run of 32 along k has a scale, in the lane of that number among those of its row. A lane
/// holds the run of its own number too, unless the items have 8 bits: then it holds 16 from each
/// half of k.
template <class Small>
void unpack_scaled(const Wave& wave, const MatrixShape& shape, unsigned first_slot,
                   ScaledOperand& operand) {
  constexpr unsigned kBits = std::bit_width(Small::kSign);
  const u32* scales = wave.row<u32>(slot(first_slot + shape.input_slots() - 1, false));
  std::array<double, kLanes> factors;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    factors[lane] =
        scales[lane] == 255 ? NAN : std::bit_cast<double>(u64{scales[lane] + 896} << 52);
  }
  for (unsigned item = 0; item < 32; ++item) {
    const unsigned shift = item * kBits % 64;
    const u64* low = wave.row<u64>(slot(first_slot + item * kBits / 64, false));
    const u64* high = wave.row<u64>(slot(first_slot + (item * kBits + kBits - 1) / 64, false));
    for (unsigned part = 0; part < kLanes / shape.n; ++part) {
      const unsigned depth =
          kBits == 8 ? item / 16 * shape.k / 2 + 16 * part + item % 16 : 32 * part + item;
      for (unsigned outer = 0; outer < shape.n; ++outer) {
        const unsigned lane = part * shape.n + outer;
        const u32 code = low[lane] >> shift | high[lane] << 1 << (63 - shift);
        operand[depth * shape.n + outer] =
            Small::decode(code) * factors[depth / 32 * shape.n + outer];
      }
    }
  }
}

/// The products are added in double, and rounded once.
void multiply_scaled(Wave& wave, const Instruction& in) {
  require_whole_wave(wave, in);
  const MatrixShape& shape = kMatrixShapes[in.imm];
  std::array<ScaledOperand, 2> operands;
  for (const unsigned i : {0U, 1U}) {
    with_small_float(static_cast<Format>(i == 0 ? in.flags : in.size), [&]<class Small>(Small) {
      unpack_scaled<Small>(wave, shape, i * shape.input_slots(), operands[i]);
    });
  }
  using Doubles = double __attribute__((ext_vector_type(16)));
  using Floats = float __attribute__((ext_vector_type(16)));
  for (unsigned row = 0; row < shape.n; ++row) {
    for (unsigned column = 0; column < shape.n; column += 16) {
      Floats& line = *reinterpret_cast<Floats*>(sums_of_row<float>(wave, shape, 0, row) + column);
      Doubles sum = __builtin_convertvector(line, Doubles);
      for (unsigned at = 0; at < shape.k * shape.n; at += shape.n) {
        sum += operands[0][at + row] * load<Doubles>(&operands[1][at + column]);
      }
      line = __builtin_convertvector(sum, Floats);
    }
  }
}

template <std::size_t kIndex>
constexpr Handler matrix_handler_at() {
  if constexpr (kMatrixShapes[kIndex].scaled) {
    return multiply_scaled;
  } else {
    return multiply<kIndex>;
  }
}

template <std::size_t... kIndices>
constexpr auto handlers(std::index_sequence<kIndices...> /*indices*/) {
  return std::array{matrix_handler_at<kIndices>()...};
}

}  // namespace

Handler matrix_handler(const Instruction& in) {
  static constexpr auto kHandlers = handlers(std::make_index_sequence<kMatrixShapes.size()>{});
  return in.op == Op::matrix ? kHandlers.at(in.imm) : nullptr;
}

}  // namespace hipemu
