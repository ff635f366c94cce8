"""The part of a draft that declares tensors."""

import math
import textwrap
from collections.abc import Iterable

import torch

from wavefuzz._compare.calls import Comparison
from wavefuzz._compare.example import Path, is_real, type_name
from wavefuzz._compare.infer import Inferred
from wavefuzz._compare.integers import RAGGED, Role
from wavefuzz._compare.naming import Names
from wavefuzz._compare.parameters import Parameters, literal
from wavefuzz._compare.space import grouped, plus

_CONTRACTS = {
    "approximate": ["approximate=True"],
    "chosen": ["exact=True"],
    "rounded": ["within=(1, 0)"],
}


def comment(text: str) -> list[str]:
    return (
        [f"# {line}" for line in textwrap.wrap(text[:1].upper() + text[1:] + ".", 88)]
        if text
        else []
    )


def tuple_of(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def _wrapped(line: str) -> list[str]:
    start, end = line.index("(") + 1, line.rindex(")")
    return [line] if len(line) <= 92 else [line[:start], f"    {line[start:end]}", line[end:]]


class Tensors:
    def __init__(
        self, inferred: Inferred, names: Names, parameters: Parameters, comparison: Comparison
    ) -> None:
        self._inferred, self._names, self._parameters = inferred, names, parameters
        self._example, self._gradients = inferred.prober.example, bool(comparison.gradients)
        self._precision = comparison.precision
        places = inferred.trial.places
        returned = [key for key, place in places.items() if not isinstance(place, str)]
        #: The name of each of the reference's results that is compared.
        self.outputs: dict[Path | str, str] = {}
        for key, place in places.items():
            self.outputs[key] = place if isinstance(place, str) else self._name_for(key, returned)

    def _name_for(self, key: Path | str, returned: list[Path | str]) -> str:
        if self._inferred.matches[key].kind == "places":
            return self._example.new_name("indices")
        if not isinstance(key, str) and key and isinstance(key[-1], str):
            return self._example.new_name(key[-1])
        return self._example.new_name(
            "out" if key == returned[0] else f"out{returned.index(key) + 1}"
        )

    def lines(self) -> list[str]:
        """The body of the operator's function."""
        entries, optional = [], []
        for name in self._example.tensors:
            text, doubt = self._argument(name)
            if flag := self._parameters.presence.get(name):
                optional += [f"if p.{flag}:", *(f"    {line}" for line in comment(doubt))]
                optional += [f"    {line}" for line in _wrapped(f'tensors["{name}"] = {text}')]
            else:
                entries += [*comment(doubt), *_wrapped(f'"{name}": {text},')]
        for key, name in self.outputs.items():
            if name not in self._example.tensors:
                entries += comment(self._doubt_about(key))
                entries += _wrapped(f'"{name}": {self._output(key)},')
        table = [f"{'tensors =' if optional else 'return'} {{", *(f"    {e}" for e in entries), "}"]
        return [*table, *optional, "return tensors"] if optional else table

    def _dtype(self, dtype: torch.dtype, follows: bool) -> str:
        return "p.dtype" if follows and self._parameters.has_dtype else literal(type_name(dtype))

    def _output(self, key: Path | str) -> str:
        place = self._inferred.trial.places[key]
        shape = tuple_of(map(self._names.text, self._inferred.shapes[key]))
        follows = place in self._inferred.typed_results
        dtype = self._dtype(self._inferred.trial.results[place].dtype, follows)
        return f"wf.output({', '.join([shape, dtype, *self._contract(key)])})"

    def _contract(self, key: Path | str) -> list[str]:
        kind = self._inferred.matches[key].kind
        actual = self._inferred.trial.results[self._inferred.trial.places[key]]
        if self._gradients and is_real(actual):
            kind = "approximate"
        if kind == "approximate" and self._precision:
            return [f"precision={literal(self._precision)}"]
        if kind == "approximate" and self._allows_tf32():
            return ["approximate=True", 'precision="tf32" if p.dtype == "fp32" else None']
        return _CONTRACTS.get(kind, [])

    def _allows_tf32(self) -> bool:
        options = self._inferred.options
        return options.allows_tf32 and torch.float32 in options.dtypes and not self._precision

    def _doubt_about(self, key: Path | str) -> str:
        kind, result = self._inferred.matches[key].kind, self._inferred.prober.first[key]
        if kind == "approximate" and self._allows_tf32():
            return "the example is of 16 bits, so fp32 may be multiplied as tf32, as Triton does"
        if kind == "rounded":
            return "it looks rounded from real numbers, so it may be off by one"
        if kind == "ranks":
            return "it ranks computed values, so near ties may differ; then write an @op.check"
        if kind == "exact" and result.dtype == torch.uint8:
            return "it looks packed, so every bit must match"
        return ""

    def _argument(self, name: str) -> tuple[str, str]:
        """Its declaration, and what is doubtful about that."""
        inferred, tensor = self._inferred, self._example.tensors[name]
        formulas = [inferred.space.formulas[name, axis] for axis in range(tensor.ndim)]
        axes = [self._names.text(formula) for formula in formulas]
        dtype = self._dtype(tensor.dtype, name in inferred.options.typed)
        key = next((key for key, output in self.outputs.items() if output == name), None)
        role = inferred.roles.get(name)
        if role and role.kind != "numbers" and key is None and name not in inferred.trial.changed:
            return self._indexing(name, role, axes, dtype), role.doubt

        options, doubt = self._values(name)
        if key is not None:
            options += self._contract(key)
        elif name in inferred.trial.changed:
            options.append("may_change=True")
            doubt = "; ".join(
                filter(None, [doubt, "the kernel changes it, and that is not compared"])
            )
        if order := self._example.axis_order(name):
            back = ", ".join(map(str, sorted(range(len(order)), key=order.__getitem__)))
            axes = [axes[axis] for axis in order]
            options.append(f"view=lambda t: t.permute({back})")
            doubt = "; ".join(filter(None, [doubt, "it stays transposed, as in the example"]))
        elif self._has_any_layout(name):
            options.append('layout="any"')
        kind = "input" if key is None else "inout"
        return f"wf.{kind}({', '.join([tuple_of(axes), dtype, *options])})", doubt

    def _has_any_layout(self, name: str) -> bool:
        """Beside a matrix, a vector is a weight or a scale, and those are hardly ever strided."""
        tensors = self._example.tensors
        least = min(2, max(tensor.ndim for tensor in tensors.values()))
        is_written = name in self._inferred.trial.changed
        is_copied = name in self._inferred.options.dense and is_written
        return tensors[name].ndim >= max(least, 1) and not is_copied

    def _values(self, name: str) -> tuple[list[str], str]:
        inferred = self._inferred
        if role := inferred.roles.get(name):
            limits = torch.iinfo(self._example.tensors[name].dtype)
            is_any = (role.low, role.high) == (limits.min, limits.max)
            return ([], "") if is_any else ([f"integers=({role.low}, {role.high})"], role.doubt)
        each = inferred.ranges.get(name)
        if each is None:
            return [], ""
        if each.is_whole:
            return [f"integers=({each.low}, {each.high})"], each.doubt
        if each.has_short_rows:
            last = self._names.text(
                inferred.space.formulas[name, self._example.tensors[name].ndim - 1]
            )
            bound = f"{f'({last})' if ' ' in last else last} ** -0.5"
            return [f"range=(-({bound}), {bound})"], each.doubt
        kinds = {inferred.matches[key].kind for key in self.outputs}
        is_bounded = math.isfinite(each.low) or math.isfinite(each.high)
        if kinds <= {"moved"} and not is_bounded and not self._gradients:
            return [], ""
        if each.may_be_masked and not self._gradients:
            high = "0" if each.high == 0 else _number(_largest(self._example.tensors[name].dtype))
            doubt = "the reference takes -inf for a mask"
            return [f"range=(-math.inf, {high})"], "; ".join(filter(None, [each.doubt, doubt]))
        options = [f"range=({_number(each.low)}, {_number(each.high)})"] if is_bounded else []
        return options + ["finite=True"] * (not math.isfinite(each.high - each.low)), each.doubt

    def _indexing(self, name: str, role: Role, axes: list[str], dtype: str) -> str:
        shape = tuple_of(axes)
        if role.kind in RAGGED:
            lengths = f"p.{self._names.segments[name].name}"
            if role.kind == "counts":
                return f"wf.input({shape}, {dtype}, formula=lambda i: {lengths}[i])"
            return f"wf.offsets({lengths}{'[:-1]' * (role.kind == 'starts')}, {dtype})"
        if role.kind == "counting":
            return f"wf.input({shape}, {dtype}, formula=lambda i: {plus('i', role.low)})"
        if role.kind == "fixed":
            table = self._example.tensors[name].tolist()
            return f"wf.input({shape}, {dtype}, formula=lambda i: {table}[i])"
        if role.kind == "permutation":
            count = " * ".join(map(grouped, axes)) if axes[1:] else axes[0]
            return f"wf.permutation({count}, {dtype})"
        below = self._names.text(role.below)
        if role.kind == "lengths":
            most = below.removesuffix(" + 1") if below.endswith(" + 1") else f"{below} - 1"
            most = str(int(below) - 1) if below.isdigit() else most
            return f"wf.input({shape}, {dtype}, integers=({role.low}, {most}))"
        options = [f"below={below}", f"dtype={dtype}", *["unique=True"] * role.unique]
        sentinel = below if role.is_padded_with_bound else role.sentinel
        options += [f"sentinel={sentinel}"] * (sentinel is not None)
        return f"wf.indices({shape}, {', '.join(options)})"


def _largest(dtype: torch.dtype) -> float:
    return min(float(torch.finfo(dtype).max), 2.0**15)


def _number(value: float) -> str:
    if math.isinf(value):
        return "math.inf" if value > 0 else "-math.inf"
    mantissa, exponent = math.frexp(value)
    if mantissa == 0.5 and abs(exponent) > 6:
        return f"2**{exponent - 1}"
    return repr(int(value) if value == int(value) else value)
