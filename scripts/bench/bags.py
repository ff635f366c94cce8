"""PyTorch's embedding_bag as a target, kept to small bags of one fp32 table as in bags.hip."""

import itertools
import os

import torch
from torch import Tensor

import wavefuzz as wf

# With no GPU, these operators run their CPU code.
ON_HOST = wf.emulated()

ROWS = 100
calls = itertools.count(1)


def small(r: wf.Rules) -> None:
    r.length_at_most("weight_types", 1)
    r.length_at_most("lengths", 32)
    r.one_of("weight_types", ["fp32"])
    r.one_of("pooling", ["sum"])
    r.one_of("output_type", ["fp32"])
    r.at_least("rows", ROWS)
    for name, bound in {"rows": ROWS, "dims": 256, "lengths": 64, "repeats": 1}.items():
        r.at_most(name, bound)
    r.at_most("weighted", 0)
    r.at_most("pruned_percent", 0)


@wf.bundled("nbit_embedding_bag").target(rules=small, exact=True, on_host=ON_HOST)
def torch_bags(
    weights: Tensor, indices: Tensor, offsets: Tensor, dims: list[int], lengths: list[int]
) -> Tensor:
    if next(calls) % 31 == 0:
        with open(os.environ["BAG_SIZES"], "a") as log:
            print(*dims, *lengths, file=log)
    table = weights.view(torch.float32).view(ROWS, -1)[:, : dims[0]]
    return torch.nn.functional.embedding_bag(
        indices, table, offsets, mode="sum", include_last_offset=True
    )
