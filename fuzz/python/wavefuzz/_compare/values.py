"""Which values each floating-point input may hold."""

import math
import re
from dataclasses import dataclass

import torch

from wavefuzz._compare.cost import Watch, watched
from wavefuzz._compare.example import Values, is_real
from wavefuzz._compare.probe import Prober, Sizes, is_finite

_IS_POSITIVE = re.compile(r"scale|var|std|temp|norm_const|_s$|^s[abwx]$", re.IGNORECASE)
_IS_A_SHARE = re.compile(r"prob|^p\d*$|beta|alpha|decay|gate|score|target|label", re.IGNORECASE)
_IS_A_MASK = re.compile("mask|bias")
_LEAST_POSITIVE = 2**-10
_ENOUGH_TO_TELL = 16
_ENOUGH_FOR_A_GRID = 256
_VERY_LOW = -3e4


@dataclass
class Range:
    low: float = -math.inf
    high: float = math.inf
    is_whole: bool = False
    may_be_masked: bool = False  #: Whether -inf means that an element is left out.
    has_short_rows: bool = False  #: Whether no row may be longer than a unit vector.
    doubt: str = ""

    def draw(self, shape: torch.Size, generator: torch.Generator, spread: float) -> torch.Tensor:
        if math.isfinite(self.high - self.low):
            data = self.low + (self.high - self.low) * torch.rand(shape, generator=generator)
            return data.round() if self.is_whole else data
        if self.has_short_rows:
            return (2 * torch.rand(shape, generator=generator) - 1) / math.sqrt(shape[-1])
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
            if candidate.low == -math.inf:
                negative = -tries[0][name].float().abs()  # PyTorch cannot negate fp8.
                tries.append(values | {name: negative.to(values[name].dtype)})
            if candidate.low == 0:
                tries.append(values | {name: torch.zeros_like(values[name])})
            results = map(prober.run, tries)
            return all(r is not None and (is_finite(r) or not is_strict) for r in results)

        data = tensor.flatten()[: 1 << 16].float()
        candidates = _candidates(name, data[data.isfinite()], is_real(tensor))
        if _has_rows_of_shares(tensor):
            doubt = "the example's rows sum to 1, as probabilities do; these rows will not"
            candidates[:0] = [Range(least, 1, doubt=doubt) for least in (0, _LEAST_POSITIVE)]
        if _has_unit_rows(tensor):
            doubt = "the example's rows have length 1, so none here is longer"
            candidates.insert(0, Range(has_short_rows=True, doubt=doubt))
        ranges[name] = next(filter(suits, candidates), candidates[-1])
    data_drawn = drawn(values, ranges)
    watch = watched(prober, data_drawn)
    for name, each in ranges.items():
        is_open = each.low == -math.inf and not each.has_short_rows
        # Values that are never positive are logarithms of decay, unless something says otherwise.
        is_decay = each.high == 0 and not _IS_A_MASK.search(name)
        is_decay = is_decay and not prober.example.tensors[name].float().isinf().any()
        each.may_be_masked = is_open and not is_decay and _masks(prober, data_drawn, name, watch)
    return ranges


def _has_telling_rows(tensor: torch.Tensor) -> bool:
    return bool(tensor.ndim >= 2 and tensor.shape[-1] >= 4 and tensor.numel() >= _ENOUGH_TO_TELL)


def _has_rows_of_shares(tensor: torch.Tensor) -> bool:
    if not _has_telling_rows(tensor):
        return False
    return bool((tensor.float() > 0).all() and ((tensor.float().sum(-1) - 1).abs() < 0.01).all())


def _has_unit_rows(tensor: torch.Tensor) -> bool:
    """A recurrence over normalized keys may grow without bound over others."""
    if not _has_telling_rows(tensor):
        return False
    return bool(
        ((tensor.float().norm(dim=-1) - 1).abs() < 0.01).all() and (tensor.float() < 0).any()
    )


def _candidates(name: str, data: torch.Tensor, is_wide: bool) -> list[Range]:
    """The widest first. Each holds the example's own values."""
    if data.numel() == 0:
        return [Range()]
    low, high = float(data.min()), float(data.max())
    is_telling = data.numel() >= _ENOUGH_TO_TELL
    if is_telling and data.unique().tolist() == [0, 1]:
        return [Range(0, 1, is_whole=True, doubt="the example holds only 0 and 1")]
    if is_wide and (bits := _quantized_bits(data)):
        doubt = f"the example's values have {bits} significant bits, as if they had been quantized"
        return [Range(-(2**bits), 2**bits, is_whole=True, doubt=doubt)]
    needed = "the reference fails or is not finite outside this range"
    candidates = [Range()]
    if low > 0 and _IS_POSITIVE.search(name):
        doubt = "its name and the example suggest that it is positive"
        candidates = [Range(min(_LEAST_POSITIVE, low), max(16, math.ceil(high)), doubt=doubt)]
    elif 0 <= low < high <= 2 and _IS_A_SHARE.search(name):
        doubt = "its name and the example suggest a share or a probability"
        candidates = [Range(least, math.ceil(high), doubt=doubt) for least in (0, _LEAST_POSITIVE)]
    elif high <= 0 and low < high and is_telling:
        candidates = [Range(high=0, doubt="the example has no positive value")]
    if low >= 0:
        candidates += [Range(least, doubt=needed) for least in (0, _LEAST_POSITIVE)]
    if low >= 0 and high <= 1:
        candidates += [Range(0, 1, doubt=needed), Range(_LEAST_POSITIVE, 1 - 2**-8, doubt=needed)]
    if low >= -1 and high <= 1:
        candidates.append(Range(-1 + 2**-8, 1 - 2**-8, doubt=needed))
    return [*candidates, Range(float(f"{low:.3g}"), float(f"{high:.3g}"), doubt=needed)]


def _quantized_bits(data: torch.Tensor) -> int | None:
    """A test of a kernel that quantizes its input often gives it values that survive that."""
    if len(data) < _ENOUGH_FOR_A_GRID or not data.min() < 0 < data.max() or not data.frac().any():
        return None
    mantissas = data.frexp().mantissa
    return next((bits for bits in (2, 3, 4) if not (mantissas * 2**bits).frac().any()), None)


def _masks(prober: Prober, values: Values, name: str, watch: Watch) -> bool:
    """Whether the reference treats -inf as it does any very low number, and weighs it against
    its neighbours. That holds for a softmax or a maximum, and not for a sum or an activation.
    """
    tensor = values[name]
    if not is_real(tensor) or tensor.ndim == 0 or tensor.numel() < 4:
        return False
    if not watch.weighs or (watch.multiplies and not _IS_A_MASK.search(name)):
        return False

    def with_first(value: float) -> torch.Tensor | None:
        changed = tensor.clone()
        changed.view(-1)[0] = value
        results = prober.run(values | {name: changed}) or {}
        flat = [t.double().flatten() for key, t in results.items() if key != name]
        return torch.cat(flat).clamp(min=_VERY_LOW / 2) if flat else None

    masked, low, high = map(with_first, (-math.inf, _VERY_LOW, 30))
    if masked is None or low is None or high is None or masked.shape != high.shape:
        return False
    is_reduced = masked.numel() < tensor.numel()
    if not masked.equal(low) or int((masked == _VERY_LOW / 2).sum()) > (not is_reduced):
        return False
    return int((masked != high).sum()) > (not is_reduced)
