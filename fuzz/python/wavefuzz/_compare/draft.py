"""The source of the operator and the target that `wf.compare` stands for."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path as File

import torch

from wavefuzz._compare.calls import CannotCompare, Comparison
from wavefuzz._compare.example import Example, Path
from wavefuzz._compare.infer import Inferred, infer
from wavefuzz._compare.naming import Names
from wavefuzz._compare.parameters import Parameters, literal
from wavefuzz._compare.spelling import Speller
from wavefuzz._compare.tensors import Tensors, comment
from wavefuzz._compare.trial import Device

_MOST_DRAFTS = 8
_WIDTH = 100


@dataclass
class Draft:
    name: str
    text: str
    notes: list[str]  #: What a run should tell the user.


def drafts_of(comparison: Comparison, file: File, device: Device) -> list[Draft]:
    """Examples that the first draft cannot express, as with other arguments, get another."""
    functions = comparison.reference, comparison.kernel
    drafts: list[Draft] = []
    calls = list(comparison.examples)
    while calls and len(drafts) < _MOST_DRAFTS:
        name = f"{comparison.name}_{len(drafts) + 1}" if drafts else comparison.name
        name += "_" * (name in ("expected", "limits", "work", "valid", "kernel", "reference"))
        speller = Speller({name, f"{name}_op", "expected", "limits", "work", "valid"}, file.parent)
        speller.define_functions(comparison)
        example, *rest = (Example(call, functions, speller.names()) for call in calls)
        others = [other for other in rest if other.form() == example.form()]
        try:
            inferred = infer(comparison, example, others, device)
        except CannotCompare as error:
            if len(comparison.examples) == 1:
                raise
            place = [id(call) for call in comparison.examples].index(id(calls[0])) + 1
            raise CannotCompare(f"with example {place}, {error}") from None
        writer = _Writer(comparison, name, inferred, speller)
        cases = {id(other): writer.parameters.case_of(other) for other in others}
        drafts.append(writer.draft(file, [other for other in others if cases[id(other)]]))
        calls = [call for call, e in zip(calls[1:], rest, strict=True) if not cases.get(id(e))]
    if calls:
        drafts[-1].notes.append(f"{len(calls)} examples of yet other forms are left out")
    return drafts


def _call(opening: str, items: list[str], closing: str, indent: int = 0) -> str:
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) + indent <= _WIDTH:
        return line
    return opening + "\n" + "".join(f"    {item},\n" for item in items) + closing


def _function(decorator: str, name: str, takes: list[str], body: list[str]) -> str:
    head = _call(f"def {name}(", takes, "):")
    return f"{decorator}\n{head}\n" + textwrap.indent("\n".join(body), "    ")


def _indexed(text: str, path: Path) -> str:
    return text + "".join(f"[{key!r}]" for key in path)


class _Writer:
    def __init__(
        self, comparison: Comparison, name: str, inferred: Inferred, speller: Speller
    ) -> None:
        self._comparison, self._name, self._op = comparison, name, f"{name}_op"
        self._inferred, self._speller = inferred, speller
        self._example = inferred.prober.example
        self._names = Names(inferred, (comparison.reference, comparison.kernel))
        self.parameters = Parameters(inferred, self._names)
        self._tensors = Tensors(inferred, self._names, self.parameters, comparison)
        outputs = self._tensors.outputs
        self._checked = [key for key in outputs if inferred.matches[key].kind == "places"]

    def draft(self, file: File, others: list[Example]) -> Draft:
        op, inferred = self._op, self._inferred
        declarations = self.parameters.declarations(others)
        if gradients := self._comparison.gradients:
            named = "True" if gradients is True else f"[{', '.join(map(literal, gradients))}]"
            declarations.append(f"gradients={named}")
        parts = [
            _function(_call("@wf.operator(", declarations, ")"), op, ["p"], self._tensors.lines())
        ]
        cases = [self.parameters.case_of(example) for example in [self._example, *others]]
        parts.append("\n".join(f"{op}.example({case})" for case in dict.fromkeys(cases)))
        if rules := self.parameters.rules():
            parts.append(_function(f"@{op}.rules", "limits", ["r"], rules))
        if inferred.work:
            work = [f"return {self._names.text(inferred.work)}"]
            parts.append(_function(f"@{op}.work", "work", ["p"], work))
        parts += filter(None, [self._reference(), self._check(), self._target()])

        notes = list(inferred.notes)
        if fixed := self.parameters.fixed():
            notes.insert(0, f"these stay as in the example: {', '.join(fixed)}")
        notes += self.parameters.refusals()
        outputs = self._tensors.outputs
        returned = [key for key in inferred.prober.first if not isinstance(key, str)]
        dropped = [k for k in returned if k not in outputs and inferred.matches[k].kind != "ranks"]
        if dropped and not any(isinstance(key, str) for key in outputs):
            results = ", ".join(_indexed("result", key) for key in dropped)
            notes.append(f"the kernel has nothing to compare with the reference's {results}")
        body = "\n\n\n".join(parts)
        modules = [f"import {m}" for m in ("math", "torch") if re.search(rf"\b{m}\.", body)]
        header = comment(
            f"inferred from the example in {ascii(file.name)[1:-1]}; keep it beside that file"
        )
        header += [line for note in notes for line in comment(note)]
        preamble = self._speller.preamble("import wavefuzz as wf", *modules)
        # Python reads an encoding from a comment in the first two lines, so those are fixed.
        title = '"""An operator and a target for `wavefuzz run`."""\n\n'
        return Draft(self._name, title + "\n".join(header) + f"\n\n{preamble}\n\n{body}\n", notes)

    def _argument(self, name: str, for_reference: bool) -> str:
        inferred, value = self._inferred, self._example.values[name]
        if isinstance(value, torch.Tensor):
            role = inferred.roles.get(name)
            if role and role.kind == "permutation" and value.ndim > 1:
                axes = [inferred.space.formulas[name, axis] for axis in range(value.ndim)]
                return f"{name}.view({', '.join(self._names.text(a, '') for a in axes)})"
            if not for_reference:
                return name + ".cpu()" * (name in self._example.on_host)
            is_compared = self._tensors.outputs.get(name) == name
            if name in inferred.prober.changed and not is_compared:
                text = f"{name}.clone()"
            else:
                text = name + ".contiguous()" * (name in inferred.options.dense and not is_compared)
            is_optional = text != name and name in self.parameters.presence
            return f"None if {name} is None else {text}" if is_optional else text
        for tensor, role in inferred.roles.items():
            if role.longest == name:
                return f"max({self._names.segments[tensor].name})"
        if type(value) is int and name not in self.parameters.choices:
            return self._names.text(inferred.space.formulas[name, None], "")
        if name in inferred.options.typed:
            typed = [k for k in inferred.options.typed if k in self._example.tensors]
            return f"{min(typed, key=self.parameters.presence.__contains__)}.dtype"
        is_parameter = name in inferred.options.flags or name in self.parameters.choices
        return name if is_parameter else self._speller.constant(value)

    def _invocation(self, function: str, prefix: str = "return ") -> str:
        arguments = self._example.arguments(
            lambda name: self._argument(name, function == "reference"), self._speller.constant
        )
        return _call(f"{function}(", arguments, ")", 4 + len(prefix))

    def _takes(self, body: list[str], also: list[str]) -> list[str]:
        segments = [segments.name for segments in self._names.segments.values()]
        known = [*self._example.values, *also, *self._names.sizes.values(), *segments]
        words = set(re.findall(r"(?<![.\w])\w+\b(?!=[^=])", "\n".join(body)))
        used = [name for name in dict.fromkeys(known) if name in words]
        used = [name for name in used if name in self._available(also)]
        optional = self.parameters.presence
        return [n for n in used if n not in optional] + [f"{n}=None" for n in used if n in optional]

    def _available(self, also: list[str]) -> set[str]:
        segments = [segments.name for segments in self._names.segments.values()]
        parameters = [
            *self._names.sizes.values(),
            *self._inferred.options.flags,
            *self.parameters.choices,
        ]
        return {*self._example.tensors, *also, *parameters, *segments}

    def _returning(self, function: str, paths: list[Path], all_paths: list[Path]) -> list[str]:
        call = self._invocation(function)
        if not paths:
            return [call]
        if len(paths) == 1:
            return [f"return {_indexed(call, paths[0])}"]
        if paths == [(i,) for i in range(len(paths))]:
            return [f"return {call}" + f"[:{len(paths)}]" * (len(all_paths) > len(paths))]
        return [f"result = {call}", "return " + ", ".join(_indexed("result", p) for p in paths)]

    def _reference(self) -> str:
        outputs = {k: name for k, name in self._tensors.outputs.items() if k not in self._checked}
        if not outputs:
            return ""
        all_paths = [key for key in self._inferred.prober.first if not isinstance(key, str)]
        written = {
            k: name for k, name in outputs.items() if name in self._example.tensors and k != name
        }
        returned = {k: name for k, name in outputs.items() if name not in self._example.tensors}
        paths = [key for key in returned if not isinstance(key, str)]
        is_in_order = not self._checked and len(paths) == len(returned)
        if not written and is_in_order:
            body = self._returning("reference", paths, all_paths)
        else:
            changed = [key for key in outputs if isinstance(key, str) and outputs[key] != key]
            call = self._invocation("reference")
            body = [f"{name} = {name}.clone()" for name in changed]
            for name in changed:
                call = re.sub(rf"\b{name}\.clone\(\)", name, call)

            def source(key: Path | str) -> str:
                return key if isinstance(key, str) else _indexed("result", key)

            body.append(f"result = {call}")
            body += [f"{name}.copy_({source(key)})" for key, name in written.items()]
            if returned:
                pairs = [f'"{name}": {source(key)}' for key, name in returned.items()]
                body.append(_call("return {", pairs, "}", 4))
        return _function(
            f"@{self._op}.reference(declines=True)", "expected", self._takes(body, []), body
        )

    def _check(self) -> str:
        if not self._checked:
            return ""
        body = [
            "# Where elements tie, any of them is right.",
            f"result = {self._invocation('reference')}",
        ]
        for key in self._checked:
            assert not isinstance(key, str)
            match, name = self._inferred.matches[key], self._tensors.outputs[key]
            data, axis = match.source, match.axis
            widen = ".long()" + f".unsqueeze({axis})" * (not match.keeps_axis)
            body += [
                f"assert (({name} >= 0) & ({name} < {data}.shape[{axis}])).all(), "
                '"an index is out of range"',
                f"picked = {data}.gather({axis}, {name}{widen})",
                f"wanted = {data}.gather({axis}, {_indexed('result', key)}{widen})",
                'assert (picked == wanted).all(), "an index picks the wrong element"',
            ]
            if match.unique:
                body.append(
                    f'assert {name}.sort({axis}).values.diff(dim={axis}).all(), "an index repeats"'
                )
        names = [self._tensors.outputs[key] for key in self._checked]
        return _function(f"@{self._op}.check", "valid", self._takes(body, names), body)

    def _target(self) -> str:
        trial = self._inferred.trial
        paths = [place for place in trial.places.values() if not isinstance(place, str)]
        all_paths = [key for key in trial.results if not isinstance(key, str)]
        body = self._returning("kernel", paths, all_paths)
        options = "declines=True" + ", on_host=True" * self._comparison.on_host
        return _function(f"@{self._op}.target({options})", self._name, self._takes(body, []), body)
