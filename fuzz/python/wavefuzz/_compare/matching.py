"""How closely each of the kernel's results must match the reference's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch

from wavefuzz._compare.cost import watched
from wavefuzz._compare.example import Path, Values, is_real, is_whole
from wavefuzz._compare.probe import Prober, Results

_SAMPLE = 1 << 12
_MOST_SEARCHED = 1 << 24


@dataclass
class Match:
    #: "moved" data keeps every bit. "chosen" data depends on comparisons, where zeros tie.
    #: "places" are indices of an input's elements, and "ranks" those of computed values.
    kind: Literal["moved", "chosen", "approximate", "rounded", "exact", "places", "ranks"]
    source: str = ""  #: The input that "places" point into,
    axis: int = 0  #: and along which axis.
    keeps_axis: bool = True
    unique: bool = False


def find_matches(
    prober: Prober, draw: Callable[[int], Values], variants: list[Values]
) -> dict[Path | str, Match]:
    """What the example only moves, one of the `variants` of its options may compute."""
    matches = _matches_for(prober, draw)
    for changes in variants:
        copies = [key for key, match in matches.items() if match.kind in ("moved", "chosen")]
        if not copies:
            break
        values = draw(1) | changes
        results = prober.run(values) or {}
        inputs = [v for v in values.values() if torch.is_tensor(v) and v.is_floating_point()]
        for key in copies:
            if inputs and key in results and not _holds_only(results[key], inputs):
                matches[key] = Match("approximate")
    return matches


def _matches_for(prober: Prober, draw: Callable[[int], Values]) -> dict[Path | str, Match]:
    trials = [(values, prober.run(values)) for values in map(draw, (1, 2))]
    runs = [(values, results) for values, results in trials if results is not None]
    runs = runs or [(prober.example.values, prober.first)]
    values, results = runs[0]
    reals = [name for name, v in values.items() if torch.is_tensor(v) and v.is_floating_point()]
    negated = prober.run(values | {k: (-values[k].float()).to(values[k].dtype) for k in reals})
    matches: dict[Path | str, Match] = {}
    for key, result in results.items():
        if result.is_floating_point():
            if not reals and (result.float() == result.float().round()).all():
                matches[key] = Match("moved")
            elif not all(
                _holds_only(r[key], [v[name] for name in reals]) for v, r in runs
            ) or _computes_in_example(prober, key):
                matches[key] = Match("approximate")
            else:
                is_odd = negated is not None and _are_opposite(negated[key], result)
                matches[key] = Match("moved" if is_odd else "chosen")
        elif places := _as_places(prober, values, results, key):
            matches[key] = places
        else:
            is_quantized = result.dtype == torch.int8 and any(is_real(values[k]) for k in reals)
            depends = negated is not None and not torch.equal(negated[key], result)
            if (
                depends
                and is_whole(result)
                and result.itemsize > 1
                and watched(prober, values).ranks
            ):
                matches[key] = Match("ranks")
            else:
                matches[key] = Match("rounded" if is_quantized and depends else "exact")
    return matches


def _are_opposite(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.shape == b.shape and bool(torch.equal(a.float(), -b.float()))


def _computes_in_example(prober: Prober, key: Path | str) -> bool:
    """A small case may only move data, as attention over a single key does."""
    sample = prober.first[key].flatten()[:_SAMPLE]
    inputs = [tensor for tensor in prober.example.tensors.values() if tensor.dtype == sample.dtype]
    is_telling = bool(inputs) and bool(sample.double().nan_to_num(0, 0, 0).any())
    return is_telling and prober.most_elements <= _MOST_SEARCHED and not _holds_only(sample, inputs)


def _holds_only(result: torch.Tensor, inputs: list[torch.Tensor]) -> bool:
    """A narrow type has so few values that any result could be among the inputs by chance.

    The caller therefore draws fp32 where the reference accepts it, and sparse values otherwise.
    """
    known = [tensor.double().flatten() for tensor in inputs if tensor.dtype == result.dtype]
    if not known:
        return False
    data = result.double().flatten()
    data = data[(data != 0) & data.isfinite()]
    return data.numel() > 0 and bool(torch.isin(data, torch.cat(known)).all())


def _as_places(prober: Prober, values: Values, results: Results, key: Path | str) -> Match | None:
    """Where elements tie, several indices are right, as from `topk`, `argmax` or `cummax`."""
    places = results[key]
    if isinstance(key, str) or not is_whole(places) or places.itemsize == 1 or not places.numel():
        return None
    for name, data in values.items():
        if not is_real(data) or data.ndim - places.ndim not in (0, 1):
            continue
        keeps_axis = data.ndim == places.ndim
        for axis in reversed(range(data.ndim)):
            picked = _picked(data, places, axis)
            if picked is None:
                continue
            flipped = prober.run(values | {name: data.flip(axis)})
            again = flipped and _picked(data.flip(axis), flipped[key], axis)
            is_by_value = torch.is_tensor(again) and torch.equal(again, picked)
            is_returned = any(
                t.shape == places.shape and torch.equal(t.double(), picked.view(t.shape).double())
                for t in results.values()
                if is_real(t)
            )
            if is_by_value or is_returned:
                repeats = keeps_axis and bool((places.sort(axis).values.diff(dim=axis) == 0).any())
                unique = keeps_axis and is_by_value and not repeats
                return Match("places", name, axis - data.ndim, keeps_axis, unique)
    return None


def _picked(data: torch.Tensor, places: torch.Tensor, axis: int) -> torch.Tensor | None:
    index = places.long() if places.ndim == data.ndim else places.long().unsqueeze(axis)
    others = [i for i in range(data.ndim) if i != axis]
    fits = all(index.shape[i] == data.shape[i] for i in others) and data.shape[axis] > 1
    is_inside = bool(index.min() >= 0) and bool(index.max() < data.shape[axis])
    return data.gather(axis, index) if fits and is_inside else None
