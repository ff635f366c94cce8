"""What makes a large case affordable: sizes along which data can repeat, and a count of work."""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from wavefuzz._compare.example import Values, tensors_in
from wavefuzz._compare.probe import Prober, are_close
from wavefuzz._compare.shapes import Shapes
from wavefuzz._compare.space import Point, Space, variables_in

#: An operation of PyTorch's costs as much to start as this many elements do to compute.
_COST_OF_A_CALL = 2000
_PRODUCTS = {"mm", "bmm", "addmm", "baddbmm", "mv", "_int_mm", "_scaled_mm"}
_RANKINGS = {"argmax", "argmin", "max", "min", "sort", "topk"}
_WEIGHINGS = re.compile("max|sumexp|sort|topk|kthvalue|median|attention")


class Watch(TorchDispatchMode):
    """Notes what the reference asks of PyTorch."""

    def __init__(self) -> None:
        super().__init__()
        self.costs: list[int] = []
        #: Whether it stores by index, so that the last of two equal indices would win.
        self.scatters = False
        self.multiplies = self.ranks = False
        #: Whether it weighs elements against each other, as a maximum or a softmax does.
        self.weighs = False
        #: The length of each axis that it cuts in the middle.
        self.halved: set[int] = set()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it takes seconds.

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        name = func.overloadpacket.__name__.rstrip("_")
        work = 0 if func.is_view else max((t.numel() for _, t in tensors_in(result)), default=0)
        if name in _PRODUCTS:
            work *= args[1 if "add" in name else 0].shape[-1]
        elif "scaled_dot_product" in name:
            work *= args[1].shape[-2]
        elif name == "convolution":
            work *= args[1][0].numel()
        self.costs.append(max(work, 1))
        if name in ("slice", "split"):
            part = next(tensors_in(result))[1]
            cuts = zip(args[0].shape, part.shape, strict=True)
            self.halved |= {whole for whole, half in cuts if abs(whole - 2 * half) <= 1}
        self.multiplies |= name in _PRODUCTS or "scaled_dot_product" in name
        self.ranks |= name in _RANKINGS and args[0].is_floating_point()
        self.weighs |= bool(_WEIGHINGS.search(name))
        accumulates = name == "index_put" and len(args) > 3 and args[3]
        self.scatters |= name in ("index_put", "index_copy", "scatter") and not accumulates
        return result


def watched(prober: Prober, values: Values) -> Watch:
    watch = Watch()
    with watch:
        prober.run(values)
    return watch


def keep_halves_equal(prober: Prober, space: Space) -> None:
    """A reference that cuts an axis in two, as for a rotary embedding, may not mind an odd one."""
    for name, size in space.sizes.items():
        if size.step > 1 or size.example % 2 or size.is_power_of_two:
            continue
        points = {length: space.small() | {name: length} for length in (23, 37)}
        if all(
            space.allows(point) and length in watched(prober, prober.inputs(space.at(point))).halved
            for length, point in points.items()
        ):
            size.step = 2
            size.low, size.small = (value + value % 2 for value in (size.low, size.small))


def find_work(prober: Prober, space: Space, shapes: Shapes) -> str | None:
    """A formula, if the work grows faster than every tensor does."""
    small = space.small()

    def costs_at(point: Point) -> list[int]:
        return watched(prober, prober.inputs(space.at(point))).costs or [1]

    base = costs_at(small)
    looped: list[str] = []
    factors: list[list[str]] = [[] for _ in base]  # For each operation.
    for name, value in small.items():
        points = [space.repaired(small | {name: n}) for n in (4 * value, value // 2)]
        points = [p for p in points if p == small | {name: p[name]} and p[name] > 0]
        points = [p for p in points if not 0.6 < p[name] / value < 1.9]
        point = next((p for p in points if prober.works(space.at(p))), None)
        if point is None:
            continue
        costs, ratio = costs_at(point), point[name] / value
        if math.log(len(costs) / len(base), ratio) > 0.2:
            looped.append(name)
        is_aligned = len(costs) == len(base)
        for i, names in enumerate(factors):
            growth = costs[i] / base[i] if is_aligned else max(costs) / max(base)
            # An operation on an empty segment seems to grow at any rate.
            if name not in looped and base[i] > 1:
                names += [name] * min(round(math.log(growth, ratio) + 0.2), 2)

    def term(total: int, names: list[str]) -> str:
        constant = round(total / math.prod(small[name] for name in names))
        return " * ".join([str(constant)] * (constant > 1) + names)

    declared = [
        [space.formulas[name, axis] for axis in range(tensor.ndim)]
        for name, tensor in prober.example.tensors.items()
    ]
    covered = [Counter(variables_in(" ".join(shape))) for shape in [*declared, *shapes.values()]]
    terms = []
    for cost, names in sorted(zip(base, factors, strict=True), key=lambda pair: -len(pair[1])):
        if not any(Counter(names) <= other for other in covered):
            covered.append(Counter(names))
            terms.append(term(cost, names))
    if looped:
        terms.append(term(_COST_OF_A_CALL * len(base), looped))
    return " + ".join(terms) or None


def mark_independent(
    prober: Prober,
    space: Space,
    shapes: Shapes,
    excluded: set[str],
    draw: Callable[[Point], Values],
    variants: list[Values],
) -> None:
    """`variants` are changes that fuzzing will make, such as a flag that turns on a causal mask."""

    def drawing(changes: Values) -> Callable[[Point], Values]:
        return lambda point: draw(point) | changes

    excluded = excluded.union(*({name, *variables_in(bound)} for name, bound in space.bounds))
    formulas = [*space.formulas.values(), *(f for shape in shapes.values() for f in shape)]
    for name, size in space.sizes.items():
        own = [formula for formula in formulas if name in variables_in(formula)]
        are_multiples = all(re.fullmatch(r"\w+( \* \w+)*", formula) for formula in own)
        if name in excluded or size.high or size.is_power_of_two or size.step > 1 or size.low > 2:
            continue
        if are_multiples and all(
            _repeats(prober, space, shapes, name, drawing(changes)) for changes in [{}, *variants]
        ):
            size.independent = True
            excluded.update(*map(variables_in, own))  # An axis can repeat in one way only.


def _repeats(
    prober: Prober, space: Space, shapes: Shapes, name: str, draw: Callable[[Point], Values]
) -> bool:
    """Whether inputs that repeat along the size give results that repeat along it."""
    if any(sum(name in variables_in(f) for f in shape) != 1 for shape in shapes.values()):
        return False
    short, long = (space.small() | {name: length} for length in (5, 13))
    period, sizes = draw(short), space.at(long)
    values = dict(period)
    for key, value in period.items():
        if isinstance(value, torch.Tensor):
            shape = [sizes[key, axis] for axis in range(value.ndim)]
            if sum(a != b for a, b in zip(shape, value.shape, strict=True)) > 1:
                return False
            values[key] = _repeated(value, shape)
        elif (key, None) in sizes:
            values[key] = sizes[key, None]
    part, whole = prober.run(period), prober.run(values)
    if part is None or whole is None:
        return False
    return all(are_close(_repeated(part[key], list(t.shape)), t) for key, t in whole.items())


def _repeated(tensor: torch.Tensor, shape: list[int]) -> torch.Tensor:
    for axis, length in enumerate(shape):
        if length != tensor.shape[axis] > 0:
            copies = -(-length // tensor.shape[axis])
            tensor = torch.cat([tensor] * copies, axis).narrow(axis, 0, length)
    return tensor.contiguous()
