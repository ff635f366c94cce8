#include "kernels/permute/moe_permute.hpp"

#include "fuzz/drivers/routed_rows.hpp"

WAVEFUZZ_OPERATOR(moe_permute, op) {
  op.summary("Copies each token's row to its slots' places in expert order");
  op.thread_safe();
  drivers::declare_routing(op);
  op.one_of("tile_rows", {1, 4, 16, 64, 128, 256, 512}).defaults_to(16).configuration();

  op.tensors([](wf::Tensors& t) {
    const drivers::RoutedRows r(t);
    const wf::Extent hidden = t.repeating("hidden");
    t.input("x", r.dtype, {r.tokens, hidden}).aligned(size_of(r.dtype));
    r.declare_sorted_row_id(t);
    t.output("permuted", r.dtype, {r.rows, hidden}).aligned(size_of(r.dtype));
    t.inout("row_id_map", wf::DType::int32, {r.top_k, r.tokens})
        .aligned(4)
        .filled_with(-1)
        .formula(r.row_id_map());
  });

  op.reference([](const wf::Arguments& a) {
    reference::moe_permute(drivers::routing_of(a, "permuted"), a.data("x"),
                           a.data<std::int64_t>("sorted_row_id"), a.data("permuted"),
                           a.data<std::int32_t>("row_id_map"));
  });
}

WAVEFUZZ_TARGET(moe_permute, moe_permute, call) {
  const kernels::RoutedRows problem{kernels::float_type(call.word("dtype")), call["tokens"],
                                    call["top_k"], call["hidden"], call.dim("permuted", 0)};
  call.check(kernels::moe_permute(problem, {call["tile_rows"], call["tile_columns"]},
                                  call.data("x"), call.data<std::int64_t>("sorted_row_id"),
                                  call.data("permuted"), call.data<std::int32_t>("row_id_map")));
}
