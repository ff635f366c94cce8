#include "kernels/preshuffle/preshuffle_gemm.hpp"

#include "fuzz/drivers/launch/gemm.hpp"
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
  call.check(call.state<kernels::PreshuffleGemm>().launch(
      drivers::gemm_types(call), drivers::gemm_tile(call), drivers::gemm_operands(call, "k"),
      call.data("out")));
}

WAVEFUZZ_TUNER(preshuffle_gemm, tuner) { drivers::offer_tiles(tuner, "n", "k"); }
