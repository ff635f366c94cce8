"""A new operator and its autotuned Triton kernel.   wavefuzz run examples/triton_gather.py"""

import torch
import triton
import triton.language as tl

import wavefuzz as wf


@triton.autotune([triton.Config({"BLOCK": n}, num_warps=2) for n in (128, 512)], key=["cols"])
@triton.jit
def gather_kernel(table, ids, out, cols, BLOCK: tl.constexpr):
    pick = tl.program_id(0).to(tl.int64)
    row = tl.load(ids + pick).to(tl.int64)
    col = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(table + row * cols + col, mask=col < cols)
    tl.store(out + pick * cols + col, values, mask=col < cols)


@wf.operator(
    rows=wf.size(1, 2**26, independent=True),
    cols=wf.size(1, 2**17, independent=True),
    picks=wf.size(0, 2**20, independent=True),
    index=wf.one_of("int32", "int64", compile_time=True),
)
def row_gather(p: wf.Params) -> dict[str, wf.Tensor]:
    return {
        "table": wf.input((p.rows, p.cols), "bf16"),
        "ids": wf.indices((p.picks,), below=p.rows, dtype=p.index),
        "out": wf.output((p.picks, p.cols), "bf16"),
    }


@row_gather.reference
def expected(table: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    return table[ids]


@row_gather.target
def with_triton(table: torch.Tensor, ids: torch.Tensor, picks: int, cols: int) -> torch.Tensor:
    out = table.new_empty((picks, cols))
    gather_kernel[lambda meta: (picks, triton.cdiv(cols, meta["BLOCK"]))](table, ids, out, cols)
    return out
