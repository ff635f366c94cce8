"""Correct Triton kernels of the usual kinds. AMD's compiler, and not we, chooses their lanes."""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

import wavefuzz as wf

Tensors = dict[str, wf.Tensor]
MATRIX = {"rows": wf.size(1, 70), "cols": wf.size(1, 256)}
# Triton would otherwise compile anew for a size of 1, and for a multiple of 16.
jit = triton.jit(do_not_specialize=["rows", "cols", "depth"])


@jit
def softmax_kernel(x, out, cols):
    at = tl.program_id(0) * cols + tl.arange(0, 256)
    inside = tl.arange(0, 256) < cols
    row = tl.load(x + at, mask=inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + at, weights / tl.sum(weights), mask=inside)


@wf.operator(**MATRIX)
def softmax(p: wf.Params) -> Tensors:
    shape = (p.rows, p.cols)
    out = wf.output(shape, "fp32", within=(0, 4e-6))
    return {"x": wf.input(shape, "fp32", integers=(-8, 8)), "out": out}


@softmax.reference
def softened(x: Tensor) -> np.ndarray:
    weights = np.exp(x.double().numpy())
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@softmax.target
def triton_softmax(x: Tensor, out: Tensor, rows: int, cols: int) -> None:
    softmax_kernel[(rows,)](x, out, cols)


@jit
def layer_norm_kernel(x, out, cols):
    at = tl.program_id(0) * cols + tl.arange(0, 256)
    inside = tl.arange(0, 256) < cols
    row = tl.load(x + at, mask=inside, other=0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / cols, 0)
    tl.store(out + at, centred * tl.rsqrt(tl.sum(centred * centred) / cols + 1), mask=inside)


@wf.operator(**MATRIX)
def layer_norm(p: wf.Params) -> Tensors:
    shape = (p.rows, p.cols)
    out = wf.output(shape, "fp32", within=(2e-6, 2e-6))
    return {"x": wf.input(shape, "bf16", integers=(-8, 8)), "out": out}


@layer_norm.reference
def normalized(x: Tensor) -> np.ndarray:
    a = x.double().numpy()
    return np.asarray((a - a.mean(1, keepdims=True)) / np.sqrt(a.var(1, keepdims=True) + 1))


@layer_norm.target
def triton_layer_norm(x: Tensor, rows: int, cols: int) -> Tensor:
    out = torch.empty_like(x, dtype=torch.float32)
    layer_norm_kernel[(rows,)](x, out, cols)
    return out


@jit
def scan_kernel(x, sums, turned, totals, rows, cols):
    row, col = tl.program_id(0) * 8 + tl.arange(0, 8)[:, None], tl.arange(0, 256)[None, :]
    inside = (row < rows) & (col < cols)
    tile = tl.load(x + row * cols + col, mask=inside, other=0)
    tl.store(sums + row * cols + col, tl.cumsum(tile, 1), mask=inside)
    tl.store(turned + tl.trans(col * rows + row), tl.trans(tile), mask=tl.trans(inside))
    tl.atomic_add(totals + col, tl.sum(tile, 0, keep_dims=True), mask=col < cols)


@wf.operator(**MATRIX)
def scan(p: wf.Params) -> Tensors:
    return {
        "x": wf.input((p.rows, p.cols), "fp32", integers=(-1000, 1000)),
        "sums": wf.output((p.rows, p.cols), "fp32", exact=True),
        "turned": wf.output((p.cols, p.rows), "fp32"),
        "totals": wf.output((p.cols,), "fp32"),
    }


@scan.reference
def scanned(x: Tensor) -> tuple[np.ndarray, ...]:
    return x.numpy().cumsum(1), x.numpy().T, x.numpy().sum(0)


@scan.target
def triton_scan(x: Tensor, sums: Tensor, turned: Tensor, rows: int, cols: int) -> Tensor:
    totals = torch.zeros(cols, device=x.device)
    scan_kernel[(triton.cdiv(rows, 8),)](x, sums, turned, totals, rows, cols)
    return totals


@jit
def grouped_matmul_kernel(a, b, offsets, out, cols, depth):
    group, col = tl.program_id(0), tl.program_id(1) * 32 + tl.arange(0, 32)[None, :]
    end = tl.load(offsets + group + 1)
    for first in range(tl.load(offsets + group), end, 32):
        row = first + tl.arange(0, 32)[:, None]
        total = tl.zeros((32, 32), out.dtype.element_ty)
        for start in range(0, depth, 32):
            k = start + tl.arange(0, 32)
            across, down = k[None, :], k[:, None]
            left = tl.load(a + row * depth + across, (row < end) & (across < depth), other=0.0)
            at = (group * depth + down) * cols + col
            right = tl.load(b + at, (down < depth) & (col < cols), other=0.0)
            total = tl.dot(left, right, total, out_dtype=total.dtype)
        tl.store(out + row * cols + col, total, mask=(row < end) & (col < cols))


@wf.operator(
    groups=wf.size(0, 70, items=(1, 3)),
    cols=wf.size(1, 70),
    depth=wf.size(1, 100),
    dtype=wf.one_of("fp16", "bf16", "fp32", "int8", "fp8_e4m3fnuz", "fp8_e5m2fnuz"),
)
def grouped_matmul(p: wf.Params) -> Tensors:
    rows, sums = sum(p.groups), "int32" if p.dtype == "int8" else "fp32"
    return {
        "a": wf.input((rows, p.depth), p.dtype, integers=(-8, 8)),
        "b": wf.input((len(p.groups), p.depth, p.cols), p.dtype, integers=(-8, 8)),
        "offsets": wf.offsets(p.groups, "int32"),
        "out": wf.output((rows, p.cols), sums, exact=True),
    }


@grouped_matmul.reference
def multiplied(a: Tensor, b: Tensor, groups: list[int]) -> np.ndarray:
    pairs = zip(a.double().split(groups), b.double(), strict=True)
    return np.concatenate([left.numpy() @ right.numpy() for left, right in pairs])


@grouped_matmul.target
def triton_matmul(
    a: Tensor, b: Tensor, offsets: Tensor, out: Tensor, cols: int, depth: int
) -> None:
    grouped_matmul_kernel[(len(b), triton.cdiv(cols, 32))](a, b, offsets, out, cols, depth)


@jit
def attention_kernel(q, k, v, out, rows, cols):
    row, dim = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    queries = tl.load(q + row * 32 + dim, mask=row < rows, other=0)
    peak = tl.full((32, 1), -float("inf"), tl.float32)
    weight, total = tl.zeros((32, 1), tl.float32), tl.zeros((32, 32), tl.float32)
    for first in range(0, cols, 32):
        key = first + tl.arange(0, 32)[:, None]
        keys = tl.load(k + key * 32 + dim, mask=key < cols, other=0)
        scores = tl.where(first + dim < cols, tl.dot(queries, tl.trans(keys)) / 8, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        shares, decay = tl.exp(scores - higher), tl.exp(peak - higher)
        values = tl.load(v + key * 32 + dim, mask=key < cols, other=0)
        total = total * decay + tl.dot(shares, values, input_precision="ieee")
        peak, weight = higher, weight * decay + tl.sum(shares, 1, keep_dims=True)
    tl.store(out + row * 32 + dim, total / weight, mask=row < rows)


@wf.operator(**MATRIX)
def attention(p: wf.Params) -> Tensors:
    return {
        "q": wf.input((p.rows, 32), "fp16", integers=(-2, 2)),
        "k": wf.input((p.cols, 32), "fp16", integers=(-2, 2)),
        "v": wf.input((p.cols, 32), "fp32", integers=(-8, 8)),
        "out": wf.output((p.rows, 32), "fp32", within=(5e-5, 0)),
    }


@attention.reference
def attended(q: Tensor, k: Tensor, v: Tensor) -> np.ndarray:
    return np.asarray(softened(q.double() @ k.double().T / 8) @ v.double().numpy())


@attention.target
def triton_attention(q: Tensor, k: Tensor, v: Tensor, out: Tensor, rows: int, cols: int) -> None:
    attention_kernel[(triton.cdiv(rows, 32),)](q, k, v, out, rows, cols)


@wf.operator(pairs=wf.size(1, 32))
def exchanged(p):
    return {"x": wf.input((2 * p.pairs,), "fp32"), "out": wf.output((2 * p.pairs,), "fp32")}


@exchanged.reference
def flipped_pairs(x):
    return x.view(-1, 2).flip(1).flatten()


@triton.jit
def exchange_kernel(x, out, n):
    """LLVM turns this offset's -1 into 2^30 - 1, which must not look like a wrap."""
    i = tl.arange(0, 64)
    partner = tl.program_id(0) * n + (i + (i + 1) % 2 * 2 - 1)
    tl.store(out + i, tl.load(x + partner, mask=i < n), mask=i < n)


@exchanged.target
def exchange(x, out, pairs):
    exchange_kernel[(1,)](x, out, 2 * pairs)
