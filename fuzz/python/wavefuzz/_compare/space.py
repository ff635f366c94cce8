"""The sizes that may vary, and each axis and integer argument as a formula of them."""

import functools
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import CodeType

from wavefuzz._compare.example import Slot

Point = dict[str, int]
_VARIABLE = re.compile(r"\bv\d+\b")


@dataclass
class Size:
    example: int
    small: int  #: A value at which the reference is cheap, and works.
    low: int = 1
    high: int | None = None  #: Only where the reference or a type sets a limit.
    step: int = 1
    is_power_of_two: bool = False
    independent: bool = False
    is_signed: bool = False  #: An argument, such as an offset, that may also be 0 or negative.


@functools.cache
def _compiled(formula: str) -> CodeType:
    return compile(formula, "<formula>", "eval")


def value_of(formula: str, point: Mapping[str, int]) -> int:
    """Formulas are made in this package, of variables, whole numbers and arithmetic alone."""
    return int(eval(_compiled(formula), {}, point))


def variables_in(formula: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(formula)))


def substituted(formula: str, texts: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda found: texts.get(found[0], found[0]), formula)


def plus(formula: str, constant: int) -> str:
    return f"{formula} {'+' if constant > 0 else '-'} {abs(constant)}" if constant else formula


def grouped(formula: str) -> str:
    return f"({formula})" if re.search(r"[-+/]", formula) else formula


def block_size(whole: int, blocks: int) -> int | None:
    sizes = (1 << bits for bits in range(1, 13))
    return next((size for size in sizes if -(-whole // size) == blocks), None)


@dataclass
class Space:
    sizes: dict[str, Size] = field(default_factory=dict)
    formulas: dict[Slot, str] = field(default_factory=dict)
    #: A size, and a formula that it must not exceed.
    bounds: list[tuple[str, str]] = field(default_factory=list)
    #: The example's value of each size that was given up.
    frozen: dict[str, int] = field(default_factory=dict)
    _count: int = 0

    def add(self, example: int, small: int) -> str:
        self._count += 1
        self.sizes[f"v{self._count}"] = Size(example, small)
        return f"v{self._count}"

    def small(self) -> Point:
        return {name: size.small for name, size in self.sizes.items()}

    def example(self) -> Point:
        return {name: size.example for name, size in self.sizes.items()}

    def value(self, formula: str, point: Point) -> int:
        return value_of(formula, self.frozen | point | self.frozen)

    def at(self, point: Point) -> dict[Slot, int]:
        return {slot: self.value(formula, point) for slot, formula in self.formulas.items()}

    def settled(self, formula: str) -> str:
        """Without the sizes that were given up."""
        formula = substituted(formula, {name: str(value) for name, value in self.frozen.items()})
        return formula if variables_in(formula) else str(value_of(formula, {}))

    def replace(self, name: str, formula: str) -> None:
        del self.sizes[name]
        for slot, old in self.formulas.items():
            is_whole = old == name and formula.startswith("(")
            self.formulas[slot] = formula[1:-1] if is_whole else substituted(old, {name: formula})

    def freeze(self, name: str) -> None:
        value = self.frozen[name] = self.sizes[name].example
        del self.sizes[name]
        self.formulas = {slot: self.settled(old) for slot, old in self.formulas.items()}
        for bounded, bound in self.bounds:
            for other in variables_in(bound) if bounded == name else []:
                if size := self.sizes.get(other):
                    size.low = value if bound == other else size.example
                    size.small = max(size.small, size.example)
        self.bounds = [(a, self.settled(bound)) for a, bound in self.bounds if a != name]
        for other, value in self.repaired(self.small()).items():
            self.sizes[other].small = value

    def repaired(self, point: Point) -> Point:
        point = dict(point)
        for name, size in self.sizes.items():
            value = max(min(point[name], size.high or point[name]), size.low)
            point[name] = 1 << value.bit_length() - 1 if size.is_power_of_two else value
            point[name] -= point[name] % size.step
        for name, bound in self.bounds * 2:
            point[name] = min(point[name], self.value(bound, point))
            point[name] -= point[name] % self.sizes[name].step
        return point

    def allows(self, point: Point) -> bool:
        return self.repaired(point) == point and all(
            point[name] >= size.low for name, size in self.sizes.items()
        )

    def draw(self, rng: random.Random) -> Point:
        """A valid point at which the reference is cheap."""
        for _ in range(20):
            point = {}
            for name, size in self.sizes.items():
                most = max(size.small * 3 // 2, size.low + 6 * size.step)
                point[name] = size.low if rng.random() < 0.1 else rng.randint(size.low, most)
            if self.allows(point := self.repaired(point)):
                return point
        return self.small()

    def solve(self, slots: Mapping[Slot, int], any_point: bool = False) -> Point | None:
        """The point at which another example lies, if there is one."""
        point: Point = {}
        by_length = sorted(self.formulas.items(), key=lambda item: ("//" in item[1], len(item[1])))
        for slot, formula in by_length * len(self.sizes):
            unknown = [name for name in variables_in(formula) if name not in point]
            if len(unknown) != 1:
                continue
            low, high = 1, max(2 * slots[slot], 2)
            while low < high:
                middle = (low + high) // 2
                is_short = value_of(formula, point | {unknown[0]: middle}) < slots[slot]
                low, high = (middle + 1, high) if is_short else (low, middle)
            point[unknown[0]] = low
        fits = point.keys() == self.sizes.keys() and self.at(point) == slots
        return point if fits and (any_point or self.allows(point)) else None
