"""What `wavefuzz doctor` gives a Python worker. Both targets are correct."""

import importlib.util

import torch
from torch import Tensor

import wavefuzz as wf


@wf.operator(n=wf.size(1, 64))
def negate(p: wf.Params) -> dict[str, wf.Tensor]:
    return {"x": wf.input((p.n,), "int32"), "out": wf.output((p.n,), "int32")}


@negate.reference
def negated(x: Tensor) -> Tensor:
    return -x


@negate.target
def pytorch_kernel(x: Tensor) -> Tensor:
    return torch.neg(x)


if importlib.util.find_spec("triton") is not None:
    import triton
    import triton.language as tl

    @triton.jit
    def negate_one(x, out):
        at = tl.program_id(0)
        tl.store(out + at, -tl.load(x + at))

    @negate.target
    def triton_kernel(x: Tensor, out: Tensor, n: int) -> None:
        negate_one[(n,)](x, out)
