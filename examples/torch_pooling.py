"""PyTorch's own ragged reductions, against NumPy.   wavefuzz run examples/torch_pooling.py

A batch is one pattern of `lengths`, `repeats` times over. Terms are whole numbers that add exactly.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

import wavefuzz as wf

# With no GPU, these operators run their CPU code.
ON_HOST = wf.emulated()

Tensors = dict[str, wf.Tensor]
BATCH = {"lengths": wf.size(0, 300, items=(1, 64)), "cols": wf.size(1, 2**26, independent=True)}
MODE = wf.one_of("sum", "mean", "max")
INDEX = wf.one_of("int64", "int32")
#: A mean may divide, or multiply by a rounded reciprocal: one last place of fp32 apart.
MEAN_ERROR = (0, 2**-23)


def pool(rows: np.ndarray, mode: str, empty_max: float) -> np.ndarray:
    if mode == "max":
        return rows.max(axis=0) if len(rows) else np.full(rows.shape[1], empty_max)
    return np.asarray(rows.sum(axis=0) / (max(len(rows), 1) if mode == "mean" else 1))


def bag_inputs(p: wf.Params, repeats: int) -> Tensors:
    count = repeats * sum(p.lengths)
    tensors = {
        "table": wf.input((p.rows, p.cols), "fp32", integers=(-1000, 1000)),
        "ids": wf.indices((count,), below=p.rows, dtype=p.index),
        "offsets": wf.offsets(p.lengths, p.index, repeats=repeats),
    }
    if p.weighted:
        tensors["weights"] = wf.input((count,), "fp32", integers=(-8, 8))
    return tensors


def weights_need_sums(r: wf.Rules) -> None:
    if r.mode != "sum":
        r.at_most("weighted", 0, "PyTorch weights only sums")


def bags(table: Tensor, ids: Tensor, offsets: Tensor, mode: str, weights: Tensor | None) -> Tensor:
    return torch.nn.functional.embedding_bag(
        ids, table, offsets, mode=mode, per_sample_weights=weights, include_last_offset=True
    )


@wf.operator(
    **BATCH,
    repeats=wf.size(1, 2**16, independent=True),
    rows=wf.size(1, 2**31 - 1, independent=True),
    mode=MODE,
    weighted=wf.flag(),
    index=INDEX,
)
def embedding_bag(p: wf.Params) -> Tensors:
    shape, within = (p.repeats * len(p.lengths), p.cols), MEAN_ERROR if p.mode == "mean" else None
    return bag_inputs(p, p.repeats) | {"out": wf.output(shape, "fp32", exact=True, within=within)}


embedding_bag.rules(weights_need_sums)


@embedding_bag.reference
def pooled(
    table: Tensor, ids: Tensor, offsets: Tensor, mode: str, weights: Tensor | None = None
) -> np.ndarray:
    rows = table.numpy()[ids.numpy()].astype(float)
    if weights is not None:
        rows *= weights.numpy()[:, None]
    return np.stack([pool(rows[a:b], mode, 0) for a, b in pairwise(offsets.tolist())])


@embedding_bag.target(on_host=ON_HOST)
def torch_embedding_bag(
    table: Tensor, ids: Tensor, offsets: Tensor, mode: str, weights: Tensor | None = None
) -> Tensor:
    return bags(table, ids, offsets, mode, weights)


# Rows collect gradients from every bag, so only the columns are independent.
@wf.operator(**BATCH, rows=wf.size(1, 2**12), mode=MODE, weighted=wf.flag(), index=INDEX)
def embedding_bag_backward(p: wf.Params) -> Tensors:
    # Each term of a mean's gradient is rounded, and so is each partial sum, of at most 8 a bag.
    within = (sum(p.lengths) * 8 * len(p.lengths) * 2**-23, 0) if p.mode == "mean" else None
    return bag_inputs(p, 1) | {
        "grad": wf.input((len(p.lengths), p.cols), "fp32", integers=(-8, 8)),
        "grad_table": wf.output((p.rows, p.cols), "fp32", exact=True, within=within),
    }


embedding_bag_backward.rules(weights_need_sums)


@embedding_bag_backward.reference
def spread(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    grad: Tensor,
    mode: str,
    weights: Tensor | None = None,
) -> np.ndarray:
    total = np.zeros(table.shape)
    for row, (a, b) in zip(grad.double().numpy(), pairwise(offsets.tolist()), strict=True):
        bag = ids.numpy()[a:b]
        if mode == "max" and b > a:  # A tie goes to the first.
            total[bag[table.numpy()[bag].argmax(axis=0)], np.arange(len(row))] += row
        elif b > a:
            shares = np.ones(b - a) if weights is None else weights.numpy()[a:b]
            np.add.at(total, bag, np.outer(shares, row) / (b - a if mode == "mean" else 1))
    return total


@embedding_bag_backward.target(on_host=ON_HOST)
def torch_embedding_bag_backward(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    grad: Tensor,
    mode: str,
    weights: Tensor | None = None,
) -> Tensor:
    out = bags(table.requires_grad_(), ids, offsets, mode, weights)
    return torch.autograd.grad(out, table, grad)[0]


@wf.operator(
    **BATCH,
    repeats=wf.size(1, 2**16, independent=True),
    mode=wf.one_of("sum", "max", "mean"),
    index=INDEX,
)
def segment_reduce(p: wf.Params) -> Tensors:
    shape, within = (p.repeats * len(p.lengths), p.cols), MEAN_ERROR if p.mode == "mean" else None
    return {
        "data": wf.input((p.repeats * sum(p.lengths), p.cols), "fp32", integers=(-1000, 1000)),
        "offsets": wf.offsets(p.lengths, p.index, repeats=p.repeats),
        "out": wf.output(shape, "fp32", exact=True, within=within),
    }


@segment_reduce.reference
def reduced(data: Tensor, offsets: Tensor, mode: str) -> np.ndarray:
    rows = data.double().numpy()
    return np.stack([pool(rows[a:b], mode, -np.inf) for a, b in pairwise(offsets.tolist())])


@segment_reduce.target(on_host=ON_HOST)
def torch_segment_reduce(data: Tensor, offsets: Tensor, mode: str) -> Tensor:
    initial = -torch.inf if mode == "max" else 0
    return torch.segment_reduce(data, mode, offsets=offsets, initial=initial)
