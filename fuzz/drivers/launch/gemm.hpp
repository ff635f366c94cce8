// What the targets of the three preshuffled GEMMs read from a call. Reproducers quote this file and
// have a Call of their own, so these are templates.
#pragma once

#include "kernels/preshuffle/moe_routing.hpp"
#include "kernels/preshuffle/plan_cache.hpp"

namespace drivers {

template <class Call>
kernels::GemmTypes gemm_types(const Call& call) {
  const bool same = call.word("weight_type") == "same";
  return {kernels::encoding(call.word("dtype")),
          kernels::encoding(call.word(same ? "dtype" : "weight_type")),
          kernels::scaling(call.word("scaling")), kernels::float_type(call.word("out_type")),
          kernels::math_path(call.word("path"))};
}

template <class Call>
kernels::GemmTile gemm_tile(const Call& call) {
  return {call["tile_m"], call["tile_n"], call["tile_k"]};
}

template <class Call>
kernels::GemmOperands gemm_operands(const Call& call, const char* depth) {
  return {call.data("activations"),
          call.data("weights"),
          call.data("activation_scales"),
          call.data("weight_scales"),
          call.template data<float>("bias"),
          call.dim("activations", 0),
          call.dim("weights", 0) * call.dim("weights", 1),
          call[depth]};
}

template <class Call>
kernels::MoeRouting moe_routing(const Call& call) {
  return {call.template data<std::int32_t>("sorted_ids"),
          call.template data<float>("sorted_weights"),
          call.template data<std::int32_t>("expert_ids"),
          call.template data<std::int32_t>("num_valid"),
          call.dim("out", 0),
          call["top_k"],
          static_cast<std::int64_t>(call.list("expert_slots").size())};
}

template <class Tuner>
void offer_tiles(Tuner& tuner, const char* width, const char* depth) {
  for (const kernels::GemmTile& tile : kernels::tile_candidates(tuner[width], tuner[depth]))
    tuner.offer({{"tile_m", tile.m}, {"tile_n", tile.n}, {"tile_k", tile.k}});
}

}  // namespace drivers
