"""The scripts that might show a failure, in the order in which to try them."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wavefuzz._operators import Target
from wavefuzz._worker.engine import Json
from wavefuzz._worker.errors import Stop
from wavefuzz._worker.repro.body import Body, Call, Form
from wavefuzz._worker.repro.data import TooMuchData
from wavefuzz._worker.repro.merging import Merged
from wavefuzz._worker.repro.quoting import Quotation
from wavefuzz._worker.repro.slicing import Declare
from wavefuzz._worker.repro.snippets import FILLS, KEEPS_COMPILING, SNIPPETS

#: A script within these can be pasted, with room for its first lines.
_MOST_LINES, _MOST_BYTES = 56, 3700
#: An overrun of a smaller case stays within memory that a GPU has mapped.
_LEAST_FAULTING_BYTES = 32 << 20
_POISONS = 0x7F, 0xCB
_OWN_NAMES = ("check", "test_bug", "test_control", *SNIPPETS)
_STRING = re.compile(r"""(?<![\w"'])'([^'"\\\n]*)'""")


@dataclass
class Ladder:
    target: Target
    variant: str
    declare: Declare
    emulated: bool
    #: The snippet that holds Triton's autotuners to one configuration, and their class.
    pin: tuple[str, type] | None

    def scripts(self, question: Json) -> list[Json]:
        """Each has a `text`, and `alone` if it can be trusted without its control."""
        self._failure: Json = question["failure"]
        self._device = "cpu" if self.emulated and self.target.on_host else "cuda"
        self._calls = [Call(call, self.declare, self._device) for call in question["calls"]]
        self._controls = [Call(call, self.declare, self._device) for call in question["control"]]
        scripts: dict[str, Json] = {}
        for form in self._without_pins_first():
            try:
                alone, is_trusted = self._script(form, [])
            except TooMuchData:
                continue
            except Stop:
                if form.check != "reference":
                    raise
                continue  # The reference cannot be quoted.
            text = self._with_control(form, alone)
            scripts.setdefault(
                alone, {"text": text, "alone": alone if is_trusted and text != alone else ""}
            )
        if not scripts:
            raise Stop("the case has too much data to embed; minimize it first")
        return sorted(scripts.values(), key=lambda script: _bulk(script["text"]))

    def _without_pins_first(self) -> list[Form]:
        """Where every configuration of a tuner fails, none need be forced on it."""
        forms = list(self._forms())
        if not self.pin or self._failure["needs_config"]:
            return forms
        return [*(replace(form, pins=False) for form in forms if not form.is_general), *forms]

    def _forms(self) -> Iterator[Form]:
        kind, guards = self._failure["kind"], _POISONS[0]
        if kind in ("out-of-bounds", "fault"):
            yield from self._forms_for_a_stray_access()
        checks = self._failure["has_element"] or self._failure["tensor"] or kind == "mismatch"
        if not checks and kind not in ("out-of-bounds", "fault"):
            yield from (Form(data, "nothing") for data in ("empty", "short", "exact"))
            yield Form("encoded", "nothing", guards, is_general=True)
            return
        for poison, fills in (None, False), (None, True), (guards, False):
            if kind != "imprecise":
                yield Form("short", "reference", poison, fills=fills)
            yield Form("exact", "element", poison, fills=fills)
            if kind != "imprecise" and poison is None and not fills:
                yield Form("drawn", "reference")
        if kind != "imprecise":
            yield Form("short", "reference", is_general=True)
        yield Form("exact", "element", is_general=True)
        yield from (Form("encoded", "element", poison, is_general=True) for poison in _POISONS)
        yield Form("short", "nothing", is_general=True)

    def _forms_for_a_stray_access(self) -> Iterator[Form]:
        call = self._calls[-1]
        plain = [Form("empty", "nothing"), Form("short", "nothing")]
        # A tuner runs each configuration on a GPU, and its first on the emulator.
        if not self.emulated or not call.params.get("config"):
            plain.insert(0, Form("empty", "nothing", pins=False))
        if not self.emulated:
            yield from plain
        if max(spec["bytes"] for spec in call.specs.values()) < _LEAST_FAULTING_BYTES:
            is_read = " read " in self._failure["message"]
            for poison in _POISONS:
                yield Form("short", "reference" if is_read else "nothing", poison)
            yield Form("exact", "element", _POISONS[0])
        yield from plain  # The emulator faults where a GPU would not, so these come late there.

    def _with_control(self, form: Form, alone: str) -> str:
        # A control would leave its state behind, where the bug may lie.
        if not self._controls or (len(self._calls) > 1 and self.target.reset is None):
            return alone
        try:
            text, _ = self._script(form, self._controls)
        except TooMuchData:
            return alone
        return (
            text
            if "unpack(" not in text or len(text) < max(_MOST_BYTES, len(alone) + 800)
            else alone
        )

    def _script(self, form: Form, controls: list[Call]) -> tuple[str, bool]:
        quotation = Quotation(emulated=self._device == "cpu", keeps_effects=form.is_general)
        quotation.reserve(_OWN_NAMES)
        self._body(self._calls, form, quotation)  # Only now are the names that it quotes known.
        bug, is_trusted = self._body(self._calls, form, quotation)
        tests = {"test_bug": bug}
        functions = ""
        if controls:
            control, _ = self._body(controls, form, quotation, is_control=True)
            tests = {"test_control": control, **tests}
            a, b = self._calls[-1].params, controls[-1].params
            changes = {name: (a[name], b[name]) for name in a if a[name] != b[name]}
            try:
                merged = Merged(bug, control, changes, set(_OWN_NAMES))
            except ValueError:
                merged = None
            if merged and not merged.parameters:
                raise TooMuchData  # This form has lost what tells the two apart.
            if merged and len(merged.parameters) <= 5 and "unpack(" not in bug + control:
                functions = _function(f"check({', '.join(merged.parameters)})", merged.body)
                for side, name in enumerate(("test_bug", "test_control")):
                    given = (f"{key}={pair[side]}" for key, pair in merged.parameters.items())
                    tests[name] = f"check({', '.join(given)})"
        functions += "".join(_function(f"{name}()", body) for name, body in tests.items())
        functions += '\nif __name__ == "__main__":\n' + "".join(f"    {name}()\n" for name in tests)
        return self._whole(functions, form, quotation), is_trusted

    def _body(
        self, calls: list[Call], form: Form, quotation: Quotation, is_control: bool = False
    ) -> tuple[str, bool]:
        function, lines, is_exact = quotation.function(self.target.function), [], True
        if reset := function.option("reset"):
            lines.append(f"({quotation.expression(function.file, reset)})()")
        for call in calls:
            if self.pin and form.pins:
                is_steady = len({c.params.get("config") for c in self._calls + self._controls}) == 1
                pin = self.pin[0] if is_steady and not form.is_general else "pin_offered"
                lines.append(f"{pin}({call.params.get('config', 0)})")
            body = Body(call, self.target, form, quotation, self._device)
            lines += body.lines(self._failure if call is calls[-1] else None, is_control)
            is_exact &= body.is_exact
        text = "\n".join(lines)
        if form.poison is not None:
            text = "with Guards():\n" + textwrap.indent(text, "    ")
        is_bounded = any(spec["approximate"] for spec in calls[-1].specs.values())
        return ast.unparse(ast.parse(text)), is_exact or not is_bounded or form.check == "nothing"

    def _whole(self, functions: str, form: Form, quotation: Quotation) -> str:
        head, quoted = quotation.text()
        imports, snippets = ["import torch", *quotation.imports], ""
        for name, (needed, text) in SNIPPETS.items():
            if re.search(rf"(?<![\w.]){name}\(", functions):
                imports += needed
                if self.pin and "TUNER" in text:
                    module, kind = self.pin[1].__module__, self.pin[1].__name__
                    module = module.replace("triton.runtime.autotuner", "triton.runtime")
                    imports.append(f"from {module} import {kind}")
                    text = text.replace("TUNER", kind)
                if name == "Guards" and "torch.compile" in quoted + functions:
                    text += KEEPS_COMPILING
                snippets += "\n" + text.replace("POISON", hex(form.poison or 0))
        imports += head.splitlines()
        future = [line for line in imports if "__future__" in line]
        # Variables are set before the libraries that read them are imported.
        variables = self.target.variants.get(self.variant, {})
        first = ["import os"] * bool(variables) + ["import sys"] * bool(quotation.folders)
        first += [_quoted(f"os.environ[{name!r}] = {value!r}") for name, value in variables.items()]
        first += [_quoted(f"sys.path[:0] = {quotation.folders!r}")] * bool(quotation.folders)
        imports.sort(key=lambda line: line.startswith("from"))
        start = "".join(f"{line}\n" for line in _joined([*future, *first, *imports]))
        quoted = (quoted.strip("\n") + FILLS * form.fills).strip("\n")
        return start + (f"\n{quoted}\n" if quoted else "") + snippets + functions


def _joined(lines: list[str]) -> list[str]:
    """Without repeats, and with neighbouring imports from one module on one line."""
    joined: list[str] = []
    for line in dict.fromkeys(lines):
        start, _, names = line.partition(" import ")
        if (
            names
            and "*" not in names
            and joined
            and re.fullmatch(rf"{re.escape(start)} import [\w, ]+", joined[-1])
        ):
            joined[-1] += f", {names}"
        else:
            joined.append(line)
    return joined


def _quoted(text: str) -> str:
    """With double quotes, where the only strings are plain ones."""
    return text if '"' in text or "\\" in text else _STRING.sub(r'"\1"', text)


def _function(signature: str, body: str) -> str:
    def wrapped(blob: re.Match[str]) -> str:
        lines = (f'\n    "{blob[1][at : at + 96]}"' for at in range(0, len(blob[1]), 96))
        return f"unpack({''.join(lines)}\n)" if len(blob[1]) > 64 else blob[0]

    text = "\n".join(map(_quoted, body.split("\n")))
    text = re.sub(r'unpack\("([^"]*)"\)', wrapped, text)
    return f"\ndef {signature}:\n{textwrap.indent(text, '    ')}\n"


def _bulk(text: str) -> tuple[bool, bool]:
    return "unpack(" in text, text.count("\n") > _MOST_LINES or len(text) > _MOST_BYTES
