#include "kernels/preshuffle/preshuffle_gemm.hpp"

#include "fuzz/drivers/preshuffled.hpp"

WAVEFUZZ_OPERATOR(preshuffle_gemm, op) {
  op.summary("A scaled GEMM over preshuffled weights, with a plan cached by type and tile");
  op.thread_safe();
  op.size("m", 1, 1 << 24);
  op.size("n", 64, 1 << 24);
  op.size("k", 64, 1 << 16);
  drivers::declare_formats(op);

  op.rules([](wf::Rules& r) {
    drivers::apply_format_rules(r, "n", "k", 1);
    const std::int64_t widest_row = std::max(drivers::row_bytes(r.word("dtype"), r["k"]),
                                             r["n"] * size_of(r.dtype("out_type")));
    r.at_most("m", drivers::kBufferBytes / widest_row, "each operand is under 4 GiB");
  });

  op.tensors([](wf::Tensors& t) {
    const wf::Extent m = t.repeating("m", drivers::activation_row_step(t));
    const wf::Extent n = t.repeating("n", drivers::weight_row_step(t));
    t.work(static_cast<double>(std::max<std::int64_t>(m.size(), 16)) * n.size() * t["k"]);
    drivers::Operands operands(t, t["k"]);
    operands.activations(m);
    operands.weights(1, n);
    drivers::aligned_to_pairs(t.output("out", t.dtype("out_type"), {m, n}), t);
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    reference::preshuffle_gemm(drivers::gemm_of(a, "k"), a.data("out"));
  });
}

WAVEFUZZ_TARGET(preshuffle_gemm, preshuffle_gemm, call) {
  const bool same = call.word("weight_type") == "same";
  const kernels::GemmTypes types{kernels::encoding(call.word("dtype")),
                                 kernels::encoding(call.word(same ? "dtype" : "weight_type")),
                                 kernels::scaling(call.word("scaling")),
                                 kernels::float_type(call.word("out_type")),
                                 kernels::math_path(call.word("path"))};
  const kernels::GemmOperands operands{call.data("activations"),
                                       call.data("weights"),
                                       call.data("activation_scales"),
                                       call.data("weight_scales"),
                                       call.data<float>("bias"),
                                       call.dim("activations", 0),
                                       call.dim("weights", 0) * call.dim("weights", 1),
                                       call["k"]};
  call.check(call.state<kernels::PreshuffleGemm>().launch(
      types, {call["tile_m"], call["tile_n"], call["tile_k"]}, operands, call.data("out")));
}

WAVEFUZZ_TUNER(preshuffle_gemm, tuner) {
  for (const kernels::GemmTile& tile : kernels::tile_candidates(tuner["n"], tuner["k"])) {
    tuner.offer({{"tile_m", tile.m}, {"tile_n", tile.n}, {"tile_k", tile.k}});
  }
}
