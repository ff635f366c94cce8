"""The gradients of an operator: `grad_OUT` comes in for each output, and `grad_IN` goes out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from wavefuzz._tensors import Tensor
from wavefuzz._worker.errors import Stop
from wavefuzz._worker.harness import by_name

_DIFFERENTIABLE = ("fp64", "fp32", "fp16", "bf16")
#: Gives the incoming gradients under which to take the gradient of one input.
Weigh = Callable[[str, dict[str, torch.Tensor]], dict[str, torch.Tensor]]


def declare(tensors: Mapping[str, Tensor], named: bool | Sequence[str]) -> dict[str, Tensor]:
    """The tensors, and their gradients. A list that names no output stands for all of those."""
    if any(tensor.spec["role"] == "inout" or tensor.view for tensor in tensors.values()):
        raise Stop('gradients need plain inputs and outputs; for strides, use layout="any"')
    added = {}
    budgets = [t.spec["approximate"] for t in tensors.values() if "approximate" in t.spec]
    for role, opposite in ("output", "input"), ("input", "output"):
        names = [
            name
            for name, tensor in tensors.items()
            if tensor.spec["role"] == role and tensor.spec["dtype"] in _DIFFERENTIABLE
        ]
        chosen = names if isinstance(named, bool) else [name for name in names if name in named]
        for name in chosen or (names if role == "output" else []):
            spec = {key: tensors[name].spec[key] for key in ("shape", "dtype", "align")}
            if role == "output":
                spec |= {"layout": True, "finite": True, "may_change": True}
            else:
                spec["approximate"] = budgets[0] if budgets else "own"
            added[f"grad_{name}"] = Tensor(spec | {"role": opposite, "gradient_of": name})
    if taken := added.keys() & tensors.keys():
        raise Stop(f"the name {min(taken)} is needed for a gradient")
    if not any(tensor.spec["role"] == "output" for tensor in added.values()):
        raise Stop(f"gradients={named!r} leaves no floating-point input to take the gradient of")
    return {**tensors, **added}


def call(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    tensors: Mapping[str, torch.Tensor],
    declared: Mapping[str, Tensor],
    returned: list[str],
    weigh: Weigh | None = None,
    blur: Callable[[str, torch.Tensor], None] | None = None,
) -> dict[str, Any]:
    """What the function returns, by name, with the gradients if the operator has any.

    `blur` may change each output in place, as the backward pass is to read it.
    """
    sources = {n: t.spec["gradient_of"] for n, t in declared.items() if "gradient_of" in t.spec}
    if not sources:
        return by_name(function(**arguments), returned)
    inputs = [source for name, source in sources.items() if declared[name].is_output]
    leaves = {name: tensors[name].detach().requires_grad_() for name in inputs}
    with torch.enable_grad():
        given = {name: leaves.get(name, value) for name, value in arguments.items()}
        result = by_name(function(**given), [name for name in returned if name not in sources])
    incoming = {
        source: tensors[name]
        for name, source in sources.items()
        if getattr(result.get(source), "requires_grad", False) and source not in leaves
        if result[source].shape == tensors[name].shape
    }
    outputs = [result[name] for name in incoming]
    for name, output in zip(incoming, outputs, strict=True):
        if blur is not None and output.is_contiguous():
            result[name] = output.detach().clone()
            blur(name, output.data)
    for group in [[name] for name in inputs] if weigh else [inputs]:
        weighed = weigh(group[0], incoming) if weigh else incoming
        gradients: Sequence[Any] = [None] * len(group)
        if incoming:
            gradients = torch.autograd.grad(
                outputs,
                [leaves[name] for name in group],
                [weighed[name] for name in incoming],
                retain_graph=weigh is not None,
                allow_unused=True,
            )
        for name, gradient in zip(group, gradients, strict=True):
            result[f"grad_{name}"] = (
                torch.zeros_like(tensors[name]) if gradient is None else gradient
            )
    return result
