#include "kernels/swizzle/scale_swizzle.hpp"

#include <numeric>

#include "reference/swizzle.hpp"
#include "wavefuzz/wavefuzz.hpp"

WAVEFUZZ_OPERATOR(scale_swizzle, op) {
  op.summary("Rearranges groups of block scales into padded 128x4 tiles, in a tensor it allocates");
  op.thread_safe();
  op.size("group_rows", 0, 1 << 28).list(1, 256).defaults_to({1});
  op.size("cols", 1, 1 << 20);
  op.one_of("dtype", {"uint8", "fp16", "fp32"});
  op.one_of("tile_columns", {4, 8, 16, 32, 64}).defaults_to(32).configuration();

  op.rules([](wf::Rules& r) {
    const auto groups = r.list("group_rows");
    const auto rows = std::accumulate(groups.begin(), groups.end(), std::int64_t{0});
    r.require(rows + 127 * std::ssize(groups) <= INT32_MAX, "group_rows", "row offsets are int32");
  });

  op.tensors([](wf::Tensors& t) {
    const wf::Extent cols = t.repeating("cols", 4);
    std::vector<wf::Shape> groups, tiles;
    std::vector<std::int64_t> in_offsets{0}, out_offsets{0};
    for (std::size_t g = 0; g < t.list("group_rows").size(); ++g) {
      const wf::Extent rows = t.repeating("group_rows", 128, g);
      groups.push_back({rows, cols});
      tiles.push_back({rows.tiles(128), cols.tiles(4), 512});
      in_offsets.push_back(in_offsets.back() + rows.size());
      out_offsets.push_back(out_offsets.back() + rows.tiles(128).size() * 128);
    }
    const std::int64_t rows = in_offsets.back();
    const std::int64_t unused_rows = rows + 127 * std::ssize(groups) - out_offsets.back();
    tiles.push_back({unused_rows, cols.tiles(4), 4});

    const auto offsets = [&](const char* name, const std::vector<std::int64_t>& values) {
      t.input(name, wf::DType::int32, {std::ssize(values)})
          .aligned(4)
          .formula([values](std::int64_t i) { return values[i]; });
    };
    const wf::DType dtype = t.dtype("dtype");
    t.input("scales", dtype, {rows, cols}).stored_as(groups).aligned(size_of(dtype));
    offsets("input_offsets", in_offsets);
    offsets("output_offsets", out_offsets);
    t.output("out", dtype, {rows, cols}).stored_as(tiles).padded().returned();
  });

  op.reference([](const wf::Arguments& a) {
    reference::scale_swizzle(a.list("group_rows"), a["cols"], size_of(a.dtype("dtype")),
                             a.data("scales"), a.data("out"));
  });
}

WAVEFUZZ_TARGET(scale_swizzle, scale_swizzle, call) {
  const int element_bytes = call.word("dtype") == "fp32" ? 4 : call.word("dtype") == "fp16" ? 2 : 1;
  const kernels::GroupedScales in{call.data("scales"),
                                  element_bytes,
                                  call.dim("scales", 0),
                                  call["cols"],
                                  call.dim("input_offsets", 0) - 1,
                                  call.data<std::int32_t>("input_offsets"),
                                  call.data<std::int32_t>("output_offsets")};
  kernels::DeviceTensor out;
  const hipError_t status = kernels::scale_swizzle(in, call["tile_columns"], out);
  call.check(status);
  if (status == hipSuccess) call.give("out", out.data, out.shape, out.strides);
}
