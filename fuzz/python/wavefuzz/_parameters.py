"""An operator's parameters: how they are declared, read, and kept consistent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any


@dataclass(frozen=True)
class Parameter:
    kind: str
    low: float = 0
    high: float = 0
    options: tuple[str | float, ...] = ()
    items: tuple[int, int] | None = None
    independent: bool = False
    compile_time: bool = False
    sliced: bool = False
    reduced: bool = False


def size(
    low: int,
    high: int,
    *,
    items: tuple[int, int] | None = None,
    independent: bool = False,
    sliced: bool = False,
    reduced: bool = False,
    compile_time: bool = False,
) -> Parameter:
    """A whole number from `low` to `high`, or with `items` a ragged list of that many of them.

    Along an `independent` size, each part of the output depends only on its own part of the
    inputs, so a huge case can repeat its data and be checked whole. If that part also depends on
    its position, make the size `sliced`: in a huge case the reference then gets a few slices of it,
    and may take `start` and `total` to learn where each lies. If outputs sum over it, make it
    `reduced`: the reference then takes `counts`, which says how often each item repeats.
    """
    if not -(2**62) <= index(low) <= index(high) <= 2**62:
        raise ValueError(f"size({low}, {high}): give -2**62 <= low <= high <= 2**62")
    if low < 0 and (independent or sliced or reduced):
        raise ValueError("a size that may be negative cannot be independent, sliced or reduced")
    if items and not 0 <= index(items[0]) <= index(items[1]) <= 4096:
        raise ValueError(f"items={items}: give 0 <= fewest <= most <= 4096")
    if items and independent:
        raise ValueError("a list cannot be independent; repeat it by an independent size")
    if sliced and (items or independent):
        raise ValueError("a sliced size cannot also be a list, or independent")
    if reduced and (items or independent or sliced):
        raise ValueError("a reduced size cannot also be a list, independent or sliced")
    return Parameter("size", low, high, (), items, independent, compile_time, sliced, reduced)


def real(low: float, high: float, *, compile_time: bool = False) -> Parameter:
    """A real number. Fuzzing tries both ends and some values between; a case may give any other."""
    if not (low <= high and math.isfinite(high - low)):
        raise ValueError(f"real({low}, {high}): give two finite numbers, the lower first")
    return Parameter("real", float(low), float(high), compile_time=compile_time)


def one_of(*options: str | float, compile_time: bool = False) -> Parameter:
    """One of some words, or of some numbers. List the simplest first."""
    kinds = {type(option) for option in options}
    is_real = kinds in ({float}, {int, float}) and all(math.isfinite(float(o)) for o in options)
    if not (is_real or kinds in ({str}, {int})) or len(set(options)) < len(options):
        raise ValueError(f"one_of{options}: give different words, or different finite numbers")
    kind = "real" if is_real else "word" if kinds == {str} else "number"
    return Parameter(kind, options=options, compile_time=compile_time)


def flag(*, compile_time: bool = False) -> Parameter:
    """False or True."""
    return Parameter("flag", compile_time=compile_time)


class Extent(int):
    """An independent size in a huge case: `repeats` stretches of `period` items, then `tail`."""

    parts: tuple[int, int, int]

    def __new__(cls, period: int, repeats: int, tail: int) -> "Extent":
        extent = super().__new__(cls, period * repeats + tail)
        extent.parts = (period, repeats, tail)
        return extent

    def __mul__(self, factor: int) -> int:
        if not isinstance(factor, int) or isinstance(factor, Extent):
            return int(self) * factor
        period, repeats, tail = self.parts
        return Extent(period * factor, repeats, tail * factor)

    __rmul__ = __mul__


class SlicedExtent(Extent):
    def __add__(self, more: int) -> int:
        """For an input of which each slice needs some items past its own."""
        if not isinstance(more, int) or isinstance(more, Extent) or more < 0:
            return int(self) + more
        period, repeats, tail = self.parts
        return SlicedExtent(period, repeats, tail + more)

    __radd__ = __add__


class Params:
    """The parameters of one call, as attributes."""

    def __init__(self, values: dict[str, Any]) -> None:
        vars(self).update(values)

    def __getattr__(self, name: str) -> Any:
        known = ", ".join(name for name in vars(self) if not name.startswith("_"))
        raise AttributeError(f"there is no parameter {name!r}; there are {known}")


class Rules(Params):
    """Preconditions. Each judges a stored case and repairs a generated one; `why` is for errors.

    On a list, a rule applies to every item, and a bound may be another list, item by item. Rules
    must depend on the parameters alone.
    """

    def __init__(self, values: dict[str, Any]) -> None:
        self._params = Params(values)
        self._read: set[str] = set()  # Calls that agree on these get the same demands.
        self._demands: list[tuple[object, ...]] = []

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_layout") and "_layout" in vars(self._params):
            name = "_layout"  # It stands for all of them, until the engine knows which there are.
        if name == "length" and name not in vars(self._params):
            return self._length  # That rule gives way to a parameter of its name.
        value = getattr(self._params, name)
        self._read.add(name)
        return value

    def multiple_of(self, name: str, step: int, why: str = "") -> None:
        self._demands.append(("multiple_of", name, index(step), why))

    def at_least(self, name: str, bound: int | Sequence[int], why: str = "") -> None:
        self._bound("at_least", name, bound, why)

    def at_most(self, name: str, bound: int | Sequence[int], why: str = "") -> None:
        self._bound("at_most", name, bound, why)

    def _bound(self, rule: str, name: str, bound: int | Sequence[int], why: str) -> None:
        if isinstance(bound, Sequence):
            self._length(name, len(bound), why)
            self._demands += [(rule, name, _within_64_bits(b), why, i) for i, b in enumerate(bound)]
        else:
            self._demands.append((rule, name, _within_64_bits(bound), why))

    def _length(self, name: str, items: int, why: str = "") -> None:
        self._demands.append(("length", name, _within_64_bits(items), why))

    def one_of(self, name: str, options: Sequence[str | float], why: str = "") -> None:
        self._demands.append(("one_of", name, list(options), why))

    def length_at_most(self, name: str, bound: int, why: str = "") -> None:
        self._demands.append(("length_at_most", name, _within_64_bits(bound), why))

    def require(self, holds: bool, name: str, why: str) -> None:
        """A rule with no repair: the generator draws again."""
        self._demands.append(("require", name, bool(holds), why))


def _within_64_bits(bound: int) -> int:
    return max(min(index(bound), 2**62), -(2**62))
