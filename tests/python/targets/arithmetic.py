"""Targets for a bundled operator that compute in other ways than its reference."""

import torch
from torch import Tensor

import wavefuzz as wf

permute_bwd = wf.bundled("moe_permute_bwd")


def supported(r: wf.Rules) -> None:
    r.one_of("dtype", ["bf16"])
    r.at_most("tokens", 40)
    r.at_most("hidden", 40)


def sum_in_fp32(rows: Tensor, slots: Tensor, tokens: int, top_k: int) -> Tensor:
    terms = torch.zeros(tokens * top_k, rows.shape[1], device=rows.device)
    terms[slots] = rows.float()
    total = torch.zeros(tokens, rows.shape[1], device=rows.device)
    for slot in range(top_k):
        total += terms[slot::top_k]
    return total


def truncated(x: Tensor) -> Tensor:
    return (x.view(torch.int32) & -65536).view(torch.float32).bfloat16()


@permute_bwd.target(rules=supported, accumulator="fp32", on_host=True)
def wide(grad_permuted: Tensor, sorted_row_id: Tensor, tokens: int, top_k: int) -> Tensor:
    return sum_in_fp32(grad_permuted, sorted_row_id, tokens, top_k).bfloat16()


@permute_bwd.target(rules=supported, accumulator="fp32", rounding="toward_zero", on_host=True)
def truncates(grad_permuted: Tensor, sorted_row_id: Tensor, tokens: int, top_k: int) -> Tensor:
    return truncated(sum_in_fp32(grad_permuted, sorted_row_id, tokens, top_k))


@permute_bwd.target(rules=supported, on_host=True)
def wide_unsaid(grad_permuted: Tensor, sorted_row_id: Tensor, tokens: int, top_k: int) -> Tensor:
    return wide(grad_permuted, sorted_row_id, tokens, top_k)


@permute_bwd.target(rules=supported, accumulator="fp32", on_host=True)
def cut_unsaid(grad_permuted: Tensor, sorted_row_id: Tensor, tokens: int, top_k: int) -> Tensor:
    return truncates(grad_permuted, sorted_row_id, tokens, top_k)


@permute_bwd.target(rules=supported, accumulator="fp32", on_host=True)
def negated(grad_permuted: Tensor, sorted_row_id: Tensor, tokens: int, top_k: int) -> Tensor:
    return -wide(grad_permuted, sorted_row_id, tokens, top_k)
