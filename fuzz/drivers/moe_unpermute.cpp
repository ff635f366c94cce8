#include "kernels/permute/moe_unpermute.hpp"

#include "fuzz/drivers/routed_rows.hpp"

WAVEFUZZ_OPERATOR(moe_unpermute, op) {
  op.summary("Mixes each token's permuted rows by the router's probabilities");
  op.thread_safe();
  drivers::declare_routing(op);
  op.one_of("tile_rows", {1, 4, 16, 64}).defaults_to(4).configuration();
  op.flag("with_probs");

  op.tensors([](wf::Tensors& t) {
    const drivers::RoutedRows r(t);
    const wf::Extent hidden = t.repeating("hidden");
    t.input("permuted", r.dtype, {r.rows, hidden}).aligned(size_of(r.dtype));
    t.input("row_id_map", wf::DType::int32, {r.top_k, r.tokens}).aligned(4).formula(r.row_id_map());
    if (t["with_probs"]) t.input("probs", wf::DType::fp32, {r.tokens, r.top_k}).aligned(4);
    t.output("y", r.dtype, {r.tokens, hidden}).aligned(size_of(r.dtype));
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    reference::moe_unpermute(drivers::routing_of(a, "permuted"), a.data("permuted"),
                             a.data<std::int32_t>("row_id_map"), a.data<float>("probs"),
                             a.data("y"));
  });
}

WAVEFUZZ_TARGET(moe_unpermute, moe_unpermute, call) {
  const kernels::RoutedRows problem{kernels::float_type(call.word("dtype")), call["tokens"],
                                    call["top_k"], call["hidden"], call.dim("permuted", 0)};
  call.check(kernels::moe_unpermute(problem, {call["tile_rows"], call["tile_columns"]},
                                    call.data("permuted"), call.data<std::int32_t>("row_id_map"),
                                    call.data<float>("probs"), call.data("y")));
}
