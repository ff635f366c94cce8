"""Trying the reference on inputs of other sizes and values."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch.nn import attention

from wavefuzz._compare.calls import CannotCompare
from wavefuzz._compare.example import Example, Path, Slot, Values, is_real, same_bits, tensors_in
from wavefuzz._worker.errors import explain

Sizes = Mapping[Slot, int]
#: What a function returned, by path, and each argument that it changed, by name.
Results = dict[Path | str, torch.Tensor]
Maker = Callable[[list[int], Sizes], torch.Tensor]

_LEAST_ELEMENT_LIMIT = 1 << 22


def resized(tensor: torch.Tensor, shape: list[int]) -> torch.Tensor:
    """Its own values, repeated or cut short along each axis, so a diagonal stays one."""
    if tensor.numel() == 0:
        return torch.zeros(shape, dtype=tensor.dtype)
    corner = tuple(slice(length) for length in shape)
    copies = [-(-length // own) for length, own in zip(shape, tensor.shape, strict=True)]
    return tensor[corner].repeat(copies)[corner].contiguous() if shape else tensor


def copied(values: Values) -> Values:
    return {k: v.clone() if isinstance(v, torch.Tensor) else v for k, v in values.items()}


def changed_in(before: Values, after: Values) -> list[str]:
    tensors = [name for name, value in before.items() if isinstance(value, torch.Tensor)]
    return [name for name in tensors if not same_bits(before[name], after[name].cpu())]


def is_finite(results: Results) -> bool:
    return all(bool(t.isfinite().all()) for t in results.values() if is_real(t))


def are_same(a: Results | None, b: Results | None) -> bool:
    if a is None or b is None or a.keys() != b.keys():
        return False
    return all(same_bits(a[key], b[key]) for key in a)


def are_close(a: torch.Tensor, b: torch.Tensor) -> bool:
    """A library may add in another order at another size."""
    if a.shape != b.shape:
        return False
    slack = 8 * max(torch.finfo(a.dtype).eps, 1e-6) if is_real(a) else 0
    a, b = a.double(), b.double()
    scale = float(b.nan_to_num(0, 0, 0).abs().mean()) if b.numel() else 0
    return bool(torch.allclose(a, b, slack, slack * scale, equal_nan=True))


def may_be_negative(slot: tuple[str, int | None]) -> bool:
    """Python takes a negative index or count without complaint, so the name must suggest it."""
    name, axis = slot
    return axis is None and any(word in name for word in ("offset", "shift", "diagonal", "delta"))


@contextlib.contextmanager
def _poisoning() -> Iterator[None]:
    """PyTorch then fills new memory with NaN, so a result that was never written shows."""
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    # The public function also imports the compiler, which takes seconds.
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=only_warned)


class Prober:
    def __init__(self, example: Example, reference: Callable[..., Any]) -> None:
        self.example, self.reference = example, reference
        #: For each tensor that the example's own values would not suit at another size.
        self.makers: dict[str, Maker] = {}
        #: What sizes must satisfy, though the reference would not object.
        self.conditions: list[Callable[[Sizes], bool]] = []
        self._works: dict[tuple[int, ...], bool] = {}
        self._data = {name: tensor.contiguous() for name, tensor in example.tensors.items()}
        elements = sum(tensor.numel() for tensor in example.tensors.values())
        self.most_elements = max(4 * elements, _LEAST_ELEMENT_LIMIT)

        values = copied(example.values)
        try:
            returned = example.call(reference, values)
        except Exception as error:
            raise CannotCompare(
                "the reference fails on the example, with its tensors on the CPU:\n"
                + explain(error)
            ) from None
        self.returned_type = type(returned)
        # A write may leave the example's values as they were, so versions are asked too.
        written = {name for name in example.tensors if values[name]._version > 0}
        self.changed = sorted(written.union(changed_in(example.values, values)))
        self.first = self._results(returned, values)
        if not self.first:
            raise CannotCompare("the reference returns no tensor, and changes none in place")
        self._must_be_finite = is_finite(self.first)

    def inputs(self, sizes: Sizes) -> Values:
        values = dict(self.example.values)
        for name, value in values.items():
            if isinstance(value, torch.Tensor):
                shape = [sizes[name, axis] for axis in range(value.ndim)]
                make = self.makers.get(name)
                made = make(shape, sizes) if make else resized(self._data[name], shape)
                values[name] = made.to(value.dtype)
            elif (name, None) in sizes:
                values[name] = sizes[name, None]
        return values

    def run(self, values: Values) -> Results | None:
        """None if the reference refuses them, or gives results of another form."""
        values = copied(values)
        try:
            # The fused form reads past the end of values that are shorter than the keys.
            with attention.sdpa_kernel(attention.SDPBackend.MATH), _poisoning():
                results = self._results(self.example.call(self.reference, values), values)
        except Exception:
            return None
        ranks = [{key: t.ndim for key, t in r.items()} for r in (results, self.first)]
        return results if ranks[0] == ranks[1] else None

    def at(self, sizes: Sizes) -> Results | None:
        original = self.example.slots()
        lowered = [slot for slot, size in sizes.items() if size < 1 and size != original[slot]]
        if not all(map(may_be_negative, lowered)) or not all(c(sizes) for c in self.conditions):
            return None
        if self.elements(sizes) > self.most_elements:
            return None
        results = self.run(self.inputs(sizes))
        if results is None or (self._must_be_finite and not is_finite(results)):
            return None
        is_emptied = any(t.numel() == 0 < self.first[key].numel() for key, t in results.items())
        return None if is_emptied else results

    def elements(self, sizes: Sizes) -> int:
        tensors = self.example.tensors.items()
        return sum(math.prod(sizes[name, i] for i in range(t.ndim)) for name, t in tensors)

    def works(self, sizes: Sizes) -> bool:
        key = tuple(sizes[slot] for slot in self.example.slots())
        if key not in self._works:
            self._works[key] = self.at(sizes) is not None
        return self._works[key]

    def set_maker(self, name: str, maker: Maker | None) -> None:
        self.makers.pop(name, None)
        if maker is not None:
            self.makers[name] = maker
        self._works.clear()

    def _results(self, returned: Any, values: Values) -> Results:
        results: Results = {path: tensor.detach() for path, tensor in tensors_in(returned)}
        return results | {name: values[name] for name in self.changed}
