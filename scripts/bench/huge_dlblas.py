"""For `scripts/bench_night.py cold`: a Triton kernel from PyPI's dlblas==0.0.7."""

import torch
from dlblas.kernels.permute.moe_triton_kernels import moe_permute_topk_bwd_op

import wavefuzz as wf


@wf.operator(
    tokens=wf.size(1, 2**22, independent=True),
    top_k=wf.one_of(1, 2, 4, 8),
    hidden=wf.size(1, 16384),
)
def unpermute(p: wf.Params) -> dict[str, wf.Tensor]:
    return {
        "grad": wf.input((p.tokens * p.top_k, p.hidden), "bf16", finite=True),
        "places": wf.permutation(p.tokens * p.top_k, "int64"),
        "out": wf.output((p.tokens, p.hidden), "bf16", approximate=True),
    }


@unpermute.reference
def summed(grad: torch.Tensor, places: torch.Tensor, tokens: int, top_k: int) -> torch.Tensor:
    rows = torch.empty_like(grad).index_copy(0, places, grad)
    return rows.view(tokens, top_k, -1).sum(1)


@unpermute.target
def permute_backward(
    grad: torch.Tensor, places: torch.Tensor, tokens: int, top_k: int, hidden: int
) -> torch.Tensor:
    return moe_permute_topk_bwd_op(grad, places, (tokens, hidden), top_k)
