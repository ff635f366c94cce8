"""The tensors of one call, and how their data is drawn and compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any

from wavefuzz._parameters import Extent

#: The engine's name for each element type, and PyTorch's.
TORCH_NAMES = {
    "fp32": "float32",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp64": "float64",
    "fp8_e4m3fn": "float8_e4m3fn",
    "fp8_e4m3fnuz": "float8_e4m3fnuz",
    "fp8_e5m2": "float8_e5m2",
    "fp8_e5m2fnuz": "float8_e5m2fnuz",
    **{name: name for name in ("int8", "uint8", "int16", "int32", "uint32", "int64")},
}
_SPELLINGS = {
    **{name: name for name in TORCH_NAMES},
    **{torch_name: name for name, torch_name in TORCH_NAMES.items()},
    "i32": "int32",
    "i64": "int64",
}
_MOST_INDEX = {"int8": 2**7, "uint8": 2**8, "int16": 2**15, "int32": 2**31, "uint32": 2**32}

Shape = Sequence[int]
View = Callable[[Any], Any]
Formula = Callable[[int], int]


@dataclass(frozen=True)
class Tensor:
    """What `input`, `output` and the like return. Its fields are the engine's."""

    spec: dict[str, Any]
    view: View | None = None
    formula: Formula | None = None


def input(
    shape: Shape,
    dtype: object,
    *,
    integers: tuple[int, int] | None = None,
    nonzeros: int = 0,
    formula: Formula | None = None,
    align: int = 256,
    view: View | None = None,
) -> Tensor:
    """A tensor to be read. It holds any values, unless `integers` gives a range of whole numbers.

    Then at most `nonzeros` along the last axis are not zero. `view` turns the contiguous tensor
    into the one that functions get. With `formula` it is a table of integers that does not repeat:
    element i is `formula(i)`.
    """
    if nonzeros and not integers:
        raise ValueError("nonzeros needs integers")
    if formula and integers:
        raise ValueError("give integers or formula, and not both")
    return _tensor(
        "input", shape, dtype, align, view, formula, integers=integers, nonzeros=nonzeros
    )


def output(
    shape: Shape,
    dtype: object,
    *,
    exact: bool = False,
    within: tuple[float, float] | None = None,
    padded: bool = False,
    formula: Formula | None = None,
    align: int = 256,
) -> Tensor:
    """A tensor that a function writes if it takes it as an argument, and otherwise returns.

    Every bit must match. `exact` frees the sign of zero, for sums in any order; `within` allows an
    error of absolute + relative * |expected|. If it is `padded`, what the reference does not write
    is not compared. `formula` gives element i in a huge case, where the reference cannot.
    """
    return _tensor(
        "output", shape, dtype, align, None, formula, exact=exact, within=within, padded=padded
    )


def inout(
    shape: Shape,
    dtype: object,
    *,
    integers: tuple[int, int] | None = None,
    exact: bool = False,
    within: tuple[float, float] | None = None,
    align: int = 256,
    view: View | None = None,
) -> Tensor:
    """A tensor that is changed in place. What its `view` leaves out must stay as it was."""
    return _tensor(
        "inout", shape, dtype, align, view, integers=integers, exact=exact, within=within
    )


def scratch(shape: Shape, dtype: object, *, align: int = 256) -> Tensor:
    """Workspace: poisoned before the call, and not compared after it."""
    return _tensor("scratch", shape, dtype, align, None)


def indices(shape: Shape, *, below: int, dtype: object = "int64") -> Tensor:
    """Indices into an axis of `below` items, with duplicates, that reach both of its ends."""
    _check_index_type(dtype, below - 1)
    if below < 1 and math.prod(shape) > 0:
        raise ValueError("there is no index below 0; let the axis start at 1")
    if any(isinstance(length, Extent) for length in shape[1:]):
        raise ValueError("only the first axis of indices may be independent")
    count = _axis(math.prod(shape[1:], start=shape[0]) if shape else 1)
    return _tensor("input", shape, dtype, 256, None, count=count, below=_axis(below))


def offsets(lengths: Sequence[int], dtype: object = "int64", *, repeats: int = 1) -> Tensor:
    """Where each segment starts, and the last one ends, for `lengths` taken `repeats` times."""
    _check_index_type(dtype, sum(lengths) * repeats)
    count = len(lengths) * int(repeats) + 1
    return _tensor("input", [count], dtype, 256, None, lengths=list(lengths))


def _tensor(
    role: str,
    shape: Shape,
    dtype: object,
    align: int,
    view: View | None,
    formula: Formula | None = None,
    **rest: object,
) -> Tensor:
    if isinstance(shape, int):
        raise TypeError(f"a shape is a tuple, such as ({shape},)")
    axes = [_axis(length) for length in shape]
    spec = {"role": role, "shape": axes, "dtype": _name(dtype), "align": align, **rest}
    if formula is not None:
        _check_index_type(dtype, 0)
        spec["formula"] = True
    return Tensor(spec, view, formula)


def _axis(length: int) -> tuple[int, int, int]:
    # The generator tries sizes of any magnitude, only to find them too large.
    parts = length.parts if isinstance(length, Extent) else (index(length), 1, 0)
    return parts if length <= 2**62 else (2**62, 1, 0)


def _name(dtype: object) -> str:
    if name := _SPELLINGS.get(str(dtype).removeprefix("torch.")):
        return name
    raise ValueError(f"{dtype!r} is not an element type; use one of {', '.join(TORCH_NAMES)}")


def _check_index_type(dtype: object, most: int) -> None:
    name = _name(dtype)
    if "int" not in name:
        raise ValueError(f"{name} is not a type for indices")
    if most >= _MOST_INDEX.get(name, math.inf):
        raise ValueError(f"{most} does not fit {name}; narrow the sizes, or add a rule")
