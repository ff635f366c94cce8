#include "kernels/permute/moe_permute_bwd.hpp"

#include "fuzz/drivers/routed_rows.hpp"

WAVEFUZZ_OPERATOR(moe_permute_bwd, op) {
  op.summary("Sums the gradients of each token's permuted rows");
  op.thread_safe();
  drivers::declare_routing(op);
  op.one_of("tile_rows", {1, 4, 16, 64}).defaults_to(4).configuration();

  op.tensors([](wf::Tensors& t) {
    const drivers::RoutedRows r(t);
    const wf::Extent hidden = t.repeating("hidden");
    t.input("grad_permuted", r.dtype, {r.rows, hidden}).aligned(size_of(r.dtype));
    r.declare_sorted_row_id(t);
    t.scratch("inverse", wf::DType::int32, {r.tokens, r.top_k}).aligned(4);
    t.output("grad_x", r.dtype, {r.tokens, hidden}).aligned(size_of(r.dtype));
  });

  op.reference([](const wf::Arguments& a) {
    const auto computing = drivers::as_declared(a);
    reference::moe_permute_bwd(drivers::routing_of(a, "grad_permuted"), a.data("grad_permuted"),
                               a.data<std::int64_t>("sorted_row_id"), a.data("grad_x"));
  });
}

WAVEFUZZ_TARGET(moe_permute_bwd, moe_permute_bwd, call) {
  const kernels::RoutedRows problem{kernels::float_type(call.word("dtype")), call["tokens"],
                                    call["top_k"], call["hidden"], call.dim("grad_permuted", 0)};
  call.check(kernels::moe_permute_bwd(problem, {call["tile_rows"], call["tile_columns"]},
                                      call.data("grad_permuted"),
                                      call.data<std::int64_t>("sorted_row_id"),
                                      call.data<std::int32_t>("inverse"), call.data("grad_x")));
}
