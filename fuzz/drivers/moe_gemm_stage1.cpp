#include "kernels/preshuffle/moe_gemm_stage1.hpp"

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
                                       call["hidden"]};
  const kernels::MoeRouting routing{call.data<std::int32_t>("sorted_ids"),
                                    call.data<float>("sorted_weights"),
                                    call.data<std::int32_t>("expert_ids"),
                                    call.data<std::int32_t>("num_valid"),
                                    call.dim("out", 0),
                                    call["top_k"],
                                    static_cast<std::int64_t>(call.list("expert_slots").size())};
  call.check(call.state<kernels::MoeGemmStage1>().launch(
      types, {call["tile_m"], call["tile_n"], call["tile_k"]}, operands, routing,
      {call.word("activation") == "swiglu", call["interleaved"] != 0}, call.data("out")));
}

WAVEFUZZ_TUNER(moe_gemm_stage1, tuner) {
  for (const kernels::GemmTile& tile :
       kernels::tile_candidates(tuner["intermediate"], tuner["hidden"])) {
    tuner.offer({{"tile_m", tile.m}, {"tile_n", tile.n}, {"tile_k", tile.k}});
  }
}
