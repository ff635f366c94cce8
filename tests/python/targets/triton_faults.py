"""One Triton kernel with a switch for each of its faults."""

import torch
import triton
import triton.language as tl
from torch import Tensor

import wavefuzz as wf


@triton.jit(do_not_specialize=["n"])
def negate_kernel(x, out, n, BLOCK: tl.constexpr, SLACK: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, -tl.load(x + at, mask=at < n), mask=at < n + SLACK)  # The stray store.


@triton.jit(do_not_specialize=["n"])
def narrow_kernel(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)  # It wraps at 2^31.
    tl.store(out + at, -tl.load(x + at, mask=at < n), mask=at < n)


tuned_kernel = triton.autotune(
    [triton.Config({"BLOCK": 1024, "SLACK": slack}) for slack in (0, -1)], key=[]
)(negate_kernel)


@wf.operator(n=wf.size(1, 2**33, independent=True))
def negate(p: wf.Params) -> dict[str, wf.Tensor]:
    return {"x": wf.input((p.n,), "int8", integers=(1, 50)), "out": wf.output((p.n,), "int8")}


@negate.reference
def expected(x: Tensor) -> Tensor:
    return -x


@negate.target
def correct(x: Tensor, n: int) -> Tensor:
    out = torch.empty_like(x)
    negate_kernel[(triton.cdiv(n, 1024),)](x, out, n, 1024, 0)
    return out


@negate.target
def overruns(x: Tensor, out: Tensor, n: int) -> None:
    negate_kernel[(triton.cdiv(n, 1024),)](x, out, n, 1024, 1)


@negate.target
def overruns_its_own(x: Tensor, n: int) -> Tensor:
    out = torch.empty_like(x)
    negate_kernel[(triton.cdiv(n, 1024),)](x, out, n, 1024, 1)
    return out


@negate.target
def one_bad_config(x: Tensor, out: Tensor, n: int) -> None:
    tuned_kernel[(triton.cdiv(n, 1024),)](x, out, n)


@negate.target
def wraps(x: Tensor, out: Tensor, n: int) -> None:
    narrow_kernel[(triton.cdiv(n, 1024),)](x, out, n, 1024)


@triton.jit(do_not_specialize=["n"])
def ramp_kernel(x, out, n, MASK: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, tl.load(x + at + 1, mask=at < n) + (at & MASK), mask=at < n)


@wf.operator(n=wf.size(1, 2**31, sliced=True))
def ramp(p: wf.Params) -> dict[str, wf.Tensor]:
    return {"x": wf.input((p.n + 1,), "int8"), "out": wf.output((p.n,), "int32")}


@ramp.reference
def ramped(x: Tensor, n: int, start: int, total: int) -> Tensor:
    assert start + n <= total and n < 2**20
    return x[1:] + torch.arange(start, start + n)


@ramp.target
def wide_ramp(x: Tensor, out: Tensor, n: int) -> None:
    ramp_kernel[(triton.cdiv(n, 1024),)](x, out, n, 2**31 - 1)


@ramp.target
def narrow_ramp(x: Tensor, out: Tensor, n: int) -> None:
    ramp_kernel[(triton.cdiv(n, 1024),)](x, out, n, 2**19 - 1)


@negate.target
def long_grid(x: Tensor, out: Tensor, n: int) -> None:
    negate_kernel[(256 * n,)](x, out, n, 1024, 0)


@negate.target
def forgets_an_argument(x: Tensor, out: Tensor, n: int) -> None:
    negate_kernel[(1,)](x, out, n)
