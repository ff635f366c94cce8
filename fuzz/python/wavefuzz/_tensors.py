"""The tensors of one call, and how their data is drawn and compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, Literal, get_args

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
    "bool": "bool",
    "fp4": "float4_e2m1fn_x2",
    "fp8_e8m0": "float8_e8m0fnu",
}
_SPELLINGS = {
    **{name: name for name in TORCH_NAMES},
    **{torch_name: name for name, torch_name in TORCH_NAMES.items()},
    "i32": "int32",
    "i64": "int64",
}
_MOST_INDEX = {"int8": 2**7, "uint8": 2**8, "int16": 2**15, "int32": 2**31, "uint32": 2**32}
#: What an output with a view starts as. Every type holds it, or its like.
_UNWRITTEN = -52

Layout = Literal["contiguous", "any"]
Precision = Literal["fp32", "tf32", "fp16", "bf16"]
Shape = Sequence[int]
View = Callable[[Any], Any]
Formula = Callable[[int], int]


@dataclass(frozen=True)
class Tensor:
    """What `input`, `output` and the like return. Its fields are the engine's."""

    spec: dict[str, Any]
    view: View | None = None
    formula: Formula | None = None

    @property
    def is_output(self) -> bool:
        """Whether nothing that it holds before the call matters, so a reference may return it."""
        return bool(self.spec["role"] == "output" or "filled_with" in self.spec)


def input(
    shape: Shape,
    dtype: object,
    *,
    range: tuple[float, float] | None = None,
    finite: bool = False,
    integers: tuple[int, int] | None = None,
    nonzeros: int = 0,
    formula: Formula | None = None,
    layout: Layout = "contiguous",
    may_change: bool = False,
    align: int = 256,
    view: View | None = None,
) -> Tensor:
    """A tensor to be read. It holds any values, unless `range`, `finite` or `integers` says less.

    With `integers`, at most `nonzeros` along the last axis are not zero. `view` turns the
    contiguous tensor into the one that functions get. With `formula` it is a table of integers that
    does not repeat: element i is `formula(i)`. If it `may_change`, the target may overwrite it.
    """
    if nonzeros and not integers:
        raise ValueError("nonzeros needs integers")
    if formula and (integers or range):
        raise ValueError("give a formula or a range of values, and not both")
    data = _data(range, finite, integers) | {"nonzeros": nonzeros, "may_change": may_change}
    return tensor("input", shape, dtype, data, layout, align, view, formula)


def output(
    shape: Shape,
    dtype: object,
    *,
    approximate: bool = False,
    precision: Precision | None = None,
    exact: bool = False,
    within: tuple[float, float] | None = None,
    padded: bool = False,
    formula: Formula | None = None,
    layout: Layout = "contiguous",
    align: int = 256,
    view: View | None = None,
) -> Tensor:
    """A tensor that a function writes if it takes it as an argument, and otherwise returns.

    Every bit must match. `approximate` gives each element an error budget, which `precision`
    widens. `exact` frees the sign of zero, for sums in any order; `within` allows an error of
    absolute + relative * |expected|. If it is `padded`, what the reference does not write is not
    compared. `formula` gives element i in a huge case, where the reference cannot. What a `view`
    leaves out must stay as it was.
    """
    fields = _comparison(approximate, precision, exact, within) | {"padded": padded}
    if view is None:
        return tensor("output", shape, dtype, fields, layout, align, None, formula)
    if padded or formula:
        raise ValueError("an output with a view cannot be padded, or have a formula")
    return tensor("inout", shape, dtype, fields | {"filled_with": _UNWRITTEN}, layout, align, view)


def inout(
    shape: Shape,
    dtype: object,
    *,
    range: tuple[float, float] | None = None,
    finite: bool = False,
    integers: tuple[int, int] | None = None,
    approximate: bool = False,
    precision: Precision | None = None,
    exact: bool = False,
    within: tuple[float, float] | None = None,
    layout: Layout = "contiguous",
    align: int = 256,
    view: View | None = None,
) -> Tensor:
    """A tensor that is changed in place. What its `view` leaves out must stay as it was."""
    fields = _data(range, finite, integers) | _comparison(approximate, precision, exact, within)
    return tensor("inout", shape, dtype, fields, layout, align, view)


def scratch(shape: Shape, dtype: object, *, align: int = 256) -> Tensor:
    """Workspace: poisoned before the call, and not compared after it."""
    return tensor("scratch", shape, dtype, {}, align=align)


def tensor(
    role: str,
    shape: Shape,
    dtype: object,
    fields: dict[str, Any],
    layout: str = "contiguous",
    align: int = 256,
    view: View | None = None,
    formula: Formula | None = None,
) -> Tensor:
    """A field that is None or False has its default, and is left out."""
    if isinstance(shape, int):
        raise TypeError(f"a shape is a tuple, such as ({shape},)")
    if layout not in get_args(Layout):
        raise ValueError(f'layout={layout!r}: give "any", and narrow it with a rule on NAME_layout')
    if layout == "any" and view is not None:
        raise ValueError('give layout="any" or a view, and not both')
    if formula is not None:
        check_index_type(dtype, 0)
    fields = fields | {"layout": layout == "any", "formula": formula is not None}
    spec = {"role": role, "shape": [axis(n) for n in shape], "dtype": _name(dtype), "align": align}
    spec |= {name: v for name, v in fields.items() if v is not None and v is not False}
    return Tensor(spec, view, formula)


def _data(
    range: tuple[float, float] | None, finite: bool, integers: tuple[int, int] | None
) -> dict[str, Any]:
    if range is None:
        return {"finite": bool(finite), "integers": integers}
    if integers or not range[0] <= range[1] or range[0] == math.inf or range[1] == -math.inf:
        raise ValueError(f"range={range}: give the least and the greatest value, and no integers")
    return {
        "finite": bool(finite),
        "range": [float(e) if math.isfinite(e) else None for e in range],
    }


def _comparison(
    approximate: bool, precision: str | None, exact: bool, within: tuple[float, float] | None
) -> dict[str, Any]:
    if precision is not None and precision not in get_args(Precision):
        raise ValueError(f"precision={precision!r}: give one of {', '.join(get_args(Precision))}")
    budget = precision or ("own" if approximate else None)
    if budget and (exact or within):
        raise ValueError("give only one of approximate, exact and within")
    return {"approximate": budget, "exact": bool(exact), "within": within}


def axis(length: int) -> tuple[int, int, int]:
    # The generator tries sizes of any magnitude, only to find them too large.
    parts = length.parts if isinstance(length, Extent) else (index(length), 1, 0)
    return parts if length <= 2**62 else (2**62, 1, 0)


def _name(dtype: object) -> str:
    if name := _SPELLINGS.get(str(dtype).removeprefix("torch.")):
        return name
    raise ValueError(f"{dtype!r} is not an element type; use one of {', '.join(TORCH_NAMES)}")


def check_index_type(dtype: object, most: int) -> None:
    name = _name(dtype)
    if "int" not in name:
        raise ValueError(f"{name} is not a type for indices")
    if most >= _MOST_INDEX.get(name, math.inf):
        raise ValueError(f"{most} does not fit {name}; narrow the sizes, or add a rule")
