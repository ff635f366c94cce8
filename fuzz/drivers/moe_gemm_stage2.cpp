#include "kernels/preshuffle/moe_gemm_stage2.hpp"

#include "fuzz/drivers/launch/gemm.hpp"
#include "fuzz/drivers/sorted_slots.hpp"

namespace {

/// The largest term that keeps atomic sums exact, if they need it. Two terms add alike in either
/// order, but fp32 atomics may flush subnormals.
std::optional<std::int64_t> term_limit(const wf::Params& p) {
  const std::string_view type = p.word("out_type");
  if (p.word("mode") == "reduce" || (p["top_k"] <= 2 && type != "fp32")) return {};
  const int significand_bits = type == "bf16" ? 8 : type == "fp16" ? 11 : 24;
  return (1 << significand_bits) / p["top_k"] / 2;  // The routed weight may double it.
}

}  // namespace

WAVEFUZZ_OPERATOR(moe_gemm_stage2, op) {
  op.summary("The down projection of each slot's expert, summed over a token's slots");
  op.thread_safe();
  drivers::declare_experts(op);
  op.one_of("mode", {"reduce", "atomic"}).defaults_to_word("atomic");

  op.rules([](wf::Rules& r) {
    r.at_most("top_k", drivers::expert_count(r), "there must be as many experts");
    drivers::apply_format_rules(r, "hidden", "intermediate", drivers::expert_count(r));
    const std::int64_t out_rows = r.word("mode") == "reduce" ? r["top_k"] : 1;
    drivers::limit_tokens(
        r, std::max(r["top_k"] * drivers::row_bytes(r.word("dtype"), r["intermediate"]),
                    out_rows * r["hidden"] * size_of(r.dtype("out_type"))));
  });

  op.tensors([](wf::Tensors& t) {
    const std::int64_t tokens = drivers::token_count(t);
    const wf::Extent width = t.repeating("hidden", drivers::weight_row_step(t));
    const std::optional<std::int64_t> limit = term_limit(t);
    drivers::Operands operands(t, t["intermediate"], limit);
    operands.activations(tokens * t["top_k"]);
    operands.weights(drivers::expert_count(t), width);
    const std::int64_t rows = drivers::declare_sorted_slots(t, limit.has_value());
    t.work(1.0 * rows * width.size() * t["intermediate"]);

    const wf::DType type = t.dtype("out_type");
    if (t.word("mode") == "atomic") {
      drivers::aligned_to_pairs(t.inout("out", type, {tokens, width}).filled_with(0), t);
    } else {
      drivers::aligned_to_pairs(t.scratch("terms", type, {tokens, t["top_k"], width}), t);
      drivers::aligned_to_pairs(t.output("out", type, {tokens, width}), t);
    }
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    reference::moe_gemm_stage2(drivers::gemm_of(a, "intermediate"), drivers::sorted_slots_of(a),
                               a.word("mode") == "atomic", a.data("out"));
  });
}

WAVEFUZZ_TARGET(moe_gemm_stage2, moe_gemm_stage2, call) {
  call.check(call.state<kernels::MoeGemmStage2>().launch(
      drivers::gemm_types(call), drivers::gemm_tile(call),
      drivers::gemm_operands(call, "intermediate"), drivers::moe_routing(call), call.data("terms"),
      call.data("out")));
}

WAVEFUZZ_TUNER(moe_gemm_stage2, tuner) { drivers::offer_tiles(tuner, "hidden", "intermediate"); }
