"""What each integer tensor is: offsets, lengths, a permutation, indices, or plain numbers."""

import itertools
import math
import random
import re
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import torch

from wavefuzz._compare.cost import watched
from wavefuzz._compare.example import TOTAL, Example, Slot, is_whole
from wavefuzz._compare.probe import Prober, Results, Sizes, are_same
from wavefuzz._compare.space import Point, Space, grouped, plus, variables_in

Ragged = Literal["offsets", "starts", "counts"]
Kind = Ragged | Literal["permutation", "counting", "indices", "lengths", "numbers", "fixed", ""]
RAGGED = get_args(Ragged)

_LENGTHS = re.compile(r"len|count|sizes", re.IGNORECASE)
_MARKS_PLACES = re.compile(r"^cu_|offset|start|end|ptr", re.IGNORECASE)
_MOST_LISTED = 256
#: A lesser sum could be the length of an axis by chance.
_TELLING_SUM = 16
_INDICES = re.compile(r"idx|ind(ex|ices)|ids?$|target|label|pos|slot|table|expert", re.IGNORECASE)


@dataclass
class Role:
    kind: Kind = ""  #: Empty until the sizes are known.
    total: Slot | None = None  #: The axis that ragged segments divide.
    within: Slot | None = None  #: The axis that each segment is padded to, if any.
    longest: str | None = None  #: The argument that gives the longest segment.
    below: str = ""  #: A formula.
    low: int = 0
    high: int = 0
    sentinel: int | None = None
    is_padded_with_bound: bool = False  #: Whether `below` itself is the sentinel.
    is_empty: bool = False  #: Whether it holds the offsets of segments that are all empty.
    unique: bool = False
    doubt: str = ""


def first_roles(prober: Prober) -> dict[str, Role]:
    """What the data alone shows. The others get values that should be valid at any size."""
    roles = {}
    example = prober.example
    for name, tensor in example.tensors.items():
        if not is_whole(tensor):
            continue
        role = roles[name] = _from_data(prober, name, tensor.long())
        if role.kind in RAGGED:
            note_totals({name: role}, [example])
            prober.set_maker(name, partial(_ragged, role))
        elif role.kind == "permutation":
            prober.set_maker(name, lambda shape, _: torch.randperm(math.prod(shape)).view(shape))
        elif not role.kind and not (
            _is_from_one(name, role) and _keep_counting(prober, name, role)
        ):
            fill = 1 if _LENGTHS.search(name) else 0
            prober.set_maker(name, partial(_filled, fill))
        if role.kind != "numbers" and not prober.works(example.slots()):
            example.totals.pop((name, TOTAL), None)
            roles[name] = Role("numbers", low=role.low, high=role.high)
            prober.set_maker(name, None)
            _keep_counting(prober, name, roles[name])
        elif role.within:
            prober.conditions.append(partial(_segments_fit, name, role))
    return roles


def note_totals(roles: dict[str, Role], examples: list[Example]) -> None:
    for (name, role), example in itertools.product(roles.items(), examples):
        if role.total == (name, TOTAL):
            data = example.tensors[name]
            example.totals[name, TOTAL] = int(data.sum() if role.kind == "counts" else data[-1])


def _is_from_one(name: str, role: Role) -> bool:
    """Pivots count from 1, and LAPACK writes out of bounds if it is tried on others."""
    return role.low == 1 and not _INDICES.search(name) and not _LENGTHS.search(name)


def _segments_fit(name: str, role: Role, sizes: Sizes) -> bool:
    assert role.within is not None
    return sizes[name, TOTAL] <= (sizes[name, 0] - (role.kind == "offsets")) * sizes[role.within]


def _keep_counting(prober: Prober, name: str, role: Role) -> bool:
    """Where the reference shows no bound, a vector that counts up is valid only as it is."""
    data = prober.example.tensors[name]
    if data.ndim != 1 or len(data) < 4 or data.itemsize < 4 or not (data.diff() == 1).all():
        return False
    role.kind, role.doubt = "counting", "it counts up in the example, and so it does here"
    prober.set_maker(name, lambda shape, _: role.low + torch.arange(shape[0]))
    return True


def _filled(value: int, shape: list[int], _: Sizes) -> torch.Tensor:
    return torch.full(shape, value)


def _from_data(prober: Prober, name: str, data: torch.Tensor) -> Role:
    example = prober.example
    if data.numel() == 0:
        return Role()
    low, high = int(data.min()), int(data.max())
    role = Role(low=low, high=high)
    negatives = data[data < 0].unique().tolist()
    if example.tensors[name].itemsize == 1 or len(negatives) > 1:
        role.kind = "numbers"
        return role
    role.sentinel = negatives[0] if negatives else None
    axes = {s: n for s, n in example.slots().items() if s[1] is not None and s[0] != name}

    def axis_of(length: int) -> Slot | None:
        return next((slot for slot, n in axes.items() if n == length), None)

    is_sorted = data.ndim == 1 and len(data) > 1 and bool((data.diff() >= 0).all())
    lengths = data
    if is_sorted and low == high == 0 and axis_of(0):
        role.kind, role.is_empty = "numbers", True
    elif is_sorted and low == 0 and (total := axis_of(_sum_of_lengths(example, name))):
        role.kind, role.total = "starts", total
    elif _has_starts(example, name) and (total := axis_of(int(data.sum()))):
        role.kind, role.total = "counts", total
    elif is_sorted and low == 0 and (total := axis_of(high)) and not _INDICES.search(name):
        role.kind, role.total, lengths = "offsets", total, data.diff()
    elif is_sorted and low == 0 and re.search("offset|start|ptr", name):
        if total := axis_of(high):
            role.kind, role.total, lengths = "offsets", total, data.diff()
        elif lists := [s for s, n in axes.items() if n > high and is_whole(example.values[s[0]])]:
            role.kind, role.total = "starts", lists[0]
    elif data.ndim == 1 and low >= 0 and re.search("len|count|size|split|per_", name):
        if total := axis_of(int(data.sum())):
            role.kind, role.total = "counts", total
    elif data.numel() > 3 and data.flatten().sort().values.equal(torch.arange(data.numel())):
        role.kind = "" if is_sorted else "permutation"
    elif data.ndim == 1 and low >= 0 and not _INDICES.search(name):
        total = axis_of(int(data.sum()))
        if total and total[1] == 0 and axes[total] >= _TELLING_SUM and len(data) > 1:
            role.kind, role.total = "counts", total
    if not role.kind and data.ndim == 1 and low >= 0:
        are_offsets = is_sorted and low == 0 and bool(_MARKS_PLACES.search(name))
        lengths = data.diff() if are_offsets else data
        is_packed = any(int(lengths.sum()) in t.shape for t in prober.first.values())
        if (are_offsets or _LENGTHS.search(name)) and is_packed:
            role.within = _padded_axis(example, lengths)
        if role.within:
            role.kind, role.total = "offsets" if are_offsets else "counts", (name, TOTAL)
    is_rising = is_sorted and low < high and len(data) <= _MOST_LISTED
    if not role.kind and is_rising and _MARKS_PLACES.search(name):
        role.kind, role.doubt = "fixed", "it marks places in a way that could not be inferred"
    if role.kind in RAGGED:
        if role.kind == "starts" and role.total:
            lengths = data.diff(append=torch.tensor([axes[role.total]]))
        equal = (k for k, v in example.values.items() if type(v) is int and v == lengths.max())
        role.longest = next((key for key in equal if "max" in key.lower()), None)
    return role


def _padded_axis(example: Example, lengths: torch.Tensor) -> Slot | None:
    """The first inner axis that holds every segment, of a tensor with a row for each."""
    slots = (
        (name, axis)
        for name, tensor in example.tensors.items()
        for axis in range(1, tensor.ndim)
        if len(tensor) == len(lengths) > 1 and tensor.shape[axis] >= lengths.max()
    )
    return next(slots, None)


def _sum_of_lengths(example: Example, name: str) -> int:
    """If the tensor has the starts of segments, and another their lengths. Otherwise -1."""
    starts = example.tensors[name]
    for other in filter(is_whole, example.tensors.values()):
        if other.shape == starts.shape and other[:-1].long().equal(starts.diff().long()):
            return int(other.sum())
    return -1


def _has_starts(example: Example, name: str) -> bool:
    """Whether another tensor has the starts of segments of these lengths."""
    lengths = example.tensors[name].long()
    if lengths.ndim != 1 or len(lengths) < 2:
        return False
    starts = lengths.cumsum(0) - lengths
    return any(t.long().equal(starts) for t in example.tensors.values() if is_whole(t))


def _ragged(role: Role, shape: list[int], sizes: Sizes) -> torch.Tensor:
    assert role.total is not None
    count = shape[0] - (role.kind == "offsets")
    offsets = torch.arange(count + 1) * sizes[role.total] // max(count, 1)
    return {"offsets": offsets, "starts": offsets[:-1], "counts": offsets.diff()}[role.kind]


def settle_roles(prober: Prober, space: Space, roles: dict[str, Role]) -> None:
    for name, role in roles.items():
        if not role.kind:
            _find_range(prober, space, _spread(prober, space), name, role)
        if role.kind == "indices":
            _find_uniqueness(prober, space, name, role)
        if role.kind in ("indices", "lengths"):
            limit = torch.iinfo(prober.example.tensors[name].dtype).max
            for variable in variables_in(role.below) if limit < 2**31 - 1 else []:
                space.sizes[variable].high = max(limit // 4, space.sizes[variable].example)
            _draw_if_valid(prober, space, name, role)
        if role.kind == "fixed":
            _keep_valid(prober, space, name)
        if role.kind == "numbers":
            prober.set_maker(name, None)
            _widen(prober, space, name, role)


def _draw_if_valid(prober: Prober, space: Space, name: str, role: Role) -> None:
    """Random indices may leave a row with nothing to attend to, which is no fault of the sizes."""
    rng = random.Random(1)
    points = [space.at(space.draw(rng)) for _ in range(8)]
    before, working = prober.makers.get(name), list(filter(prober.works, points))
    prober.set_maker(name, partial(_drawn, space, role))
    if not all(map(prober.works, working)):
        prober.set_maker(name, before)


def _keep_valid(prober: Prober, space: Space, name: str) -> None:
    """A table that keeps its values needs its own length, and that of each axis they may lie in."""
    data, slots = prober.example.tensors[name], prober.example.slots()
    kept = [space.formulas[name, 0]]
    kept += [space.formulas[slot] for slot, n in slots.items() if n == len(data) - 1]
    for reach in (int(data.max()), int(data.diff().max())):
        length = min((n for n in slots.values() if n >= reach), default=None)
        kept += [space.formulas[slot] for slot, n in slots.items() if n == length]
    for variable in variables_in(" ".join(kept)):
        space.freeze(variable)


def _spread(prober: Prober, space: Space) -> Point:
    """A point at which sizes differ, so that a bound tells which of them it is."""
    rng = random.Random(1)
    points = [space.small(), *(space.draw(rng) for _ in range(30))]
    points.sort(key=lambda point: -len(set(space.at(point).values()) - {1, 2}))
    return next((point for point in points if prober.works(space.at(point))), space.small())


def _find_range(prober: Prober, space: Space, point: Point, name: str, role: Role) -> None:
    values = prober.inputs(space.at(point))
    forms = [formula for (key, _), formula in space.formulas.items() if key != name]
    for key, tensor in prober.example.tensors.items():
        if tensor.ndim > 2:
            forms.append(" * ".join(grouped(space.formulas[key, axis]) for axis in (0, 1)))
    if _LENGTHS.search(name):
        forms += _paged_capacities(prober.example, space)
    in_example = {form: space.value(form, space.example()) for form in forms}
    forms = sorted(
        (f for f in in_example if in_example[f] >= role.high), key=in_example.__getitem__
    )

    def run(fill: int) -> Results | None:
        fill = min(fill, torch.iinfo(values[name].dtype).max)
        return prober.run(values | {name: torch.full_like(values[name], fill)})

    is_lengths = bool(_LENGTHS.search(name)) and role.sentinel is None
    for form in forms:
        n = space.value(form, point)
        last, past, further = run(n - 1), run(n), run(n + 1)
        if last and not past and in_example[form] > role.high:
            role.kind, role.below = "indices", form
        elif past and (not further or (are_same(past, further) and not are_same(last, past))):
            role.is_padded_with_bound = (
                bool(_INDICES.search(name)) and not further and in_example[form] == role.high
            )
            is_indices = _INDICES.search(name) and further and in_example[form] > role.high
            is_indices = is_indices or role.is_padded_with_bound
            role.kind = "indices" if is_indices else "lengths"
            role.below = form if is_indices else plus(form, 1)
        if role.kind:
            role.low = min(role.low, 1)
            return
    if not is_lengths and _keep_counting(prober, name, role):
        return
    fitting = [form for form in forms if is_lengths or in_example[form] > role.high]
    if fitting and is_lengths and prober.run(values) and run(space.value(fitting[0], point)):
        role.kind, role.below, role.low = "lengths", plus(fitting[0], 1), min(role.low, 1)
        role.doubt = "its name suggests lengths, and the reference shows no bound"
        return
    role.kind = "numbers"
    role.doubt = "the reference shows no bound, so this is the example's range"
    # These values may be valid only while the axes that they could point into keep their length.
    for form in fitting[:1] if _INDICES.search(name) or not run(role.high) else []:
        for variable in set(variables_in(form)) & space.sizes.keys():
            size = space.sizes[variable]
            size.low = size.small = size.example


def _paged_capacities(example: Example, space: Space) -> list[str]:
    """A table's width times each axis that could be the length of a page."""
    tensors = example.tensors.items()
    widths = [space.formulas[name, 1] for name, t in tensors if is_whole(t) and t.ndim == 2]
    caches = [name for name, t in tensors if t.is_floating_point() and t.ndim > 2]
    pages = [f for (name, axis), f in space.formulas.items() if name in caches and axis]
    return [f"{grouped(width)} * {grouped(page)}" for width in widths for page in pages]


def _find_uniqueness(prober: Prober, space: Space, name: str, role: Role) -> None:
    data = prober.example.tensors[name].long()
    if data.ndim == 0 or data.shape[-1] < 2:
        return
    ordered = (
        (data.where(data < role.high, -1) if role.is_padded_with_bound else data).sort().values
    )
    if bool(((ordered.diff() == 0) & (ordered[..., 1:] >= 0)).any()):
        return
    width, below = data.shape[-1], space.value(role.below, space.example())
    expected_pairs = data.numel() * (width - 1) / 2 / below
    values = prober.inputs(space.at(space.small()))
    if not (expected_pairs > 3 or prober.changed or watched(prober, values).scatters):
        return
    role.unique = True
    role.doubt = "no index repeats in the example, so none does here"
    last = space.formulas[name, data.ndim - 1]
    if last == role.below:
        return
    if last in space.sizes and last not in variables_in(role.below):
        space.bounds.append((last, role.below))
        space.sizes[last].small = space.repaired(space.small())[last]
        return
    for variable in variables_in(last):
        space.freeze(variable)
    for variable in set(variables_in(role.below)) & space.sizes.keys():
        size = space.sizes[variable]
        size.low = width if role.below == variable else size.example
        size.small = max(size.small, size.low)


def _drawn(space: Space, role: Role, shape: list[int], sizes: Sizes) -> torch.Tensor:
    below = max(space.value(role.below, space.solve(sizes, any_point=True) or space.small()), 1)
    generator = torch.Generator().manual_seed(1)
    if role.unique and shape[-1] <= below:
        return torch.rand([*shape[:-1], below], generator=generator).argsort()[..., : shape[-1]]
    low = min(role.low, below - 1) if role.kind == "lengths" else 0
    return torch.randint(low, below, shape, generator=generator)


def _widen(prober: Prober, space: Space, name: str, role: Role) -> None:
    """An example that spans most of its type, as packed data does, stands for all of it."""
    tensor = prober.example.tensors[name]
    limits = torch.iinfo(tensor.dtype)
    if role.high - role.low > 0.9 * (limits.max - limits.min):
        values = prober.inputs(space.at(space.small()))
        ends = [torch.full_like(values[name], end) for end in (limits.min, limits.max)]
        if all(prober.run(values | {name: end}) for end in ends):
            role.low, role.high, role.doubt = limits.min, limits.max, ""
