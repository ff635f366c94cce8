"""The part of a draft that declares parameters: their ranges, rules and starting cases."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import torch

from wavefuzz._compare.example import TOTAL, Example, is_real, type_name
from wavefuzz._compare.infer import Inferred
from wavefuzz._compare.naming import Names
from wavefuzz._compare.space import Size, grouped, variables_in

_MOST_SEGMENTS = 256
_LONGEST_HEAD = 512
_MOST_UNROLLED = 256
_MOST_NEGATIVE = -256
#: HIP refuses a launch of 2^32 threads, which a block for each of more rows could be.
_MOST_ROWS = 4_000_000


def literal(value: Any) -> str:
    if type(value) is int and value >= 4096 and value.bit_count() == 1:
        return f"2**{value.bit_length() - 1}"
    if value == _MOST_ROWS:
        return f"{value:_}"
    return f'"{value}"' if type(value) is str else repr(value)


class Parameters:
    def __init__(self, inferred: Inferred, names: Names) -> None:
        self._inferred, self._names = inferred, names
        self._space, self._example = inferred.space, inferred.prober.example
        options = inferred.options
        self.presence = {name: self._example.new_name(f"has_{name}") for name in options.optional}
        listed: dict[str, Sequence[float | str]] = {**options.numbers, **options.words}
        self.choices = {name: values for name, values in listed.items() if values[1:]}
        self.has_dtype = len(options.dtypes) > 1
        self._twins = self._find_twins()
        self._untied = self._example.new_name("untied") if self._twins else ""
        self._segments = {s.name: (tensor, s) for tensor, s in reversed(names.segments.items())}

    def _find_twins(self) -> dict[str, str]:
        """Each size that equals another in the example, though the reference lets it differ.

        The kernel may not, and with several such pairs it would refuse nearly every random case.
        """
        space = self._space
        twins: dict[str, str] = {}
        bounded = variables_in(" ".join(" ".join(bound) for bound in space.bounds))
        firsts: dict[tuple[object, ...], str] = {}
        for variable in self._names.sizes:
            size = space.sizes[variable]
            is_free = variable not in bounded and size.high is None and not size.is_power_of_two
            if is_free and variable in space.formulas.values():
                first = firsts.setdefault((size.example, size.step, size.low), variable)
                twins |= {variable: first} if first != variable else {}
        return twins

    def declarations(self, others: list[Example]) -> list[str]:
        options, points = self._inferred.options, [self._space.solve(e.slots()) for e in others]
        lines = []
        for variable, name in self._names.sizes.items():
            size = self._space.sizes[variable]
            largest = max([size.example, *(point[variable] for point in points if point)])
            high = size.high or max(self._usual_high(variable, size), 1 << largest.bit_length())
            if size.is_power_of_two:
                most = min(high, max(2**13, largest))
                powers = [1 << b for b in range(most.bit_length()) if 1 << b >= size.low]
                lines.append(f"{name}=wf.one_of({', '.join(map(str, powers))})")
                continue
            mark = ", independent=True" if size.independent else ""
            low = _MOST_NEGATIVE if size.is_signed else size.low
            lines.append(f"{name}=wf.size({low}, {literal(high)}{mark})")
        for name, (tensor, segments) in self._segments.items():
            lengths = self._lengths(self._example, tensor)
            most = max(_MOST_SEGMENTS, len(lengths))
            is_free = bool(variables_in(segments.count))
            items = (1, most) if is_free else (len(lengths), len(lengths))
            longest = literal(max(4096, 1 << sum(lengths).bit_length()))
            lines.append(f"{name}=wf.size(0, {longest}, items={items})")
        if self.has_dtype:
            types = ", ".join(literal(type_name(dtype)) for dtype in options.dtypes)
            lines.append(f"dtype=wf.one_of({types}, compile_time=True)")
        for name in [*options.flags, *self.presence.values()]:
            lines.append(f"{name}=wf.flag(compile_time=True)")
        lines += [f"{self._untied}=wf.flag()"] * bool(self._twins)
        for name, values in self.choices.items():
            show = literal if name in options.words else repr
            lines.append(f"{name}=wf.one_of({', '.join(map(show, values))})")
        return lines

    def _usual_high(self, variable: str, size: Size) -> int:
        """Kernels often hold a row in one block, and a longer one would take minutes to compile."""
        if self._looks_unrolled(variable, size):
            return _MOST_UNROLLED
        for name, tensor in self._example.tensors.items():
            axes = [self._space.formulas[name, axis] for axis in range(tensor.ndim)]
            is_last = bool(axes) and variable in variables_in(axes[-1])
            if is_last and variables_in(" ".join(axes[:-1])):
                return _LONGEST_HEAD if self._has_heads() else 2**17
        if not size.independent:
            return 2**20
        return 2**33 if len(self._space.sizes) == 1 else _MOST_ROWS

    def _looks_unrolled(self, variable: str, size: Size) -> bool:
        """A few beside many, as a filter's width or the experts of a token are."""
        tensors, formulas = self._example.tensors, self._space.formulas
        outer = [formulas[name, 0] for name, tensor in tensors.items() if tensor.ndim]
        for name, tensor in list(tensors.items())[:1]:
            outer += [formulas[name, tensor.ndim - 1]] if tensor.ndim else []
        is_few = size.example <= 4 and max(self._space.example().values()) >= 64
        return is_few and not size.independent and variable not in outer

    def _has_heads(self) -> bool:
        """Whether it looks like attention, whose kernels hold a whole head's state at once."""
        least = 3 if self._segments else 4
        reals = filter(is_real, self._example.tensors.values())
        return bool(self._inferred.work) and sum(tensor.ndim >= least for tensor in reals) >= 3

    def rules(self) -> list[str]:
        lines, text = [], self._names.text
        for variable, name in self._names.sizes.items():
            if (step := self._space.sizes[variable].step) > 1:
                lines.append(f'r.multiple_of("{name}", {step})')
        for variable, bound in self._space.bounds:
            if name := self._names.sizes.get(variable, ""):
                lines.append(f'r.at_most("{name}", {text(bound, "r.")})')
        if self._twins:
            lines.append(
                f"if not r.{self._untied}:  # Sizes that are equal in the example stay so."
            )
        for (twin, first), rule in itertools.product(self._twins.items(), ("at_least", "at_most")):
            lines.append(f'    r.{rule}("{text(twin, "")}", {text(first, "r.")})')
        sizes = self._space.sizes
        rows = [v for v in self._names.sizes if self._usual_high(v, sizes[v]) == _MOST_ROWS]
        if len(rows) > 1 and math.prod(sizes[v].example for v in rows) <= _MOST_ROWS:
            for place in range(1, len(rows)):
                others = " // ".join(text(variable, "r.") for variable in rows[:place])
                lines.append(f'r.at_most("{text(rows[place], "")}", {_MOST_ROWS:_} // {others})')
        for name, (tensor, segments) in self._segments.items():
            if variables_in(segments.count) and not segments.owns_count:
                lines.append(f'r.length("{name}", {text(segments.count, "r.")})')
            if within := self._inferred.roles[tensor].within:
                lines.append(f'r.at_most("{name}", {text(self._space.formulas[within], "r.")})')
            if self._names.is_derived(segments.total):
                least = self._space.sizes[segments.total].low
                lines.append(f'r.require(sum(r.{name}) >= {least}, "{name}", "too few items")')
            else:
                total = text(segments.total, "r.")
                lines.append(f'r.require(sum(r.{name}) == {total}, "{name}", "must fill the axis")')
        return lines + list(filter(None, map(self._fitting, self._inferred.roles)))

    def _fitting(self, name: str) -> str:
        """The rule that keeps a tensor of indices within its type, if the sizes could pass that."""
        role, tensor = self._inferred.roles[name], self._example.tensors[name]
        axes = [self._space.formulas[name, axis] for axis in range(tensor.ndim)]
        factors = {"permutation": axes, "indices": [role.below]}.get(role.kind, [])
        sizes = [v for v in variables_in(" ".join(factors)) if v in self._names.sizes]
        if not sizes or tensor.itemsize > (4 if sizes[1:] else 2):
            return ""
        count = " * ".join(grouped(self._names.text(factor, "r.")) for factor in factors)
        most = literal(torch.iinfo(tensor.dtype).max + 1)
        return f'r.require({count} <= {most}, "{self._names.sizes[sizes[0]]}", "{name} must fit")'

    def case_of(self, example: Example) -> str | None:
        """The arguments of `op.example`. None if the draft cannot express that call."""
        options = self._inferred.options
        is_own = example is self._example
        point = self._space.example() if is_own else self._space.solve(example.slots())
        if point is None:
            return None
        case: dict[str, Any] = {name: point[v] for v, name in self._names.sizes.items()}
        case |= {name: self._lengths(example, t) for name, (t, _) in self._segments.items()}
        types = {getattr(example.values[k], "dtype", example.values[k]) for k in options.typed}
        if len(types) > 1 or not types <= set(options.dtypes):
            return None
        if self.has_dtype:
            case["dtype"] = type_name(types.pop())
        case |= {name: example.values[name] for name in [*options.flags, *self.choices]}
        case |= dict.fromkeys(self.presence.values(), True)
        if self._twins:
            case[self._untied] = any(point[a] != point[b] for a, b in self._twins.items())
        for name, own in self._example.values.items():
            if name in case or name in options.typed or type(own) is int:
                continue
            given = example.values[name]
            if getattr(own, "dtype", own) != getattr(given, "dtype", given):
                return None
        return ", ".join(f"{name}={literal(value)}" for name, value in case.items())

    def _lengths(self, example: Example, tensor: str) -> list[int]:
        role, data = self._inferred.roles[tensor], example.tensors[tensor].tolist()
        if role.kind == "counts":
            return list(data)
        assert role.total is not None
        ends = data if role.kind == "offsets" else [*data, example.slots()[role.total]]
        return [b - a for a, b in itertools.pairwise(ends)]

    def refusals(self) -> list[str]:
        notes = []
        for variable in self._inferred.narrowed:
            size, name = self._space.sizes[variable], self._names.sizes[variable]
            rule = "a power of two" if size.is_power_of_two else f"a multiple of {size.step}"
            least = f", from {size.low}" * (size.low > size.step)
            notes.append(f"the kernel refuses a call unless {name} is {rule}{least}")
        return notes

    def fixed(self) -> list[str]:
        """What stays as the example has it, but for axes of 1 and arguments that are objects."""
        space, options = self._space, self._inferred.options
        followers = {role.longest for role in self._inferred.roles.values()}
        texts = [
            f"{name}={formula}" if axis is None else f"{name}.shape[{axis}]={formula}"
            for (name, axis), formula in space.formulas.items()
            if not variables_in(formula) and name not in {*followers, *self.choices}
            if axis != TOTAL and (axis is None or formula != "1")
        ]
        for name, value in self._example.values.items():
            if type(value) in (bool, float, str) and name not in [*options.flags, *self.choices]:
                texts.append(f"{name}={value!r}")
        return texts
