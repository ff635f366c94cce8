"""Trying the reference on inputs of other sizes and values."""

import math
from collections.abc import Callable, Mapping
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
    """Its own values, repeated or cut short, which are the likeliest to be valid."""
    count = math.prod(shape)
    if tensor.numel() == 0:
        return torch.zeros(shape, dtype=tensor.dtype)
    flat = tensor.reshape(-1)[:count]
    return flat.repeat(-(-count // max(len(flat), 1)))[:count].view(shape)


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


class Prober:
    def __init__(self, example: Example, reference: Callable[..., Any]) -> None:
        self.example, self.reference = example, reference
        #: For each tensor that the example's own values would not suit at another size.
        self.makers: dict[str, Maker] = {}
        self._works: dict[tuple[int, ...], bool] = {}
        self._data = {name: tensor.contiguous() for name, tensor in example.tensors.items()}
        elements = sum(tensor.numel() for tensor in example.tensors.values())
        self._most_elements = max(4 * elements, _LEAST_ELEMENT_LIMIT)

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
            with attention.sdpa_kernel(attention.SDPBackend.MATH):
                results = self._results(self.example.call(self.reference, values), values)
        except Exception:
            return None
        ranks = [{key: t.ndim for key, t in r.items()} for r in (results, self.first)]
        return results if ranks[0] == ranks[1] else None

    def at(self, sizes: Sizes) -> Results | None:
        original = self.example.slots()
        lowered = [slot for slot, size in sizes.items() if size < 1 and size != original[slot]]
        if not all(map(may_be_negative, lowered)):
            return None
        shapes = [[sizes[k, i] for i in range(t.ndim)] for k, t in self.example.tensors.items()]
        if sum(map(math.prod, shapes)) > self._most_elements:
            return None
        results = self.run(self.inputs(sizes))
        if results is None or (self._must_be_finite and not is_finite(results)):
            return None
        is_emptied = any(t.numel() == 0 < self.first[key].numel() for key, t in results.items())
        return None if is_emptied else results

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
