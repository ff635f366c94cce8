"""A FlyDSL kernel that keeps the buffer bound of its first call, and its mended twin.

wavefuzz run examples/flydsl_stale_bound.py:stale_bound --stop-on-finding
wavefuzz run examples/flydsl_stale_bound.py:mended
"""

from collections.abc import Callable

import flydsl.compiler as flyc
import flydsl.expr as fx
import torch

import wavefuzz as wf

BLOCK = 64


@flyc.kernel
def double_kernel(x: fx.Tensor, out: fx.Tensor, bound: fx.Int32):
    # There is no mask: the hardware drops each access past a buffer's bound.
    source = fx.rocdl.make_buffer_tensor(x, num_records_bytes=bound)
    result = fx.rocdl.make_buffer_tensor(out, num_records_bytes=bound)
    i = fx.block_idx.x * BLOCK + fx.thread_idx.x
    result[i] = source[i] + source[i]


@flyc.jit
def with_constant_bound(x: fx.Tensor, out: fx.Tensor, n: fx.Int32, bound: fx.Constexpr[int]):
    double_kernel(x, out, fx.Int32(bound)).launch(grid=((n + BLOCK - 1) // BLOCK,), block=(BLOCK,))


@flyc.jit
def with_passed_bound(x: fx.Tensor, out: fx.Tensor, n: fx.Int32, bound: fx.Int32):
    double_kernel(x, out, bound).launch(grid=((n + BLOCK - 1) // BLOCK,), block=(BLOCK,))


#: What flyc.compile returns keeps the constants of its first call, and ignores later ones.
compiled: dict[object, Callable[..., None]] = {}


def launch(launcher: object, x: torch.Tensor, out: torch.Tensor) -> None:
    arguments = x, out, x.numel(), x.nbytes
    if launcher in compiled:
        compiled[launcher](*arguments)
    else:
        compiled[launcher] = flyc.compile(launcher, *arguments)  # It launches too.


@wf.operator(n=wf.size(1, 2**24, independent=True))
def double(p: wf.Params) -> dict[str, wf.Tensor]:
    return {"x": wf.input((p.n,), "fp32"), "out": wf.output((p.n,), "fp32")}


@double.reference
def expected(x: torch.Tensor) -> torch.Tensor:
    return x + x


@double.target(reset=compiled.clear)
def stale_bound(x: torch.Tensor, out: torch.Tensor) -> None:
    launch(with_constant_bound, x, out)


@double.target
def mended(x: torch.Tensor, out: torch.Tensor) -> None:
    launch(with_passed_bound, x, out)
