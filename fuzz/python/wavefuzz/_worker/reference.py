"""Running the reference and the check of an operator in Python. Any mistake here is exit 2."""

import contextlib
import re
import traceback
from collections.abc import Mapping
from typing import Any

import torch

from wavefuzz._tensors import TORCH_NAMES, Tensor
from wavefuzz._worker import gradients
from wavefuzz._worker.arithmetic import blur_as_stored, computing_in
from wavefuzz._worker.binding import Binding, layout_of, viewed
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import Stop
from wavefuzz._worker.harness import by_name

Folds = Mapping[str, Mapping[str, Tensor]]


def run(
    engine: Engine,
    reference: Binding,
    call: Json,
    declared: Mapping[str, Tensor],
    on_device: bool,
    folds: Folds,
) -> None:
    """`folds` has, for each size that repeats, the tensors as declared with it alone repeating."""
    tensors = _tensors_of(engine, call, declared, engine.device if on_device else "cpu")
    who = f"the reference {reference.function.__name__}"
    names = [n for n, t in declared.items() if t.is_output and n not in reference.takes]
    for name, tensor in declared.items():
        is_written = tensor.spec["role"] == "inout" and not tensor.is_output
        is_written = is_written and "checked" not in tensor.spec
        if (is_written or "padded" in tensor.spec) and name not in reference.takes:
            raise Stop(f"{who} must take {name}, and change it in place")
    arguments = reference.arguments(call["params"] | tensors)

    def function(**given: Any) -> dict[str, Any]:
        result = reference.function(**given)
        if not names and _is_new_tensor(result, tensors):
            raise Stop(
                f"{who} returns a new tensor, but must write the ones that it takes in place"
            )
        own = [name for name in names if "gradient_of" not in declared[name].spec]
        if (len(result) if isinstance(result, tuple | list) else 1) < len(own):
            own.sort(key=lambda name: "checked" in declared[name].spec)
        return by_name(result, own)

    def weigh(name: str, incoming: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {out: _weighed(value, out, name, folds) for out, value in incoming.items()}

    # Only the runs that measure the error budget have a seed.
    seed = call["arithmetic"][2] if "arithmetic" in call else 0

    def blur(name: str, output: torch.Tensor) -> None:
        blur_as_stored(output, getattr(torch, TORCH_NAMES[declared[name].spec["dtype"]]), seed)

    with engine.as_on_a_gpu() if on_device else _arithmetic(call, declared):
        returned = gradients.call(
            function,
            arguments,
            tensors,
            declared,
            names,
            weigh if folds else None,
            blur if seed else None,
        )
    for name in names:
        if returned.get(name) is not None:
            _store(who, name, returned[name], tensors[name])
        elif "checked" not in declared[name].spec:
            raise Stop(f"{who} neither takes nor returns {name}")


def objection(engine: Engine, check: Binding, call: Json, declared: Mapping[str, Tensor]) -> str:
    """Why the outputs are wrong, or nothing if they are right."""
    arguments = check.arguments(call["params"] | _tensors_of(engine, call, declared, "cpu"))
    try:
        result = check.function(**arguments)
    except (AssertionError, IndexError, RuntimeError) as error:
        # A check that follows the target's indices has no need to test their range first.
        if not isinstance(error, AssertionError) and not re.search("out of (bou|ran)", str(error)):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [f.line for f in frames if f.name == check.function.__name__ and f.line]
        return (
            ": ".join([*own[:1], *str(error).strip().splitlines()[:1]]) or check.function.__name__
        )
    if result is not None:
        raise Stop(f"the check {check.function.__name__} returns a value, but must assert it")
    return ""


def counts_of(period: int, repeats: int, tail: int) -> torch.Tensor:
    """How often each item of a folded axis comes in the whole."""
    return torch.tensor([repeats] * period + [1] * tail, dtype=torch.float64)


def _tensors_of(
    engine: Engine, call: Json, declared: Mapping[str, Tensor], device: str
) -> dict[str, torch.Tensor]:
    return {
        (name := spec["name"]): viewed(
            engine.tensor_at(address, layout_of(spec), device), name, declared[name]
        )
        for spec, address in zip(call["tensors"], call["addresses"], strict=True)
    }


def _arithmetic(
    call: Json, declared: Mapping[str, Tensor]
) -> contextlib.AbstractContextManager[object]:
    if "arithmetic" not in call:
        return contextlib.nullcontext()
    real, noise, seed = call["arithmetic"]
    types = {tensor.spec["dtype"] for tensor in declared.values()}
    own = next((name for name in ("bf16", "fp16") if name in types), "fp32")
    return computing_in(
        getattr(torch, TORCH_NAMES[real]), getattr(torch, TORCH_NAMES[own]), noise, seed
    )


def _weighed(gradient: torch.Tensor, output: str, wanted: str, folds: Folds) -> torch.Tensor:
    """An input that lacks a repeating size gathers its gradient from every period."""
    for tensors in folds.values():
        if any(repeats > 1 for _, repeats, _ in tensors[wanted].spec["shape"]):
            continue
        for axis, parts in enumerate(tensors[output].spec["shape"]):
            if parts[1] > 1:
                counts = counts_of(*parts).to(gradient)
                gradient = gradient * counts.view(-1, *[1] * (gradient.dim() - axis - 1))
    return gradient


def _is_new_tensor(result: object, tensors: Mapping[str, torch.Tensor]) -> bool:
    return isinstance(result, torch.Tensor) and all(
        result.data_ptr() != tensor.data_ptr() for tensor in tensors.values()
    )


def _store(who: str, name: str, value: Any, to: torch.Tensor) -> None:
    if not isinstance(value, torch.Tensor):
        import numpy

        value = torch.from_numpy(numpy.array(value))  # The copy has no negative strides.
    if value.shape != to.shape:
        raise Stop(f"{who} gives {name} the shape {list(value.shape)}, not {list(to.shape)}")
    if str(to.dtype).endswith(("_x2", "e8m0fnu")) and value.dtype in (to.dtype, torch.uint8):
        value, to = value.view(torch.uint8), to.view(torch.uint8)  # Bytes stand for these codes.
    to.copy_(value.detach())
