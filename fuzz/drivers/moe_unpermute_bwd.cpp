#include "kernels/permute/moe_unpermute_bwd.hpp"

#include "fuzz/drivers/routed_rows.hpp"

WAVEFUZZ_OPERATOR(moe_unpermute_bwd, op) {
  op.summary("The gradients of moe_unpermute, for its rows and its probabilities");
  op.thread_safe();
  drivers::declare_routing(op);
  op.flag("with_probs");

  op.tensors([](wf::Tensors& t) {
    const drivers::RoutedRows r(t);
    // grad_probs sums over the columns, so with it they are not independent.
    const wf::Extent hidden = t["with_probs"] ? wf::Extent(t["hidden"]) : t.repeating("hidden");
    t.input("grad_y", r.dtype, {r.tokens, hidden}).aligned(size_of(r.dtype));
    t.input("row_id_map", wf::DType::int32, {r.top_k, r.tokens}).aligned(4).formula(r.row_id_map());
    t.output("grad_permuted", wf::DType::fp32, {r.rows, hidden}).aligned(4);
    if (!t["with_probs"]) return;
    t.input("probs", wf::DType::fp32, {r.tokens, r.top_k}).aligned(4);
    t.input("permuted", r.dtype, {r.rows, hidden}).aligned(size_of(r.dtype));
    t.output("grad_probs", wf::DType::fp32, {r.tokens, r.top_k}).aligned(4);
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    const reference::Routing routing = drivers::routing_of(a, "grad_permuted");
    const auto* row_id_map = a.data<std::int32_t>("row_id_map");
    reference::moe_unpermute_bwd_rows(routing, a.data("grad_y"), row_id_map, a.data<float>("probs"),
                                      a.data<float>("grad_permuted"));
    if (!a["with_probs"]) return;
    reference::moe_unpermute_bwd_probs(routing, a["tile_columns"], a.data("grad_y"),
                                       a.data("permuted"), row_id_map, a.data<float>("grad_probs"));
  });
}

WAVEFUZZ_TARGET(moe_unpermute_bwd, moe_unpermute_bwd, call) {
  const kernels::RoutedRows problem{kernels::float_type(call.word("dtype")), call["tokens"],
                                    call["top_k"], call["hidden"], call.dim("grad_permuted", 0)};
  call.check(kernels::moe_unpermute_bwd(
      problem, call["tile_columns"],
      {call.data("grad_y"), call.data<std::int32_t>("row_id_map"), call.data<float>("probs"),
       call.data("permuted"), call.data<float>("grad_probs"), call.data<float>("grad_permuted")}));
}
