"""Calling a user's function with the tensors and parameters that it names."""

import difflib
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch

from wavefuzz._tensors import TORCH_NAMES, Tensor
from wavefuzz._worker.engine import Json, Layout
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop


class Binding:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.takes = inspect.signature(function).parameters
        for taken in self.takes.values():
            if taken.kind not in (taken.POSITIONAL_OR_KEYWORD, taken.KEYWORD_ONLY):
                raise Stop(f"{function.__name__} must name each thing that it takes, not {taken}")

    def arguments(self, available: Mapping[str, object]) -> dict[str, object]:
        for name, taken in self.takes.items():
            if name not in available and taken.default is taken.empty:
                raise Stop(
                    f"{self.function.__name__} takes {name!r}, and this call has only "
                    f"{', '.join(available)}. Give a default to a tensor that some calls lack."
                )
        return {name: available[name] for name in self.takes if name in available}

    def slips(self, tensors: list[str]) -> list[str]:
        """For a report: a default hides a mistyped name, since some calls do lack some tensors."""
        left_out = [name for name in tensors if name not in self.takes]
        return [
            f"{self.function.__name__} takes {name!r}, which this call lacks, and not {near!r}"
            for name, taken in self.takes.items()
            if name not in tensors and taken.default is None
            for near in difflib.get_close_matches(name, left_out, 1, 0.75)
        ]


def dtype_of(spec: Json) -> torch.dtype:
    dtype: torch.dtype | None = getattr(torch, TORCH_NAMES[spec["dtype"]], None)
    if dtype is None:
        raise Stop(f"PyTorch {torch.__version__} has no type {spec['dtype']}", MACHINE_CANNOT)
    return dtype


def shape_of(spec: Json) -> list[int]:
    """A tensor that is not stored as its shape says comes flat."""
    elements = spec["bytes"] // dtype_of(spec).itemsize
    return list(spec["shape"]) if math.prod(spec["shape"]) == elements else [elements]


def layout_of(spec: Json) -> Layout:
    if storage := spec.get("storage"):
        return Layout(dtype_of(spec), spec["shape"], storage["strides"])
    return Layout(dtype_of(spec), shape_of(spec))


def viewed(tensor: torch.Tensor, name: str, declared: Tensor | None) -> torch.Tensor:
    if declared is None or declared.view is None:
        return tensor
    view: torch.Tensor = declared.view(tensor)
    if view.untyped_storage().data_ptr() != tensor.untyped_storage().data_ptr():
        raise Stop(f"the view of {name} makes a copy; slice, transpose or expand instead")
    return view
