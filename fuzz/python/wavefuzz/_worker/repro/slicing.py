"""The part of a huge call that a script gives the reference: the one with the wrong element."""

import math
from collections.abc import Callable, Mapping

from wavefuzz._parameters import Parameter
from wavefuzz._tensors import Tensor
from wavefuzz._worker.engine import Json

_MOST_WHOLE = 1 << 20

Declare = Callable[[Json], Mapping[str, Tensor]]


def _shape(tensor: Tensor) -> list[int]:
    return [period * repeats + tail for period, repeats, tail in tensor.spec["shape"]]


class Slice:
    def __init__(
        self,
        params: Json,
        declare: Declare,
        parameters: Mapping[str, Parameter],
        output: str,
        coordinate: list[int],
    ) -> None:
        self.params, self.coordinate = dict(params), list(coordinate)
        self.extras: dict[str, str] = {}  #: What else the reference may take, as source.
        self._declared = declare(params)
        self._cuts: dict[str, dict[int, tuple[int, int]]] = {name: {} for name in self._declared}
        is_huge = sum(math.prod(_shape(t)) for t in self._declared.values()) > _MOST_WHOLE
        for name, parameter in parameters.items():
            start = 0
            if (
                is_huge
                and (parameter.independent or parameter.sliced)
                and type(params[name]) is int
            ):
                start = self._cut(name, declare, output)
            if parameter.sliced:
                self.extras |= {"start": str(start), "total": str(params[name])}
            if parameter.reduced:
                self.extras["counts"] = f"torch.ones({params[name]}, dtype=torch.float64)"

    def shape(self, name: str) -> tuple[int, ...]:
        whole, cuts = _shape(self._declared[name]), self._cuts[name]
        return tuple(cuts[a][1] - cuts[a][0] if a in cuts else n for a, n in enumerate(whole))

    def index(self, name: str) -> str:
        cuts, parts = self._cuts[name], []
        for axis, length in enumerate(_shape(self._declared[name])[: max(cuts, default=-1) + 1]):
            start, stop = cuts.get(axis, (0, length))
            is_end = start > 0 and stop == length
            parts.append(
                f"{start - length}:" if is_end else f"{start or ''}:{stop if stop < length else ''}"
            )
        return f"[{', '.join(parts)}]" if parts else ""

    def _cut(self, size: str, declare: Declare, output: str) -> int:
        """Keeps one item of the size, unless something ties it to the others. Returns which."""
        try:
            one, two = (declare(self.params | {size: n}) for n in (1, 2))
        except (ValueError, ArithmeticError):
            return 0
        steps: dict[tuple[str, int], tuple[int, int]] = {}
        for name, tensor in one.items():
            is_pointed_into = tensor.spec.get("below") != two[name].spec.get("below")
            shapes = _shape(tensor), _shape(two[name])
            is_placed = (
                tensor.view
                or tensor.formula
                or tensor.spec.get("table", "picks") not in ("picks", "unique")
            )
            if is_pointed_into or (is_placed and shapes[0] != shapes[1]):
                return 0
            for axis, (a, b) in enumerate(zip(*shapes, strict=True)):
                if a != b:
                    steps[name, axis] = b - a, a
        axes = [axis for name, axis in steps if name == output]
        if len(axes) != 1:
            return 0
        item = self.coordinate[axes[0]] // steps[output, axes[0]][0]
        self.coordinate[axes[0]] -= item * steps[output, axes[0]][0]
        self.params[size] = 1
        for (name, axis), (step, length) in steps.items():
            self._cuts[name][axis] = item * step, item * step + length
        return item
