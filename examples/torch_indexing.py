"""PyTorch's own indexing operators, against NumPy.   wavefuzz run examples/torch_indexing.py

Sums go through atomics, in no known order, so their terms are whole numbers that add exactly.
"""

import numpy as np
import torch
from torch import Tensor

import wavefuzz as wf

# With no GPU, these operators run their CPU code.
ON_HOST = wf.emulated()

Tensors = dict[str, wf.Tensor]
INDEX = wf.one_of("int64", "int32")
DTYPE = wf.one_of("fp32", "fp16", "bf16")
#: Every whole number up to this one is a value of the type.
EXACT_UP_TO = {"fp32": 2**24, "fp16": 2**11, "bf16": 2**8}


def bits(x: Tensor) -> np.ndarray:
    """NumPy lacks bf16, but can move its bits."""
    return np.asarray(x.view({1: torch.int8, 2: torch.int16, 4: torch.int32}[x.itemsize]))


def sums_stay_exact(r: wf.Rules) -> None:
    r.at_most("picks", EXACT_UP_TO[r.dtype] // 4 - 1, "all of them may land on one row")


@wf.operator(
    rows=wf.size(1, 2**31 - 1, independent=True),
    cols=wf.size(1, 2**26, independent=True),
    picks=wf.size(0, 2**24, independent=True),
    dtype=wf.one_of("fp32", "bf16", "fp8_e4m3fn", "uint8"),
    index=INDEX,
    transposed=wf.flag(),
)
def index_select(p: wf.Params) -> Tensors:
    stored = (p.cols, p.rows) if p.transposed else (p.rows, p.cols)
    return {
        "table": wf.input(stored, p.dtype, view=torch.t if p.transposed else None, align=1),
        "ids": wf.indices((p.picks,), below=p.rows, dtype=p.index),
        "out": wf.output((p.picks, p.cols), p.dtype),
    }


@index_select.reference
def selected(table: Tensor, ids: Tensor, out: Tensor) -> None:
    bits(out)[:] = bits(table)[ids.numpy()]


@index_select.target(on_host=ON_HOST)
def torch_index_select(table: Tensor, ids: Tensor) -> Tensor:
    return torch.index_select(table, 0, ids)


@wf.operator(
    rows=wf.size(1, 2**12),
    cols=wf.size(1, 2**31, independent=True),
    picks=wf.size(0, 2**12),
    dtype=DTYPE,
    index=INDEX,
)
def index_add(p: wf.Params) -> Tensors:
    return {
        "sums": wf.inout((p.rows, p.cols), p.dtype, integers=(-4, 4), exact=True),
        "ids": wf.indices((p.picks,), below=p.rows, dtype=p.index),
        "terms": wf.input((p.picks, p.cols), p.dtype, integers=(-4, 4)),
    }


index_add.rules(sums_stay_exact)


@index_add.reference
def rows_added(sums: Tensor, ids: Tensor, terms: Tensor) -> None:
    wide = sums.double().numpy()
    np.add.at(wide, ids.numpy(), terms.double().numpy())
    sums.copy_(torch.from_numpy(wide))


@index_add.target(on_host=ON_HOST)
def torch_index_add(sums: Tensor, ids: Tensor, terms: Tensor) -> None:
    sums.index_add_(0, ids, terms)


@wf.operator(
    rows=wf.size(1, 2**31, independent=True),
    cols=wf.size(1, 2**14),
    picks=wf.size(0, 2**14),
    dtype=wf.one_of("fp32", "bf16", "uint8"),
    index=INDEX,
)
def gather(p: wf.Params) -> Tensors:
    return {
        "table": wf.input((p.rows, p.cols), p.dtype),
        "ids": wf.input((p.rows, p.picks), p.index, integers=(0, p.cols - 1)),
        "out": wf.output((p.rows, p.picks), p.dtype),
    }


@gather.reference
def gathered(table: Tensor, ids: Tensor, out: Tensor) -> None:
    bits(out)[:] = np.take_along_axis(bits(table), ids.numpy(), axis=1)


@gather.target(on_host=ON_HOST)
def torch_gather(table: Tensor, ids: Tensor) -> Tensor:
    return torch.gather(table, 1, ids)


@wf.operator(
    rows=wf.size(1, 2**31, independent=True),
    cols=wf.size(1, 2**14),
    picks=wf.size(0, 2**14),
    dtype=DTYPE,
    index=INDEX,
)
def scatter_add(p: wf.Params) -> Tensors:
    return {
        "sums": wf.inout((p.rows, p.cols), p.dtype, integers=(-4, 4), exact=True),
        "ids": wf.input((p.rows, p.picks), p.index, integers=(0, p.cols - 1)),
        "terms": wf.input((p.rows, p.picks), p.dtype, integers=(-4, 4)),
    }


scatter_add.rules(sums_stay_exact)


@scatter_add.reference
def scattered(sums: Tensor, ids: Tensor, terms: Tensor, rows: int) -> None:
    wide = sums.double().numpy()
    np.add.at(wide, (np.arange(rows)[:, None], ids.numpy()), terms.double().numpy())
    sums.copy_(torch.from_numpy(wide))


@scatter_add.target(on_host=ON_HOST)
def torch_scatter_add(sums: Tensor, ids: Tensor, terms: Tensor) -> None:
    sums.scatter_add_(1, ids, terms)
