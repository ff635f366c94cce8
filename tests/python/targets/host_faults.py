"""Targets in plain PyTorch. Those before `drops_the_tail` are correct; each other has one fault."""

import os
import sys
import time

import torch
from torch import Tensor

import wavefuzz as wf


@wf.operator(rows=wf.size(1, 40), cols=wf.size(2, 40), pad=wf.size(0, 3))
def double(p: wf.Params) -> dict[str, wf.Tensor]:
    return {
        "x": wf.input((p.rows, p.cols + p.pad), "bf16", view=lambda x: x[:, : p.cols]),
        "out": wf.output((p.rows, p.cols), "bf16"),
    }


@double.rules
def even(r: wf.Rules) -> None:
    r.multiple_of("cols", 2, "elements come in pairs")


@double.reference
def expected(x: Tensor) -> Tensor:
    return x.float() * 2


@double.target(on_host=True)
def correct(x: Tensor, cols: int) -> Tensor:
    assert cols % 2 == 0
    return (x + x).T.contiguous().T


@double.target(on_host=True)
def declines_some(x: Tensor, out: Tensor, rows: int) -> None:
    if rows > 3:
        wf.decline("too many rows")
    torch.add(x, x, out=out)


def tall_ones_are_narrow(r: wf.Rules) -> None:
    if r.pad > 0 and r.rows > 4:
        r.at_most("cols", 2 * r.pad)


@double.target(rules=tall_ones_are_narrow, on_host=True)
def has_rules(x: Tensor, rows: int, cols: int, pad: int) -> Tensor:
    assert pad == 0 or rows <= 4 or cols <= 2 * pad
    return x * 2


calls: list[int] = []


@double.target(reset=calls.clear, on_host=True)
def is_reset(x: Tensor) -> Tensor:
    calls.append(1)
    return x * (2 if len(calls) <= 3 else 3)  # No generated case has more calls.


kept: list[Tensor] = []


@double.target(on_host=True)
def keeps_memory(x: Tensor) -> Tensor:
    if not kept:
        kept.append(torch.empty(1, dtype=x.dtype, device=x.device).fill_(2))
    return x * kept[0]


@double.target(on_host=True)
def drops_the_tail(x: Tensor, rows: int) -> Tensor:
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    done = rows if rows < 8 else rows // 8 * 8
    out[:done] = x[:done] * 2
    return out


@double.target(on_host=True)
def ignores_strides(x: Tensor, cols: int) -> Tensor:
    return x.as_strided(x.shape, (cols, 1)) * 2


@double.target(on_host=True)
def raises(x: Tensor, rows: int) -> Tensor:
    return x * {True: 2}[rows < 5]


@double.target(variants={"plain": {}, "fast": {"HOST_FAULTS_FAST": "1"}}, on_host=True)
def has_variants(x: Tensor) -> Tensor:
    return x * (3 if os.environ.get("HOST_FAULTS_FAST") else 2)


@double.target(configs=[{"factor": 2}, {"factor": 2.0}, {"factor": 4}], on_host=True)
def has_configs(x: Tensor, config: dict[str, float]) -> Tensor:
    return x * config["factor"]


@double.target(on_host=True)
def changes_input(x: Tensor) -> Tensor:
    return x.mul_(2)


@double.target(on_host=True)
def wrong_shape(x: Tensor) -> Tensor:
    return (x * 2).flatten()


@double.target(on_host=True)
def wrong_type(x: Tensor) -> Tensor:
    return x.float() * 2


@double.target(on_host=True)
def short_storage(x: Tensor) -> Tensor:
    out = x * 2
    out.untyped_storage().resize_(2)
    return out


@double.target(on_host=True)
def aborts(x: Tensor) -> None:
    print("the library's last words", file=sys.stderr)
    os.abort()


@double.target(on_host=True)
def hangs(x: Tensor) -> None:
    time.sleep(3600)


@double.target(on_host=True)
def compiles_slowly(x: Tensor) -> Tensor:
    with wf.compiling():
        time.sleep(0 if calls else 4)
    calls.append(1)
    return x * 2


@double.target(on_host=True)
def misspelt(x: Tensor, outt: Tensor | None = None) -> Tensor:
    return torch.mul(x, 2, out=outt)[:1]


@double.target(on_host=True)
def reads_nothing(x: Tensor, out: Tensor) -> None:
    out.zero_()
