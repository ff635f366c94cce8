"""Running the reference of an operator that is written in Python. Any mistake here is exit 2."""

from collections.abc import Mapping
from typing import Any

import torch

from wavefuzz._tensors import Tensor
from wavefuzz._worker.binding import Binding, layout_of, viewed
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import Stop
from wavefuzz._worker.harness import by_name


def run(engine: Engine, reference: Binding, call: Json, declared: Mapping[str, Tensor]) -> None:
    tensors = {}
    roles = {spec["name"]: spec["role"] for spec in call["tensors"]}
    for spec, address in zip(call["tensors"], call["addresses"], strict=True):
        name = spec["name"]
        tensors[name] = viewed(
            engine.tensor_at(address, layout_of(spec), "cpu"), name, declared[name]
        )
    result = reference.function(**reference.arguments(call["params"] | tensors))

    who = f"the reference {reference.function.__name__}"
    for name, role in roles.items():
        if role == "inout" and name not in reference.takes:
            raise Stop(f"{who} must take {name}, and change it in place")
    names = [name for name in roles if roles[name] == "output" and name not in reference.takes]
    if not names and _is_new_tensor(result, tensors):
        raise Stop(f"{who} returns a new tensor, but must write the ones that it takes in place")
    returned = by_name(result, names)
    for name in names:
        if returned.get(name) is None:
            raise Stop(f"{who} neither takes nor returns {name}")
        _store(who, name, returned[name], tensors[name])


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
    to.copy_(value.detach())
