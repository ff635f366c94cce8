"""Targets for `scripts/bench_night.py`: real kernels, and one copy under three comparisons."""

import os
import time

import torch
import torch.nn.functional as F

import wavefuzz as wf


@wf.operator(rows=wf.size(1, 2**22, independent=True), cols=wf.size(1, 16384))
def norm(p: wf.Params) -> dict[str, wf.Tensor]:
    shape = (p.rows, p.cols)
    inputs = {"x": wf.input(shape, "bf16", finite=True), "weight": wf.input((p.cols,), "bf16")}
    return inputs | {"out": wf.output(shape, "bf16", approximate=True)}


@norm.reference
def normalized(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return x * (x.square().mean(1, keepdim=True) + 1e-5).rsqrt() * weight


def before_it_wraps(r: wf.Rules) -> None:
    """PyTorch 2.11 is wrong from 2^32 elements on, and a finding would end the measurement."""
    r.at_most("rows", (2**32 - 1) // r.cols)


@norm.target(rules=before_it_wraps)
def rms_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return F.rms_norm(x, weight.shape, weight, 1e-5)


@norm.target
def timed(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    with open(os.environ["BENCH_CALLS"], "a") as calls:
        print(time.monotonic(), file=calls)
    return F.rms_norm(x, weight.shape, weight, 1e-5)


@wf.operator(rows=wf.size(1, 2**22, independent=True), cols=wf.size(1, 16384))
def standardize(p: wf.Params) -> dict[str, wf.Tensor]:
    shape = (p.rows, p.cols)
    x = wf.input(shape, "bf16", finite=True)
    return {"x": x, "out": wf.output(shape, "bf16", approximate=True)}


@standardize.reference
def standardized(x: torch.Tensor) -> torch.Tensor:
    return F.layer_norm(x, x.shape[1:])


@standardize.target
def layer_norm(x: torch.Tensor) -> torch.Tensor:
    return F.layer_norm(x, x.shape[1:])


@wf.operator(rows=wf.size(1, 2**22, independent=True), rule=wf.one_of("bits", "within", "budget"))
def scale(p: wf.Params) -> dict[str, wf.Tensor]:
    shape, within = (p.rows, 1024), (0, 0.02) if p.rule == "within" else None
    out = wf.output(shape, "bf16", within=within, approximate=p.rule == "budget")
    return {"x": wf.input(shape, "bf16"), "out": out}


@scale.reference
def copied(x: torch.Tensor) -> torch.Tensor:
    return x


@scale.target
def nearly_copy(x: torch.Tensor, out: torch.Tensor, rule: str) -> None:
    """Under bounds nearly every element is a last place off, so no shortcut for equality helps."""
    torch.mul(x, 1 if rule == "bits" else 1.005, out=out)
