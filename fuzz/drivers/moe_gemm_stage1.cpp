#include "kernels/preshuffle/moe_gemm_stage1.hpp"

#include "fuzz/drivers/launch/gemm.hpp"
#include "fuzz/drivers/sorted_slots.hpp"

WAVEFUZZ_OPERATOR(moe_gemm_stage1, op) {
  op.summary("The gate and up projections of each slot's expert, and their activation");
  op.thread_safe();
  drivers::declare_experts(op);
  op.one_of("activation", {"silu", "swiglu"});
  op.flag("interleaved");

  op.rules([](wf::Rules& r) {
    r.at_most("top_k", drivers::expert_count(r), "there must be as many experts");
    drivers::apply_format_rules(r, "intermediate", "hidden", 2 * drivers::expert_count(r));
    drivers::limit_tokens(r,
                          std::max(drivers::row_bytes(r.word("dtype"), r["hidden"]),
                                   r["top_k"] * r["intermediate"] * size_of(r.dtype("out_type"))));
  });

  op.tensors([](wf::Tensors& t) {
    const std::int64_t tokens = drivers::token_count(t);
    const std::int64_t experts = drivers::expert_count(t);
    const wf::Extent width = t.repeating("intermediate", drivers::weight_row_step(t));
    drivers::Operands operands(t, t["hidden"]);
    operands.activations(tokens);
    if (t["interleaved"]) {
      operands.weights(experts, width * 2);
    } else {
      operands.weights(experts * 2, width);
    }
    const std::int64_t rows = drivers::declare_sorted_slots(t, false);
    t.work(2.0 * rows * width.size() * t["hidden"]);
    drivers::aligned_to_pairs(t.output("out", t.dtype("out_type"), {tokens, t["top_k"], width}), t);
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    using reference::Activation;
    reference::moe_gemm_stage1(
        drivers::gemm_of(a, "hidden"), drivers::sorted_slots_of(a),
        a.word("activation") == "silu" ? Activation::silu : Activation::swiglu,
        a["interleaved"] != 0, a.data("out"));
  });
}

WAVEFUZZ_TARGET(moe_gemm_stage1, moe_gemm_stage1, call) {
  call.check(call.state<kernels::MoeGemmStage1>().launch(
      drivers::gemm_types(call), drivers::gemm_tile(call), drivers::gemm_operands(call, "hidden"),
      drivers::moe_routing(call), {call.word("activation") == "swiglu", call["interleaved"] != 0},
      call.data("out")));
}

WAVEFUZZ_TUNER(moe_gemm_stage1, tuner) { drivers::offer_tiles(tuner, "intermediate", "hidden"); }
