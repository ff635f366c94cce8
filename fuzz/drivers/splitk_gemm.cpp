#include "kernels/splitk/splitk_gemm.hpp"

#include <algorithm>

#include "fuzz/drivers/arithmetic.hpp"
#include "reference/gemm.hpp"
#include "wavefuzz/wavefuzz.hpp"

namespace {

constexpr std::int64_t kBufferBytes = UINT32_MAX;
constexpr std::int64_t kSemaphores = 16 * 64;

/// What the contract says of the target's configuration.
void judge_configuration(wf::Tensors& t) {
  const auto tiles_along = [&](const char* size, const char* tile) {
    return wf::Extent(t[size]).tiles(t[tile]).size();
  };
  const std::int64_t tiles = tiles_along("m", "tile_m") * tiles_along("n", "tile_n");
  const std::int64_t splits = t["split_k"];
  t.measure("tiles", tiles);
  if (splits > t["k"] / 64 || (splits > 1 && tiles > kSemaphores)) return t.should_decline();

  const bool tuned = t["tile_n"] == 64 && t["tile_m"] <= (t["preshuffled"] ? 160 : 96);
  if (tuned && splits <= 4) t.must_be_offered();
}

}  // namespace

WAVEFUZZ_OPERATOR(splitk_gemm, op) {
  op.summary("A bf16 GEMM split along K, whose blocks meet at a fixed array of semaphores");
  op.thread_safe();
  op.size("m", 1, 1 << 24);
  op.size("n", 64, 1 << 24);
  op.size("k", 64, 1 << 16);
  op.one_of("out_type", {"fp32", "bf16"});
  op.flag("with_bias");
  op.flag("preshuffled");
  op.one_of("path", {"fma", "matrix"}).defaults_to_word("matrix");
  op.flag("deterministic");
  op.one_of("tile_m", {32, 48, 64, 80, 96, 128, 160, 256}).defaults_to(64).configuration();
  op.one_of("tile_n", {64, 256}).configuration();
  op.size("split_k", 1, 16).configuration();

  op.rules([](wf::Rules& r) {
    r.multiple_of("k", 64, "the depth is staged 64 at a time");
    r.at_most("n", kBufferBytes / (2 * r["k"]) / 64 * 64, "b is under 4 GiB");
    r.multiple_of("n", 64, "columns come 64 at a time");
    const std::int64_t out_row_bytes = r["n"] * size_of(r.dtype("out_type"));
    r.at_most("m", kBufferBytes / std::max(2 * r["k"], out_row_bytes), "a and out are under 4 GiB");
  });

  op.tensors([](wf::Tensors& t) {
    judge_configuration(t);
    const wf::Extent m = t.repeating("m");
    const wf::Extent n = t.repeating("n", 16);
    const std::int64_t k = t["k"];
    t.work(static_cast<double>(std::max<std::int64_t>(m.size(), 16)) * n.size() * k);

    wf::Tensor a = t.input("a", wf::DType::bf16, {m, k}).aligned(16);
    wf::Tensor b = t.input("b", wf::DType::bf16, {n, k}).aligned(16);
    if (t["preshuffled"]) b.stored_as({{n.tiles(16), 16 * k}});
    const wf::DType out_type = t.dtype("out_type");
    t.output("out", out_type, {m, n}).aligned(2 * size_of(out_type));

    const bool atomic = t["split_k"] > 1 && !t["deterministic"];
    const bool exact = atomic || t.word("path") == "matrix";
    if (t["with_bias"]) {
      wf::Tensor bias = t.input("bias", wf::DType::bf16, {n}).aligned(4);
      if (exact) bias.integers(-16, 16);
    }
    if (!exact) return;
    t.exact();
    if (atomic && out_type == wf::DType::bf16) {
      // bf16 counts exactly up to 256, which is 40 * 2 * 3 + 16.
      a.integers(-2, 2).nonzeros_per_row(40);
      b.integers(-3, 3);
    } else {
      // 2^16 * 15 * 15 + 16 is under 2^24.
      a.integers(-15, 15);
      b.integers(-15, 15);
    }
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    reference::splitk_gemm(
        {a.data("a"), a.data("b"), a.data("bias"), a["m"], a["n"], a["k"], a["split_k"],
         a["preshuffled"] != 0, reference::format_named(a.word("out_type"))},
        a.data("out"));
  });
}

WAVEFUZZ_TARGET(splitk_gemm, splitk_gemm, call) {
  call.check(call.state<kernels::SplitKGemm>().launch(
      {call["m"], call["n"], call["k"], call["preshuffled"] != 0},
      {call.data("a"), call.data("b"), call.data("bias"), call.data("out"),
       kernels::float_type(call.word("out_type"))},
      {call["tile_m"], call["tile_n"], call["split_k"], kernels::math_path(call.word("path")),
       call["deterministic"] != 0}));
}

WAVEFUZZ_TUNER(splitk_gemm, tuner) {
  const kernels::SplitKProblem problem{tuner["m"], tuner["n"], tuner["k"],
                                       tuner["preshuffled"] != 0};
  for (const kernels::SplitKConfig& config : kernels::SplitKGemm::candidates(problem)) {
    tuner.offer({{"tile_m", config.tile_m}, {"tile_n", config.tile_n}, {"split_k", config.splits}});
  }
}
