"""Which values each floating-point input may hold."""

import math
import re
from dataclasses import dataclass

import torch

from wavefuzz._compare.example import Values, is_real
from wavefuzz._compare.probe import Prober, Results, Sizes, are_same, is_finite

_IS_POSITIVE = re.compile(r"scale|var|std|temp|norm_const|_s$|^s[abwx]$", re.IGNORECASE)
_IS_A_SHARE = re.compile(r"prob|^p$|beta|alpha|decay|gate|score|target|label", re.IGNORECASE)
_LEAST_POSITIVE = 2**-10
_ENOUGH_TO_TELL = 16


@dataclass
class Range:
    low: float = -math.inf
    high: float = math.inf
    is_whole: bool = False
    may_be_masked: bool = False  #: Whether -inf means that an element is left out.
    doubt: str = ""

    def draw(self, shape: torch.Size, generator: torch.Generator, spread: float) -> torch.Tensor:
        if math.isfinite(self.high - self.low):
            data = self.low + (self.high - self.low) * torch.rand(shape, generator=generator)
            return data.round() if self.is_whole else data
        data = spread * torch.randn(shape, generator=generator)
        if math.isfinite(self.low):
            return self.low + data.abs()
        return self.high - data.abs() if math.isfinite(self.high) else data


def drawn(values: Values, ranges: dict[str, Range], seed: int = 1, spread: float = 1) -> Values:
    generator = torch.Generator().manual_seed(seed)
    return values | {
        name: each.draw(values[name].shape, generator, spread).to(values[name].dtype)
        for name, each in ranges.items()
    }


def find_ranges(prober: Prober, sizes: Sizes) -> dict[str, Range]:
    values = prober.inputs(sizes)
    base = prober.run(values)
    is_strict = base is not None and is_finite(base)
    ranges = {}
    for name, tensor in prober.example.tensors.items():
        if not tensor.is_floating_point():
            continue

        def suits(candidate: Range, name: str = name) -> bool:
            tries = [drawn(values, {name: candidate}, seed, seed) for seed in (1, 2)]
            tries += [values | {name: -tries[0][name].float().abs().to(values[name].dtype)}] * (
                candidate.low == -math.inf
            )
            results = map(prober.run, tries)
            return all(r is not None and (is_finite(r) or not is_strict) for r in results)

        data = tensor.flatten()[: 1 << 16].float()
        candidates = _candidates(name, data[data.isfinite()])
        ranges[name] = next(filter(suits, candidates), candidates[-1])
    for name, each in ranges.items():
        each.may_be_masked = each.low == -math.inf and _masks(prober, drawn(values, ranges), name)
    return ranges


def _candidates(name: str, data: torch.Tensor) -> list[Range]:
    """The widest first. Each holds the example's own values."""
    if data.numel() == 0:
        return [Range()]
    low, high = float(data.min()), float(data.max())
    is_telling = data.numel() >= _ENOUGH_TO_TELL
    if is_telling and data.unique().tolist() == [0, 1]:
        return [Range(0, 1, is_whole=True, doubt="the example holds only 0 and 1")]
    needed = "the reference fails or is not finite outside this range"
    candidates = [Range()]
    if low > 0 and _IS_POSITIVE.search(name):
        doubt = "its name and the example suggest that it is positive"
        candidates = [Range(min(_LEAST_POSITIVE, low), max(16, math.ceil(high)), doubt=doubt)]
    elif low >= 0 and high <= 1 and low < high and _IS_A_SHARE.search(name):
        doubt = "its name and the example suggest a share or a probability"
        candidates = [Range(_LEAST_POSITIVE, 1, doubt=doubt)]
    elif high <= 0 and low < high and is_telling:
        candidates = [Range(high=0, doubt="the example has no positive value")]
    if low >= 0:
        candidates.append(Range(_LEAST_POSITIVE, doubt=needed))
    if low >= 0 and high <= 1:
        candidates.append(Range(_LEAST_POSITIVE, 1 - 2**-8, doubt=needed))
    if low >= -1 and high <= 1:
        candidates.append(Range(-1 + 2**-8, 1 - 2**-8, doubt=needed))
    return [*candidates, Range(float(f"{low:.3g}"), float(f"{high:.3g}"), doubt=needed)]


def _masks(prober: Prober, values: Values, name: str) -> bool:
    """Whether the reference treats -inf as it does any very low number, and weighs it against
    its neighbours. That holds for a softmax or a maximum, and not for a sum or an activation.
    """
    tensor = values[name]
    if not is_real(tensor) or tensor.ndim == 0 or tensor.numel() < 4:
        return False

    def with_first(value: float) -> Results | None:
        changed = tensor.clone()
        changed.view(-1)[0] = value
        results = prober.run(values | {name: changed})
        return results and {key: t for key, t in results.items() if key != name}

    masked, high = with_first(-math.inf), with_first(30)
    if not masked or not high or not is_finite(masked) or not are_same(masked, with_first(-3e4)):
        return False
    moved = sum(int((masked[key].float() != high[key].float()).sum()) for key in masked)
    is_reduced = all(result.numel() < tensor.numel() for result in masked.values())
    return moved > (0 if is_reduced else 1)
