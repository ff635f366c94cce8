"""Approximate functions, each stated by its contract alone, for scripts/bench_accuracy.py.

BENCH_RULE chooses what judges the outputs: budget, tolerance (1e-2), or flash, which is
FlashAttention's rule: at most twice the worst error of the reference in the tensors' own types.
With BENCH_NARROW, gradients are off and sizes keep to one kernel, so that a mutant compiles once.
"""

import inspect
import os
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

import wavefuzz as wf

RULE = os.environ.get("BENCH_RULE", "budget")
IS_NARROW = "BENCH_NARROW" in os.environ
Inputs = Callable[[wf.Params], dict[str, wf.Tensor]]


def define(
    reference: Callable[..., Any],
    inputs: Inputs,
    shape: Callable[[wf.Params], tuple[int, ...]] = lambda p: (p.rows, p.cols),
    gradients: bool = True,
    **sizes: Any,
) -> wf.Operator:
    """An operator whose one output is `out`."""
    narrow = {"rows": wf.size(2, 15), "cols": wf.size(33, 47), "dtype": wf.one_of("fp32", "bf16")}
    wide = {"rows": wf.size(1, 4096), "cols": wf.size(1, 16384)}
    wide["dtype"] = wf.one_of("fp32", "fp16", "bf16")
    # Under the last, the check alone judges.
    bounds = {"budget": None, "tolerance": (1e-2, 1e-2), "flash": (1e30, 0.0)}[RULE]

    def declare(p: wf.Params) -> dict[str, wf.Tensor]:
        out = wf.output(shape(p), p.dtype, approximate=bounds is None, within=bounds)
        return inputs(p) | {"out": out}

    declare.__name__ = reference.__name__
    parameters = narrow if IS_NARROW else wide | sizes
    operator = wf.operator(gradients=gradients and not IS_NARROW, **parameters)(declare)
    operator.reference(reference if RULE == "budget" else _in_fp64(reference))
    if RULE == "flash":
        operator.check(_flash_rule(reference))
    return operator


def _in_fp64(reference: Callable[..., Any]) -> Callable[..., Any]:
    def widened(**given: Any) -> Any:
        is_real = {k for k, v in given.items() if torch.is_tensor(v) and v.is_floating_point()}
        return reference(**{k: v.double() if k in is_real else v for k, v in given.items()})

    vars(widened)["__signature__"] = inspect.signature(reference)
    return widened


def _flash_rule(reference: Callable[..., Any]) -> Callable[..., None]:
    def at_most_twice(out: torch.Tensor, **given: Any) -> None:
        truth, plain = _in_fp64(reference)(**given), reference(**given)
        counts = truth.isfinite() & plain.isfinite()
        if counts.any():
            assert (out - truth)[counts].abs().max() <= 2 * (plain - truth)[counts].abs().max()

    signature = inspect.signature(reference)
    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY)
    parameters = [*signature.parameters.values(), out]
    vars(at_most_twice)["__signature__"] = signature.replace(parameters=parameters)
    return at_most_twice


def matrices(*names: str, vectors: tuple[str, ...] = ()) -> Inputs:
    def inputs(p: wf.Params) -> dict[str, wf.Tensor]:
        tensors = {name: wf.input((p.rows, p.cols), p.dtype) for name in names}
        return tensors | {name: wf.input((p.cols,), p.dtype) for name in vectors}

    return inputs


def softmax(x: torch.Tensor) -> torch.Tensor:
    return x.softmax(1)


def log_softmax(x: torch.Tensor) -> torch.Tensor:
    return x.log_softmax(1)


def logsumexp(x: torch.Tensor) -> torch.Tensor:
    return x.logsumexp(1)


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.layer_norm(x, weight.shape, weight, bias, 1e-5)


def rms_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return x * (x.square().mean(1, keepdim=True) + 1e-5).rsqrt() * weight


def swiglu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return F.silu(a) * b


def geglu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return F.gelu(a, approximate="tanh") * b


def gelu(x: torch.Tensor) -> torch.Tensor:
    return F.gelu(x)


def running_sum(x: torch.Tensor) -> torch.Tensor:
    return x.cumsum(1)


def variance(x: torch.Tensor) -> torch.Tensor:
    return x.var(1, correction=0)


def gram(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b.T


def cross_entropy(x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return F.cross_entropy(x, labels, reduction="none")


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return (q @ k.T * q.shape[1] ** -0.5).softmax(1) @ v


def with_labels(p: wf.Params) -> dict[str, wf.Tensor]:
    return matrices("x")(p) | {"labels": wf.indices((p.rows,), below=p.cols)}


def each_row(p: wf.Params) -> tuple[int, ...]:
    return (p.rows,)


SOFTMAX = define(softmax, matrices("x"))
LOG_SOFTMAX = define(log_softmax, matrices("x"))
LOGSUMEXP = define(logsumexp, matrices("x"), each_row)
LAYER_NORM = define(layer_norm, matrices("x", vectors=("weight", "bias")))
RMS_NORM = define(rms_norm, matrices("x", vectors=("weight",)))
SWIGLU = define(swiglu, matrices("a", "b"))
GEGLU = define(geglu, matrices("a", "b"))
GELU = define(gelu, matrices("x"))
RUNNING_SUM = define(running_sum, matrices("x"))
VARIANCE = define(variance, matrices("x"), each_row)
GRAM = define(gram, matrices("a", "b"), lambda p: (p.rows, p.rows), rows=wf.size(1, 128))
CROSS_ENTROPY = define(cross_entropy, with_labels, each_row)
ATTENTION = define(
    attention,
    matrices("q", "k", "v"),
    gradients=False,
    rows=wf.size(1, 512),
    cols=wf.one_of(16, 64, 128),
)
