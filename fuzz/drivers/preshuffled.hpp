// What the drivers of the three preshuffled GEMMs declare alike: formats, and operands in them.
#pragma once

#include <algorithm>
#include <optional>

#include "fuzz/drivers/arithmetic.hpp"
#include "reference/gemm.hpp"
#include "wavefuzz/wavefuzz.hpp"

namespace drivers {

constexpr std::int64_t kBufferBytes = UINT32_MAX;

inline void declare_formats(wf::Operator& op) {
  op.one_of("dtype", {"bf16", "fp16", "fp8_e4m3fnuz", "fp8_e4m3fn", "int8", "fp4"});
  op.one_of("weight_type", {"same", "int4", "fp4"});
  op.one_of("scaling", {"none", "row", "block", "mx"}).defaults_to_word("row");
  op.one_of("out_type", {"bf16", "fp16", "fp32"});
  op.flag("with_bias");
  op.flag("extreme_scales");
  op.one_of("path", {"fma", "matrix"}).defaults_to_word("matrix");
  op.one_of("tile_m", {16, 32, 64}).defaults_to(32).configuration();
  op.one_of("tile_n", {64, 128, 256}).configuration();
  op.one_of("tile_k", {128, 256}).configuration();
}

inline std::string_view weight_type(const wf::Params& p) {
  return p.word("weight_type") == "same" ? p.word("dtype") : p.word("weight_type");
}

inline std::int64_t row_bytes(std::string_view type, std::int64_t depth) {
  return depth * reference::bits_of(reference::encoding_named(type)) / 8;
}

/// `width` and `depth` name sizes. An output column has `weight_rows_per_column` rows of weights.
inline void apply_format_rules(wf::Rules& r, const char* width, const char* depth,
                               std::int64_t weight_rows_per_column) {
  const std::string_view dtype = r.word("dtype");
  const char* const no_pair = "there is no kernel for this pair of types";
  if (dtype == "fp4") r.one_of("weight_type", {"fp4"}, "with fp4 activations, name it outright");
  if (dtype == "fp8_e4m3fn") r.one_of("weight_type", {"same", "fp4"}, no_pair);
  if (dtype == "bf16" || dtype == "int8") r.one_of("weight_type", {"same", "int4"}, no_pair);
  if (dtype == "fp16" || dtype == "fp8_e4m3fnuz") r.one_of("weight_type", {"same"}, no_pair);

  if (r.word("weight_type") == "fp4") {
    r.one_of("scaling", {"mx"}, "fp4 weights need e8m0 scales");
  } else if (dtype.starts_with("fp8")) {
    r.one_of("scaling", {"none", "row", "block"}, "mx needs fp4 weights");
  } else {
    r.one_of("scaling", {"none", "row"}, "block needs fp8, and mx needs fp4 weights");
  }

  const std::int64_t step = r.word("scaling") == "block" ? 128 : 64;
  const char* const in_steps = "sizes come in steps of 64, and of 128 with block scales";
  r.multiple_of(depth, step, in_steps);
  const std::int64_t column_bytes = weight_rows_per_column * row_bytes(weight_type(r), r[depth]);
  r.at_most(width, kBufferBytes / column_bytes / step * step, "the weights are under 4 GiB");
  r.multiple_of(width, step, in_steps);
}

/// How many weight rows, or activation rows, share a tile of their layouts.
inline std::int64_t weight_row_step(const wf::Params& p) {
  return p.word("scaling") == "block" ? 128 : p.word("scaling") == "mx" ? 32 : 16;
}
inline std::int64_t activation_row_step(const wf::Params& p) {
  return p.word("scaling") == "mx" ? 32 : 1;
}

/// Declares the operands of a GEMM, with data that keeps its result defined.
class Operands {
 public:
  /// With `limit`, every output is a whole number no larger, scales and bias included.
  Operands(wf::Tensors& t, std::int64_t depth, std::optional<std::int64_t> limit = {})
      : t_(t),
        depth_(depth),
        limit_(limit),
        // Matrix cores round as they like, except in int32.
        whole_(limit || (t.word("path") == "matrix" && t.word("dtype") != "int8")) {
    if (whole_) t.exact();
  }

  void activations(wf::Extent rows) {
    const std::string_view type = t_.word("dtype");
    wf::Tensor data = matrix("activations", type, {rows});
    if (limit_) {
      // Weights are at most 1, each of the two scales at most 2, and the bias at most 2.
      const std::int64_t terms = (*limit_ - 2) / 4;
      if (type == "fp4") data.integers(kTwoFp4Ones, kTwoFp4Ones).nonzeros_per_row(terms / 2);
      if (type != "fp4") data.integers(-1, 1).nonzeros_per_row(terms);
    }

    const std::string_view scaling = t_.word("scaling");
    if (scaling == "row") fp32_scales("activation_scales", {rows});
    if (scaling == "block") fp32_scales("activation_scales", {depth_ / 128, rows});
    if (scaling == "mx") mx_scales("activation_scales", 1, rows);
  }

  /// `groups` matrices, end to end.
  void weights(std::int64_t groups, wf::Extent rows) {
    const std::string_view type = weight_type(t_);
    wf::Tensor data = matrix("weights", type, {groups, rows});
    data.stored_as({{groups, rows.tiles(16), 16 * elements_per_row(type)}});
    if (limit_ && is_4_bit(type)) data.written_by(signs_in_nibbles(type == "fp4"));
    if (limit_ && !is_4_bit(type)) data.integers(-1, 1);

    const std::string_view scaling = t_.word("scaling");
    if (scaling == "block") fp32_scales("weight_scales", {groups, rows.tiles(128), depth_ / 128});
    if (scaling == "mx") mx_scales("weight_scales", groups, rows);
    if (scaling == "row") {
      // Sums of int8 would overflow fp16, and infinity hides mistakes.
      wf::Tensor scales = fp32_scales("weight_scales", {groups, rows});
      const bool overflows = t_.word("dtype") == "int8" && t_.word("out_type") == "fp16";
      if (overflows && !limit_) scales.powers_of_two(-16, -10);
    }
    if (t_["with_bias"]) {
      wf::Tensor bias = t_.input("bias", wf::DType::fp32, {groups, rows}).aligned(4);
      if (limit_) bias.integers(-2, 2);
    }
  }

 private:
  static constexpr int kTwoFp4Ones = 0x22;

  static bool is_4_bit(std::string_view type) { return type == "int4" || type == "fp4"; }

  std::int64_t elements_per_row(std::string_view type) const {
    return is_4_bit(type) ? depth_ / 2 : depth_;
  }

  /// 2^16 * 15 * 15 is under 2^24, so these sums are exact, as are those of any 4-bit values.
  wf::Tensor matrix(const char* name, std::string_view type, wf::Shape shape) {
    shape.emplace_back(elements_per_row(type));
    const wf::DType dtype = is_4_bit(type) ? wf::DType::uint8 : wf::dtype_named(type);
    wf::Tensor tensor = t_.input(name, dtype, std::move(shape)).aligned(16);
    return whole_ && !is_4_bit(type) ? tensor.integers(-15, 15) : tensor;
  }

  wf::Tensor fp32_scales(const char* name, wf::Shape shape) {
    wf::Tensor scales = t_.input(name, wf::DType::fp32, std::move(shape)).aligned(4);
    return limit_ ? scales.powers_of_two(0, 1) : scales;
  }

  /// Over the whole range of e8m0, one block drowns the others, so that range is only an option.
  void mx_scales(const char* name, std::int64_t groups, wf::Extent rows) {
    const std::int64_t tile_bytes = wf::Extent(depth_).tiles(256).size() * 256;
    wf::Tensor scales =
        t_.input(name, wf::DType::uint8, {groups, rows.tiles(32), tile_bytes}).aligned(1);
    if (limit_) {
      scales.integers(127, 128);
    } else if (!t_["extreme_scales"]) {
      scales.integers(119, 129);
    }
  }

  /// Every nibble is 0, 1 or -1.
  static std::function<void(std::span<std::byte>, const wf::Values&)> signs_in_nibbles(bool fp4) {
    return [fp4](std::span<std::byte> bytes, const wf::Values& values) {
      const int codes[] = {0, fp4 ? 0x2 : 0x1, fp4 ? 0xA : 0xF};
      for (std::int64_t i = 0; i < std::ssize(bytes); ++i) {
        const std::uint64_t digits = values.random(i);
        bytes[i] = static_cast<std::byte>(codes[digits % 3] << 4 | codes[digits / 3 % 3]);
      }
    };
  }

  wf::Tensors& t_;
  std::int64_t depth_;
  std::optional<std::int64_t> limit_;
  bool whole_;
};

inline wf::Tensor aligned_to_pairs(wf::Tensor tensor, const wf::Params& p) {
  return tensor.aligned(2 * size_of(p.dtype("out_type")));
}

inline reference::Gemm gemm_of(const wf::Arguments& a, const char* depth) {
  return {{reference::encoding_named(a.word("dtype")), a.data("activations"),
           a.dim("activations", 0), a.data("activation_scales")},
          {reference::encoding_named(weight_type(a)), a.data("weights"),
           a.dim("weights", 0) * a.dim("weights", 1), a.data("weight_scales")},
          a[depth],
          reference::scaling_named(a.word("scaling")),
          a.data<float>("bias"),
          reference::format_named(a.word("out_type"))};
}

}  // namespace drivers
