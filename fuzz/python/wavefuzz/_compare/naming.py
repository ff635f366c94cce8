"""Names for a draft's sizes, and the list that stands for ragged segments."""

import inspect
import re
from dataclasses import dataclass

from wavefuzz._compare.infer import Inferred
from wavefuzz._compare.integers import RAGGED
from wavefuzz._compare.space import substituted, variables_in


@dataclass
class Segments:
    """A list of lengths, which takes the place of two sizes."""

    name: str
    count: str  #: A formula, as is `total`.
    total: str
    owns_count: bool = False  #: Otherwise its length follows another's.


class Names:
    def __init__(self, inferred: Inferred, functions: tuple[object, ...]) -> None:
        example, space = inferred.prober.example, inferred.space
        self._space = space
        self.sizes: dict[str, str] = {}
        self.segments: dict[str, Segments] = {}  #: By the tensor that describes them.
        self._derived: dict[str, str] = {}
        for name, role in inferred.roles.items():
            if role.kind in RAGGED and role.total is not None:
                self._add_segments(
                    inferred, name, role.kind == "offsets", space.formulas[role.total]
                )
        unpacked = _unpacked_shapes(functions)
        in_order = variables_in(" ".join(space.formulas.values()))
        for variable in [name for name in in_order if name not in self._derived]:
            slots = [slot for slot, formula in space.formulas.items() if formula == variable]
            if arguments := [name for name, axis in slots if axis is None]:
                self.sizes[variable] = arguments[0]
                continue
            wanted: list[str] = []
            for name, axis in slots:
                assert axis is not None
                rank, words = example.tensors[name].ndim, unpacked.get(name, [])
                if len(words) == rank and words[axis].strip("_"):
                    wanted.insert(0, words[axis])
                elif name == next(iter(example.tensors)) and rank < 3:
                    wanted.append("n" if rank == 1 else ("rows", "cols")[axis])
                else:
                    wanted.append(f"{name}_dim{axis}" if rank > 1 else f"{name}_length")
            symbols = inferred.documented.symbols
            wanted[:0] = [symbols[slot] for slot in slots if slot in symbols]
            self.sizes[variable] = example.new_name(wanted[0] if wanted else "factor")

    def _add_segments(self, inferred: Inferred, name: str, has_end: bool, total: str) -> None:
        length = self._space.formulas[name, 0]
        for other in self.segments.values():
            if other.total == total and total in self._derived:
                self.segments[name] = other
                return
        segments = Segments(inferred.prober.example.new_name("lengths"), length, total)
        found = re.fullmatch(r"(v\d+)(?: \+ (\d+))?", length)
        if found and found[1] not in self._derived and found[1] != total:
            extra = has_end - int(found[2] or 0)
            count = f"len(@{segments.name})"
            self._derived[found[1]] = f"({count} + {extra})" if extra else count
            segments.count, segments.owns_count = found[1], True
        else:
            segments.count = f"{length} - 1" if has_end else length
        if total in self._space.sizes and total not in self._derived:
            self._derived[total] = f"sum(@{segments.name})"
        self.segments[name] = segments

    def is_derived(self, formula: str) -> bool:
        return formula in self._derived

    def text(self, formula: str, prefix: str = "p.") -> str:
        texts = {variable: f"@{name}" for variable, name in self.sizes.items()} | self._derived
        text = substituted(self._space.settled(formula), texts).replace("@", prefix)
        text = re.sub(r"^\((len\([\w.]+\)) \+ 1\) - 1$", r"\1", text)
        return text[1:-1] if formula in self._derived and text.startswith("(") else text


def _unpacked_shapes(functions: tuple[object, ...]) -> dict[str, list[str]]:
    """The author's own names for axes, from lines such as `rows, cols = x.shape`."""
    found: dict[str, list[str]] = {}
    for function in functions:
        try:
            source = inspect.getsource(function)  # type: ignore[arg-type]
        except (OSError, TypeError):
            continue
        pattern = r"(?m)^\s*\(?(\w+(?:, *\w+)+)\)? *= *(\w+)\.(?:shape|size\(\)) *$"
        for names, tensor in re.findall(pattern, source):
            found.setdefault(tensor, re.split(r", *", names))
    return found
