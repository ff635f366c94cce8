#include "reference/embedding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>

#include "reference/arrays.hpp"

namespace reference {
namespace {

/// An inexact result gets an odd last bit, so that rounding it again is like rounding only once.
float round_to_odd(double exact) {
  const auto nearest = static_cast<float>(exact);
  if (nearest == exact || std::isnan(exact)) return nearest;
  const auto toward_zero =
      std::bit_cast<std::uint32_t>(nearest) - (std::abs(nearest) > std::abs(exact) ? 1 : 0);
  return std::bit_cast<float>(toward_zero | 1);
}

class RowReader {
 public:
  explicit RowReader(const Bags& bags) {
    const auto is_fp8 = [](const Table& t) { return t.format.bits == 8 && !t.format.is_integer; };
    if (std::ranges::none_of(bags.tables, is_fp8)) return;
    for (int code = 0; code < 256; ++code) {
      fp8_[code] = decode_finite_fp8(code, bags.fp8_exponent_bits, bags.fp8_bias);
    }
  }

  void read(const Table& table, std::int64_t index, Row& values) const {
    if (index < 0) {
      values.setZero();
      return;
    }
    const std::uint8_t* row = table.rows + index * table.stride;
    const int bits = table.format.bits;
    if (table.format.is_integer) {
      dequantize(row, bits, values);
    } else if (bits == 8) {
      values = Row::NullaryExpr(values.size(), [&](Eigen::Index d) { return fp8_[row[d]]; });
    } else {
      load_row(bits == 16 ? Format::fp16 : Format::fp32, row, 0, values);
    }
  }

 private:
  static void dequantize(const std::uint8_t* row, int bits, Row& values) {
    std::array<float, 2> scale_and_bias{};
    load(Format::fp16, row, 0, scale_and_bias);
    const auto codes = Row::NullaryExpr(values.size(), [&](Eigen::Index d) {
      return static_cast<float>(row[4 + d * bits / 8] >> (d * bits % 8) & ((1 << bits) - 1));
    });
    // Exact in double: every bit of the result lies between 2^24 and 2^-24.
    values = (codes.cast<double>() * double{scale_and_bias[0]} + double{scale_and_bias[1]})
                 .unaryExpr(&round_to_odd);
    round_to(Format::fp16, values_of(values));
  }

  std::array<float, 256> fp8_{};
};

void store_int8(const Row& values, std::uint8_t* out) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto finite = values.isFinite();
  const bool has_range = finite.any();
  const float low = has_range ? finite.select(values, kInfinity).minCoeff() + 0.0f : 0.0f;
  const float high = has_range ? finite.select(values, -kInfinity).maxCoeff() + 0.0f : 0.0f;
  const float scale = (high - low) / 255;
  const Row codes = (values - low) * (255 / (255 * scale + 1e-8f));
  std::ranges::transform(values_of(codes), out, [](float code) {
    return static_cast<std::uint8_t>(std::isnan(code) ? 0
                                                      : std::rint(std::clamp(code, 0.f, 255.f)));
  });
  const std::array trailer{scale, low};
  std::memcpy(out + values.size(), trailer.data(), sizeof(trailer));
}

}  // namespace

RowFormat RowFormat::named(std::string_view name) {
  if (name == "fp32") return {32, false};
  if (name == "fp16") return {16, false};
  if (name == "fp8") return {8, false};
  if (name == "int8") return {8, true};
  if (name == "int4") return {4, true};
  if (name == "int2") return {2, true};
  throw std::invalid_argument("unknown row format " + std::string(name));
}

void embedding_bags(const Bags& bags, void* out) {
  // Outputs are produced in the order in which they lie in memory.
  std::int64_t written = 0;
  const auto append = [&](const Row& values) {
    if (bags.output) {
      store(*bags.output, values_of(values), out, written);
    } else {
      store_int8(values, static_cast<std::uint8_t*>(out) + written);
    }
    written += values.size() + (bags.output ? 0 : 8);
  };

  const RowReader reader(bags);
  const std::size_t batch = (bags.offsets.size() - 1) / bags.tables.size();
  Row values, sum;
  if (bags.pooling == Bags::Pooling::none) {
    for (std::size_t t = 0; t < bags.tables.size(); ++t) {
      values.resize(bags.tables[t].dim);
      for (auto i = bags.offsets[t * batch]; i < bags.offsets[(t + 1) * batch]; ++i) {
        reader.read(bags.tables[t], bags.indices[i], values);
        append(values);
      }
    }
    return;
  }

  for (std::size_t b = 0; b < batch; ++b) {
    for (std::size_t t = 0; t < bags.tables.size(); ++t) {
      const std::int64_t begin = bags.offsets[t * batch + b];
      const std::int64_t end = bags.offsets[t * batch + b + 1];
      values.resize(bags.tables[t].dim);
      sum.setZero(values.size());
      for (std::int64_t i = begin; i < end; ++i) {
        reader.read(bags.tables[t], bags.indices[i], values);
        if (bags.sample_weights) {
          add_product(values_of(sum), values_of(values),
                      bags.indices[i] < 0 ? 0 : bags.sample_weights[i]);
        } else {
          sum += values;
        }
        round_all(Format::fp32, sum);
      }
      if (bags.pooling == Bags::Pooling::mean && end > begin) {
        sum *= 1.0f / static_cast<float>(end - begin);
      }
      append(sum);
    }
  }
}

}  // namespace reference
