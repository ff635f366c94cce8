"""The shapes of the reference's results, as formulas of the sizes."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from wavefuzz._compare.calls import CannotCompare
from wavefuzz._compare.documented import Documented
from wavefuzz._compare.example import Path
from wavefuzz._compare.limits import validate
from wavefuzz._compare.probe import Prober
from wavefuzz._compare.space import Point, Space, grouped, plus, variables_in

Shapes = dict[Path | str, list[str]]

#: One is round, so that a count of blocks shows which way it is rounded.
_FAR = 64, 67


def fit_shapes(prober: Prober, space: Space, documented: Documented) -> Shapes:
    """Freezes each size that a result depends on in a way that no formula here describes."""
    while True:
        points = validate(prober, space)
        # A length may be the lesser of two sizes, which only shows once either outgrows the other.
        for name, far in itertools.product(space.sizes, _FAR):
            points.append(space.repaired(space.small() | {name: far * space.sizes[name].step}))
        tried = [(point, prober.at(space.at(point))) for point in filter(space.allows, points)]
        seen = [(space.example(), prober.first), *((p, r) for p, r in tried if r is not None)]
        shapes: Shapes = {key: [] for key in prober.first}
        for key, axis in [(k, i) for k, t in prober.first.items() for i in range(t.ndim)]:
            lengths = [(point, results[key].shape[axis]) for point, results in seen]
            formulas = itertools.chain(
                _formulas(space, *lengths[0]), _sums(prober, space, key, axis)
            )
            formula = next((f for f in formulas if _fits(space, f, lengths)), "")
            if not formula:
                culprits = _culprits(prober, space, key, axis)
                _give_up_one(space, culprits, prober.first[key].shape[axis], documented)
                break
            shapes[key].append(formula)
        else:
            return shapes


def _fits(space: Space, formula: str, lengths: list[tuple[Point, int]]) -> bool:
    return all(space.value(formula, point) == length for point, length in lengths)


def _formulas(space: Space, point: Point, length: int) -> Iterator[str]:
    """The simplest first."""
    yield str(length)
    names = list(space.sizes)
    forms = [f for f in dict.fromkeys([*names, *space.formulas.values()]) if variables_in(f)]
    yield from forms
    for count in (2, 3, 4):
        forms += map(" * ".join, itertools.combinations(names, count))
    forms += [f"{name} * {name}" for name in names]
    for a, b in itertools.permutations(names, 2):
        forms += [f"{a} + {b}", f"{a} - {b}", f"{a} // {b}", f"({a} + {b} - 1) // {b}"]
        forms.append(f"min({a}, {b})")
    yield from forms
    for form in forms:
        value = space.value(form, point)
        if value > 0 and length % value == 0:
            yield f"{length // value} * {grouped(form)}"
        yield plus(form, length - value)
    for form, divisor in itertools.product(forms, (2, 3, 4, 8, 16, 32, 64, 128, 256)):
        for extra in range(divisor) if divisor <= 4 else (divisor - 1, 0):
            quotient = f"{grouped(plus(form, extra))} // {divisor}"
            value = space.value(quotient, point)
            if abs(length - value) <= 4:
                yield plus(quotient, length - value)
            if length == value * divisor:
                yield f"{quotient} * {divisor}"


def _sums(prober: Prober, space: Space, key: Path | str, axis: int) -> Iterator[str]:
    """Any number of sizes, added or taken away and perhaps divided, as pads and strides do."""
    point = space.repaired({name: 2 * value for name, value in space.small().items()})

    def length_at(point: Point) -> int | None:
        results = prober.at(space.at(point))
        return results[key].shape[axis] if results else None

    if (length := length_at(point)) is None:
        return
    slopes = {}
    for name, size in space.sizes.items():
        for move in (size.step * count for count in (12, -2, 2, -1, 1)):
            if (moved := length_at(point | {name: point[name] + move})) is not None:
                slopes[name] = Fraction(moved - length, move)
                break
    divisor = math.lcm(*(slope.denominator for slope in slopes.values()))
    form = ""
    for name, slope in sorted(slopes.items(), key=lambda item: item[1] < 0):
        if factor := int(slope * divisor):
            form += (
                f" {'+' if factor > 0 else '-'} " + f"{abs(factor)} * " * (abs(factor) > 1) + name
            )
    if not form.startswith(" + ") or divisor > 12:
        return
    for rest in range(divisor):
        total = plus(form[3:], length * divisor + rest - space.value(form[3:], point))
        yield f"{grouped(total)} // {divisor}" if divisor > 1 else total


def _culprits(prober: Prober, space: Space, key: Path | str, axis: int) -> list[str]:
    """The sizes that the length of the axis depends on."""
    small, culprits = space.small(), []
    for name in space.sizes:
        values = small[name], 2 * small[name], 5 * small[name], 1
        points = [space.repaired(small | {name: value}) for value in values]
        results = [prober.at(space.at(point)) for point in points]
        if len({result[key].shape[axis] for result in results if result}) > 1:
            culprits.append(name)
    return culprits


def _give_up_one(space: Space, culprits: list[str], length: int, documented: Documented) -> None:
    """Two sizes that are 1 apart, as a filter's width and its state are, go on moving together.

    If the docstring names each of them, the one only bounds the other.
    """
    if not space.sizes:
        raise CannotCompare(DEPENDS_ON_DATA)
    # A size that the axis equals in the example is the likeliest to describe it, so it goes last.
    suspects = [name for name in culprits if space.sizes[name].example != length]
    bounded = variables_in(" ".join(" ".join(bound) for bound in space.bounds))
    for larger, smaller in itertools.permutations(suspects, 2):
        a, b = space.sizes[larger], space.sizes[smaller]
        is_free = a.step == b.step == 1 and not {larger, smaller} & {*bounded}
        if is_free and a.example == b.example + 1:
            if {larger, smaller} <= {space.formulas[slot] for slot in documented.symbols}:
                space.bounds.append((larger, f"{smaller} + 1"))
                a.small = min(a.small, b.small + 1)
            else:
                space.replace(larger, f"({smaller} + 1)")
            return
    small = space.small()
    space.freeze(next(iter(suspects or culprits), min(space.sizes, key=small.__getitem__)))


DEPENDS_ON_DATA = (
    "the shape of the reference's result depends on the data, and an operator's shapes cannot; "
    "have both functions pad it to a fixed length"
)
