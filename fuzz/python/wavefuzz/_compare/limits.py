"""What values each size may take: multiples, least values, and bounds by other sizes."""

import copy
import itertools
import random

from wavefuzz._compare.probe import Prober, may_be_negative
from wavefuzz._compare.space import Point, Space, block_size, grouped, plus, variables_in

_DRAWS = 24
_MOST_COUNTED = 1 << 13
_AFFORDABLE = 1 << 19


def find_limits(prober: Prober, space: Space) -> None:
    for name in list(space.sizes):
        if _step(prober, space, name) != 1:
            _divide(prober, space, name)
    for name, size in list(space.sizes.items()):
        if size.is_power_of_two:
            continue
        step = _step(prober, space, name)
        if step is not None:
            size.step = size.low = step
        elif size.example.bit_count() == 1 and size.small.bit_count() == 1:
            size.is_power_of_two = True
        else:
            space.freeze(name)
    for name in list(space.sizes):
        _count_blocks(prober, space, name)
    for name in space.sizes:
        _find_bound(prober, space, name)
    for name in space.sizes:
        _find_least(prober, space, name)
        space.sizes[name].is_signed = _is_signed(prober, space, name)


def _works(prober: Prober, space: Space, changes: Point) -> bool:
    return min(changes.values()) > 0 and prober.works(space.at(space.small() | changes))


def _step(prober: Prober, space: Space, name: str) -> int | None:
    size = space.sizes[name]
    for step in range(1, min(size.small, 1024) + 1):
        if size.small % step or size.example % step:
            continue
        # A size may stand at its upper limit, so steps down count too.
        for steps in ((1, 2, 3), (-1, -2), (-1, 1)):
            values = [size.small + count * step for count in steps]
            is_telling = steps != (-1, 1) or size.small < 4
            if is_telling and all(_works(prober, space, {name: value}) for value in values):
                return step
    return 1 if size.small == 2 and _works(prober, space, {name: 1}) else None


def _divide(prober: Prober, space: Space, name: str) -> None:
    """Where a size must be a multiple of another, their quotient takes its place."""
    size = space.sizes[name]
    for other, unit in list(space.sizes.items()):
        if other == name or size.example % unit.example or size.small % unit.small:
            continue
        trial = copy.deepcopy(space)
        quotient = trial.add(size.example // unit.example, size.small // unit.small)
        trial.replace(name, f"{quotient} * {other}")
        tries = [{quotient: 3, other: unit.small + 1}, {quotient: 1, other: 3}, {quotient: 5}]
        if all(_works(prober, trial, changes) for changes in tries):
            vars(space).update(vars(trial))
            return


def _count_blocks(prober: Prober, space: Space, name: str) -> None:
    """A count of another size's blocks seems free, if the reference cuts spare ones off."""
    size = space.sizes[name]
    for other, whole in space.sizes.items():
        block = block_size(whole.example, size.example)
        if other == name or block is None or block % whole.step or size.step > 1:
            continue
        lengths = (block + whole.step, 3 * block, 3 * block + whole.step)
        if all(_works(prober, space, {other: n, name: -(-n // block)}) for n in lengths) and not (
            _works(prober, space, {other: lengths[-1], name: 3})
        ):
            space.replace(name, f"(({other} + {block - 1}) // {block})")
            return


def _greatest(prober: Prober, space: Space, name: str, point: Point) -> int | None:
    """None where the size can far outgrow all the others."""
    step = space.sizes[name].step
    far = 2 * max(point[name], min(max(space.at(point).values()), 256)) + 3
    if all(axis is None for (_, axis), f in space.formulas.items() if name in variables_in(f)):
        # An argument may count elements, and those outnumber any axis.
        counts = (space.value(count, point) for count in _element_counts(prober, space))
        far = max(far, min(max(counts, default=0), _MOST_COUNTED) + 3)
    # The prober refuses what is too large to try, and that must not pass for a bound.
    while far > 4 * point[name] and prober.elements(space.at(point | {name: far})) > _AFFORDABLE:
        far //= 2
    low, high = point[name] // step, -(-far // step)
    if _works(prober, space, point | {name: high * step}):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        works = _works(prober, space, point | {name: middle * step})
        low, high = (middle, high) if works else (low, middle)
    return low * step


def _find_bound(prober: Prober, space: Space, name: str) -> None:
    size, small = space.sizes[name], space.small()
    greatest = None if size.is_power_of_two else _greatest(prober, space, name, small)
    if greatest is None:
        return
    seen = [(small, greatest)]
    for other in space.sizes:
        point = small | {other: 2 * small[other]}
        if other != name and _works(prober, space, point):
            found = _greatest(prober, space, name, point)
            seen += [(point, found)] if found else []
    if all(found == greatest for _, found in seen):
        size.high = max(greatest, size.example)
        return
    others = [other for other in space.sizes if other != name]
    forms = [f for f in dict.fromkeys([*others, *space.formulas.values()]) if variables_in(f)]
    forms = [form for form in forms if name not in variables_in(form)]
    forms += [f"{other} // {divisor}" for other in others for divisor in (2, 4)]
    forms += [f"{a} {sign} {b}" for a, b in itertools.permutations(others, 2) for sign in "-*"]
    forms += filter(lambda form: name not in variables_in(form), _element_counts(prober, space))
    candidates = [*forms, *(plus(form, greatest - space.value(form, small)) for form in forms)]
    for bound in candidates:
        fits = all(0 <= space.value(bound, point) - found < size.step for point, found in seen)
        if fits and space.value(bound, space.example()) >= size.example:
            space.bounds.append((name, bound))
            return


def _element_counts(prober: Prober, space: Space) -> list[str]:
    return [
        " * ".join(grouped(space.formulas[name, axis]) for axis in range(tensor.ndim))
        for name, tensor in prober.example.tensors.items()
        if tensor.ndim > 1
    ]


def _find_least(prober: Prober, space: Space, name: str) -> None:
    size = space.sizes[name]
    values = [size.step * count for count in (1, 2, 3, 4, 8, 16, 32, 64)]
    for value in [v for v in values if v < min(size.small, size.example)]:
        point = space.repaired(space.small() | {name: value})
        if point[name] == value and _works(prober, space, point):
            size.low = value
            return
    size.low = min(size.small, size.example)


def _is_signed(prober: Prober, space: Space, name: str) -> bool:
    slots = [slot for slot, formula in space.formulas.items() if name in variables_in(formula)]
    return (
        space.sizes[name].low == 1
        and all(map(may_be_negative, slots))
        and all(prober.works(space.at(space.small() | {name: value})) for value in (0, -1, -70))
    )


def validate(prober: Prober, space: Space) -> list[Point]:
    """Freezes sizes until the reference accepts nearly all random points, and returns those."""
    while space.sizes:
        rng = random.Random(1)
        points = [space.draw(rng) for _ in range(_DRAWS)]
        failing = [point for point in points if not prober.works(space.at(point))]
        if len(failing) <= _DRAWS // 8:
            return [point for point in points if point not in failing]

        def mended_by(name: str, failing: list[Point] = failing) -> tuple[int, int]:
            size = space.sizes[name]
            mended = sum(_works(prober, space, point | {name: size.small}) for point in failing[:8])
            return mended, -size.example

        space.freeze(max(space.sizes, key=mended_by))
    return [{}]
