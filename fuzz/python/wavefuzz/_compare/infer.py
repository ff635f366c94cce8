"""The steps from an example call to all that its draft says."""

import random
import sys
import warnings
from dataclasses import dataclass, field

import torch

from wavefuzz._compare.calls import CannotCompare, Comparison
from wavefuzz._compare.cost import find_work, keep_halves_equal, mark_independent
from wavefuzz._compare.documented import Documented, read_docstring
from wavefuzz._compare.example import Example, Path, Slot, Values, is_real
from wavefuzz._compare.integers import RAGGED, Role, first_roles, note_totals, settle_roles
from wavefuzz._compare.limits import find_limits
from wavefuzz._compare.matching import Match, find_matches
from wavefuzz._compare.options import Options, find_options
from wavefuzz._compare.probe import Prober, is_finite
from wavefuzz._compare.refused import narrow_to_accepted
from wavefuzz._compare.shapes import DEPENDS_ON_DATA, Shapes, fit_shapes
from wavefuzz._compare.sizes import Hints, find_sizes
from wavefuzz._compare.space import Point, Space, variables_in
from wavefuzz._compare.trial import Device, Trial, check_agreement, pair_results, run_kernel
from wavefuzz._compare.values import Range, drawn, find_ranges

#: The emulator would take long over a larger example, so the kernel first gets a smaller one.
_MOST_EMULATED_ELEMENTS = 1 << 20


@dataclass
class Inferred:
    prober: Prober
    space: Space
    shapes: Shapes
    roles: dict[str, Role]
    ranges: dict[str, Range]
    options: Options
    matches: dict[Path | str, Match]
    work: str | None
    trial: Trial
    documented: Documented
    narrowed: list[str]  #: Sizes whose other values the kernel refuses.
    #: The kernel's results whose type follows the parameter `dtype`.
    typed_results: list[Path | str]
    notes: list[str] = field(default_factory=list)


def infer(
    comparison: Comparison, example: Example, others: list[Example], device: Device
) -> Inferred:
    """`others` are further examples of the same form."""
    with torch.random.fork_rng([]), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.default_generator.manual_seed(1)
        return _infer(comparison, example, others, device)


def _infer(
    comparison: Comparison, example: Example, others: list[Example], device: Device
) -> Inferred:
    _check_gradients(comparison, example)
    prober = Prober(example, comparison.reference)
    # Some of PyTorch's operators corrupt memory on sizes that do not fit together.
    print(
        "wf.compare is trying the reference on other sizes and values", file=sys.stderr, flush=True
    )
    roles = first_roles(prober)
    note_totals(roles, others)
    documented = read_docstring(comparison.kernel, example)
    hints = Hints(documented, _ragged_slots(roles), _offsets_and_batches(example, roles))
    space = find_sizes(prober, others, hints)
    find_limits(prober, space)
    keep_halves_equal(prober, space)
    _free_segments(space, roles)
    settle_roles(prober, space, roles)
    shapes = fit_shapes(prober, space, documented)
    for role in roles.values():
        role.below = role.below and space.settled(role.below)

    point = _telling_point(prober, space)
    ranges = find_ranges(prober, space.at(point))

    def draw(point: Point, seed: int = 1) -> Values:
        return drawn(prober.inputs(space.at(point)), ranges, seed)

    options = find_options(prober, comparison.kernel, draw(point), others, documented)
    _check_repeatable(prober, draw(point), [shapes[k] for k in shapes], space, point)

    def draw_distinct(seed: int) -> Values:
        values = prober.inputs(space.at(point))
        if torch.float32 in options.dtypes:
            values = options.converted(values, torch.float32)
        return drawn(values, ranges, seed)

    excluded = _not_repeatable(example, space, roles)
    variants: list[Values] = [{name: not example.values[name]} for name in options.flags]
    variants += [{name: None} for name in options.optional]
    variants += [{name: word} for name, words in options.words.items() for word in words[1:]]
    matches = find_matches(prober, draw_distinct, variants)
    mark_independent(prober, space, shapes, excluded, draw, variants)
    work = find_work(prober, space, shapes)

    kept = _ragged_sizes(space, roles)
    narrowed = narrow_to_accepted(comparison.kernel, prober, space, device, kept)
    trial, values = _try_kernel(comparison, prober, space, device, matches)
    inferred = Inferred(
        prober,
        space,
        shapes,
        roles,
        ranges,
        options,
        matches,
        work,
        trial,
        documented,
        narrowed,
        [],
    )
    ranked = [key for key in trial.places if matches[key].kind == "ranks"]
    if ranked and len(ranked) < len(trial.places):
        trial.places = {key: place for key, place in trial.places.items() if key not in ranked}
        inferred.notes.append(
            "indices that rank computed values are not compared, since rounding decides near ties; "
            "an @op.check in the draft can judge them"
        )
    inferred.notes += [
        f"the reference seems to ignore {name}; if the kernel does not, they will differ"
        for name in options.ignored
    ]
    _try_types(comparison, inferred, values, device)
    return inferred


def _check_gradients(comparison: Comparison, example: Example) -> None:
    reals = [name for name, tensor in example.tensors.items() if is_real(tensor)]
    if isinstance(comparison.gradients, bool):
        return
    if unknown := [name for name in comparison.gradients if name not in reals]:
        raise CannotCompare(
            f"gradients names {unknown[0]!r}, and the floating-point inputs are {', '.join(reals)}"
        )


def _ragged_slots(roles: dict[str, Role]) -> list[tuple[Slot, ...]]:
    """Lists of segments that are equally long stay so, since a loop may read one only in part."""
    ragged = {name: role.total for name, role in roles.items() if role.total is not None}
    lists = [(name, 0) for name, role in roles.items() if role.is_empty or name in ragged]
    return [(total,) for total in ragged.values()] + [tuple(lists)] * bool(ragged)


def _offsets_and_batches(example: Example, roles: dict[str, Role]) -> list[tuple[Slot, Slot]]:
    """A loop over segments would not notice a batch that has rows to spare."""
    return [
        ((name, 0), (other, 0))
        for name, role in roles.items()
        for other, tensor in example.tensors.items()
        if role.kind == "offsets" and role.total != (other, 0)
        if tensor.shape[:1] == (len(example.tensors[name]) - 1,)
    ]


def _free_segments(space: Space, roles: dict[str, Role]) -> None:
    """The longest segment follows from the segments, and so is no size of its own."""
    for role in roles.values():
        formula = space.formulas[role.longest, None] if role.longest else ""
        if formula in space.sizes and list(space.formulas.values()).count(formula) == 1:
            space.freeze(formula)


def _telling_point(prober: Prober, space: Space) -> Point:
    """One with enough elements that indices repeat, and sums have several terms."""
    roomy: Point = {}
    for name, size in space.sizes.items():
        roomy[name] = max(size.small, 5)
        while list(roomy.values()).count(roomy[name]) > 1:
            roomy[name] += size.step
    rng = random.Random(1)
    points = [space.repaired(roomy), space.small(), *(space.draw(rng) for _ in range(8))]
    return next(
        (p for p in points if space.allows(p) and prober.works(space.at(p))), space.example()
    )


def _check_repeatable(
    prober: Prober, values: Values, shapes: list[list[str]], space: Space, point: Point
) -> None:
    first, second = prober.run(values), prober.run(values)
    if first is None or second is None:
        return
    # Only the first run on the example had memory that was not poisoned.
    is_unwritten = (
        not is_finite(first)
        and is_finite(prober.first)
        and not is_finite(prober.run(prober.example.values) or {})
    )
    for (key, result), shape in zip(first.items(), shapes, strict=True):
        if list(result.shape) != [space.value(formula, point) for formula in shape]:
            raise CannotCompare(DEPENDS_ON_DATA)
        is_same = torch.allclose(result.double(), second[key].double(), 1e-2, 1e-2, equal_nan=True)
        if not is_same or is_unwritten:
            raise CannotCompare(
                "the reference gives different results for the same inputs; it must not draw "
                "random numbers, or return memory that it has not written"
            )


def _ragged_sizes(space: Space, roles: dict[str, Role]) -> set[str]:
    """Those that describe ragged segments, or any table of integers beside them."""
    if not any(role.kind in RAGGED for role in roles.values()):
        return set()
    slots: list[Slot | None] = [slot for slot in space.formulas if slot[0] in roles]
    for role in roles.values():
        slots += [role.total, role.within, (role.longest, None) if role.longest else None]
    return set(variables_in(" ".join(space.formulas[slot] for slot in slots if slot)))


def _not_repeatable(example: Example, space: Space, roles: dict[str, Role]) -> set[str]:
    def sizes_of(name: str, first_axis: int = 0) -> set[str]:
        axes = range(first_axis, example.tensors[name].ndim)
        return set(variables_in(" ".join(space.formulas[name, axis] for axis in axes)))

    excluded = _ragged_sizes(space, roles)  # Segments do not repeat, but their items' width may.
    for name, role in roles.items():
        excluded.update(variables_in(role.below))
        if role.kind in ("permutation", "counting", "fixed") or (
            role.unique and example.tensors[name].ndim == 1
        ):
            excluded |= sizes_of(name)
        elif role.kind == "indices":
            excluded |= sizes_of(name, 1)
    return excluded


def _try_kernel(
    comparison: Comparison,
    prober: Prober,
    space: Space,
    device: Device,
    matches: dict[Path | str, Match],
) -> tuple[Trial, Values]:
    """Also returns the values that it got."""
    example, named = prober.example, comparison.gradients
    reals = [name for name, tensor in example.tensors.items() if is_real(tensor)]
    leaves = (reals if named else []) if isinstance(named, bool) else named

    def attempt(values: Values) -> tuple[Trial, Values]:
        expected = prober.first if values is example.values else prober.run(values)
        if expected is None:
            raise CannotCompare("the reference fails")
        trial = run_kernel(comparison.kernel, example, values, device, leaves)
        pair_results(trial, expected)
        for key, place in trial.places.items():
            name = key if isinstance(key, str) else "the result" + "".join(f"[{k!r}]" for k in key)
            if matches[key].kind not in ("places", "ranks"):
                check_agreement(name, trial.results[place], expected[key])
        return trial, values

    if device.is_emulated and (smaller := _fewer_rows(prober, space)) != space.example():
        try:
            return attempt(prober.inputs(space.at(smaller)))
        except CannotCompare:
            pass  # Only the example itself can show that the user has made a mistake.
    return attempt(example.values)


def _fewer_rows(prober: Prober, space: Space) -> Point:
    point = space.example()
    elements = max(t.numel() for t in [*prober.example.tensors.values(), *prober.first.values()])
    for name in sorted(space.sizes, key=lambda name: not space.sizes[name].independent):
        while elements > _MOST_EMULATED_ELEMENTS and point[name] % 2 == 0 and point[name] > 64:
            point[name] //= 2
            elements //= 2
    return space.repaired(point) if point != space.example() else point


def _try_types(comparison: Comparison, inferred: Inferred, values: Values, device: Device) -> None:
    """Keeps the types that the kernel accepts, and learns which of its results follow them."""
    options, trial = inferred.options, inferred.trial
    if not options.dtypes:
        return
    main, *others = options.dtypes
    following = None
    for dtype in others:
        try:
            converted = options.converted(values, dtype)
            other = run_kernel(comparison.kernel, inferred.prober.example, converted, device)
        except CannotCompare:
            options.dtypes.remove(dtype)
            inferred.notes.append(f"the kernel fails on the example in {dtype}, which is left out")
            continue
        types = {
            place: getattr(other.results.get(place), "dtype", None)
            for place in trial.places.values()
        }
        moved = [place for place, t in types.items() if t != trial.results[place].dtype]
        is_plain = all(
            (trial.results[place].dtype, types[place]) == (main, dtype) for place in moved
        )
        if is_plain and following in (None, moved):
            following = inferred.typed_results = moved
        else:
            options.dtypes.remove(dtype)
            inferred.notes.append(f"the kernel returns other types for {dtype}, which is left out")
