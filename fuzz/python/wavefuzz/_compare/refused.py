"""Sizes that the kernel's launcher refuses, unless they are multiples or powers of two.

A run learns refusals too, but only from the cases that pass, and with such a rule hardly any would.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from wavefuzz._calls import Declined, compiler_listeners
from wavefuzz._compare.probe import Prober
from wavefuzz._compare.space import Point, Size, Space, variables_in
from wavefuzz._compare.trial import Device, as_passed, placed
from wavefuzz._worker.refusals import reason_in

_MULTIPLES = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_ENOUGH_FOR_A_PATTERN = 3


class _Compiles(BaseException):
    """Not an Exception, so that a library's own handlers let it through."""


class _HasRun(Exception):
    """The kernel needed no compiler, so a further call might fault the device."""


def narrow_to_accepted(
    kernel: Any, prober: Prober, space: Space, device: Device, kept: set[str]
) -> list[str]:
    """Leaves the sizes in `kept` alone, and returns those that it narrowed.

    Each call ends where it would start to compile, so this must come before the kernel has run.
    """
    narrowed: list[str] = []

    def accepts(point: Point) -> bool:
        given = placed(prober.example, prober.inputs(space.at(point)), device)
        try:
            with device.context(), _ending_at_the_compiler():
                prober.example.call(kernel, as_passed(prober.example, given))
        except (_Compiles, Declined):
            return True
        except Exception as error:
            return reason_in(error) is None  # Any other error is for the fuzzer to report.
        raise _HasRun

    def is_affordable(point: Point) -> bool:
        return prober.elements(space.at(point)) <= prober.most_elements

    example = space.example()
    with contextlib.suppress(_HasRun):
        if not is_affordable(example) or not accepts(example):
            return []
        for name, size in space.sizes.items():
            if name in kept or size.is_power_of_two or size.is_signed:
                continue
            points = {value: example | {name: value} for value in _values_to_try(size)}
            points = {value: point for value, point in points.items() if is_affordable(point)}
            beside = [points[v] for v in (size.example + size.step,) if v in points]
            if all(map(accepts, beside)) and accepts(example | {name: size.low}):
                continue
            if _narrow(space, name, {value: accepts(point) for value, point in points.items()}):
                narrowed.append(name)
    return narrowed


@contextlib.contextmanager
def _ending_at_the_compiler() -> Iterator[None]:
    def end(_is_starting: bool) -> None:
        raise _Compiles

    compiler_listeners.insert(0, end)  # The others must not hear of a start that has no end.
    try:
        yield
    finally:
        compiler_listeners.remove(end)


def _values_to_try(size: Size) -> list[int]:
    values = {size.step * count for count in _MULTIPLES}
    values |= {size.example + size.step * count for count in (-1, 1, 2)}
    values |= {size.example * halves // 2 for halves in (1, 2, 3, 4, 6, 8)}
    return sorted(v for v in values if v % size.step == 0 and size.low <= v <= (size.high or v))


def _narrow(space: Space, name: str, answers: dict[int, bool]) -> bool:
    """Only if one rule explains every answer, up to the greatest value that is accepted."""
    size, accepted = space.sizes[name], [value for value, answer in answers.items() if answer]
    if len(accepted) < _ENOUGH_FOR_A_PATTERN:
        return False
    low, high, step = min(accepted), max(accepted), math.gcd(*accepted)

    def explains(rule: Callable[[int], bool]) -> bool:
        return accepted == [value for value in answers if low <= value <= high and rule(value)]

    bounded = variables_in(" ".join(" ".join(bound) for bound in space.bounds))
    if step > size.step and explains(lambda value: value % step == 0):
        size.step = step
    elif high > 2 * low and name not in bounded and explains(lambda value: value.bit_count() == 1):
        size.is_power_of_two = True
    else:
        return False
    size.low, size.independent = low, False
    for smaller, bound in space.bounds:
        if smaller == name and bound in space.sizes:
            space.sizes[bound].low = max(space.sizes[bound].low, low)
    return True
