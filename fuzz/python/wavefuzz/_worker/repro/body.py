"""The statements that make one call's tensors, call the target, and check one thing."""

import ast
import keyword
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import torch

from wavefuzz._operators import Target
from wavefuzz._tensors import Tensor
from wavefuzz._worker.binding import Binding, dtype_of, shape_of
from wavefuzz._worker.engine import Json
from wavefuzz._worker.repro import data
from wavefuzz._worker.repro.data import Data, Source, TooMuchData
from wavefuzz._worker.repro.inlining import inlined
from wavefuzz._worker.repro.quoting import Function, Quotation
from wavefuzz._worker.repro.slicing import Slice

#: No correct kernel is this far off, on tame data, where the coarsest type in play is this one.
_COARSE = {"fp64": 1e-8, "fp32": 1e-3, "tf32": 2e-2, "fp16": 2e-2, "bf16": 0.1}


@dataclass(frozen=True)
class Form:
    """One rung of the ladder."""

    #: "empty" leaves floats as they come. "short" is exact where that is short, and otherwise
    #: drawn. "drawn" is drawn where it can be. "exact" is encoded where it is not short, and
    #: "encoded" everywhere.
    data: Literal["empty", "short", "drawn", "exact", "encoded"]
    check: Literal["nothing", "reference", "element"]
    poison: int | None = None  #: Of the guards, if there are any.
    is_general: bool = False  #: It assumes nothing about the user's code, and keeps alignments.
    fills: bool = False  #: PyTorch fills new tensors with NaN, which takes less than guards.
    pins: bool = True  #: It holds Triton's autotuners to the configuration that failed.


class Call:
    """A call as the engine has prepared it."""

    def __init__(self, given: Json, declare: Callable[[Json], Mapping[str, Tensor]], device: str):
        self.params: Json = given["params"]
        self.declare = declare
        self.declared = declare(self.params)
        self.specs: dict[str, Json] = {spec["name"]: spec for spec in given["tensors"]}
        self.data = {n: Data(s, self.declared.get(n), device) for n, s in self.specs.items()}
        self.probe: Json = given["probe"] or {}  # The element to look at, and what it should hold.
        self.gradients = {
            name: tensor.spec["gradient_of"]
            for name, tensor in self.declared.items()
            if "gradient_of" in tensor.spec
        }


class Body:
    def __init__(self, call: Call, target: Target, form: Form, quotation: Quotation, device: str):
        self._call, self._target, self._form = call, target, form
        self._quotation, self._device = quotation, device
        self._tensors: dict[str, list[str]] = {}
        self._names: dict[str, str] = {}
        self.is_exact = True  # Whether each input holds what it did in the case.

    def lines(self, failure: Json | None, is_control: bool = False) -> list[str]:
        """With no `failure`, nothing is checked."""
        kind = failure["kind"] if failure else ""
        name = self._call.probe.get("tensor", "")
        if (
            failure
            and failure["tensor"] in self._call.specs
            and kind not in ("out-of-bounds", "fault")
        ):
            name = failure["tensor"]
        before: list[str] = []
        after: list[str] = []
        wanted = [name] if name else []
        if not failure or self._form.check == "nothing" or not name:
            wanted = []
            after = ["torch.cuda.synchronize()"] if self._device == "cuda" and failure else []
        elif kind in ("shape", "stride", "allocation"):
            after = [self._layout_check(kind, name)]
        elif kind == "input-modified":
            kept, tensor = self._local("before"), self._tensor(name)
            before, wanted = [f"{kept} = {tensor}.clone()"], []
            after = [
                _same(*(f"{t}.contiguous().view(-1).view(torch.uint8)" for t in (tensor, kept)))
            ]
        elif self._call.specs[name]["checked"] and not failure["has_element"]:
            wanted, before, after = self._property_check()
        call = self._target_lines(wanted)
        if wanted and not after:
            by_reference = self._form.check == "reference"
            before, after = (
                self._reference_check(name, is_control)
                if by_reference
                else ([], [self._element_check(name)])
            )
        made = [line for name in self._call.specs for line in self._tensors.get(name, [])]
        seed = ["torch.manual_seed(0)"] * any(re.search(r"\.rand|\.uniform_", x) for x in made)
        return [*seed, *made, *before, *call, *after]

    def _local(self, name: str) -> str:
        if name not in self._names:
            chosen = re.sub(r"\W|^(?=\d)", "_", name)
            while (
                keyword.iskeyword(chosen)
                or self._quotation.is_taken(chosen)
                or chosen in self._names.values()
            ):
                chosen += "_"
            self._names[name] = chosen
        return self._names[name]

    def _tensor(self, name: str) -> str:
        """Has the script make it, and gives its name there."""
        local, form, held = self._local(name), self._form, self._call.data[name]
        if name not in self._tensors:
            guarded = form.poison is not None
            lines = held.lines(local, self._source(held), skewed=form.is_general, guarded=guarded)
            if view := _view(held.spec, self._call.declared.get(name)):
                lines.append(f"{local} = {local}{view}")
            if self._call.gradients.get(f"grad_{name}") == name and held.spec["role"] == "input":
                lines[-1:] = (
                    [lines[-1] + ".requires_grad_()"]
                    if lines[-1].startswith(f"{local} =")
                    else [lines[-1], f"{local}.requires_grad_()"]
                )
            self._tensors[name] = lines
        return local

    def _source(self, held: Data) -> Source:
        form = self._form
        if held.spec["before"] is None:
            is_plain = form.check == "nothing" or form.poison is not None
            return held.empty() if is_plain else held.poisoned()
        if form.data == "encoded" and held.spec["bytes"] > 0:
            return held.encoded()
        is_free = dtype_of(held.spec).is_floating_point or held.spec["draw"] == "recipe"
        is_constant = held.exact and not held.exact.marks and "tensor(" not in held.exact.expression
        if form.data == "empty" and is_free and not is_constant:
            self.is_exact = False
            return held.empty()
        if held.exact and (form.data != "drawn" or held.spec["draw"] == "formula"):
            return held.exact
        if form.data != "exact" and (drawn := held.drawn()):
            self.is_exact = False
            return drawn
        return held.exact or held.encoded()

    def _target_lines(self, wanted: list[str]) -> list[str]:
        call, target = self._call, self._target
        function = self._quotation.function(target.function)
        values = {name: repr(value) for name, value in call.params.items()}
        if target.configs and (configs := function.option("configs")):
            choice = call.params.get("config", 0) % len(target.configs)
            try:
                values["config"] = repr(ast.literal_eval(repr(target.configs[choice])))
            except (ValueError, SyntaxError):
                values["config"] = (
                    f"list({self._quotation.expression(function.file, configs)})[{choice}]"
                )
        takes = Binding(target.function).takes
        values |= {name: self._tensor(name) for name in call.specs if name in takes}
        returned = [n for n, spec in call.specs.items() if spec["returned"]]
        text = self._invocation(target.function, values)
        return self._results(function, text, returned, wanted, self._local, self._tensor)

    def _results(
        self,
        function: Function,
        text: str,
        returned: list[str],
        wanted: list[str],
        local: Callable[[str], str],
        given: Callable[[str], str],
    ) -> list[str]:
        """Runs `text`, and leaves each output that is wanted in its local."""
        gradients = self._call.gradients
        own = [name for name in returned if name not in gradients]
        goes_back = bool(gradients) and not (wanted and set(wanted) <= set(own))
        forward = [name for name in own if f"grad_{name}" in gradients] if goes_back else []
        kept = [name for name in own if name in wanted or name in forward]
        shape = _shape_of_result(function, len(own))
        match ast.parse(text, mode="eval").body:
            case ast.Dict(keys=[ast.Constant(key)], values=[value]) if kept == [key]:
                text, shape = ast.unparse(value), "one"
        if self._form.is_general and kept:
            text, shape = f"outputs({text}, *{own})", "dict"
        if len(kept) > 1:
            lines, text = [f"{self._local('result')} = {text}"], self._local("result")
        else:
            lines = [] if kept else [text]
        for name in kept:
            index = {"one": "", "tuple": f"[{own.index(name)}]", "dict": f"[{name!r}]"}[shape]
            lines.append(f"{local(name)} = ({text}){index}")
        if goes_back:
            sought = [n for n in returned if n in gradients and (n in wanted or not wanted)]
            groups = [
                map(local, forward),
                (given(gradients[n]) for n in sought),
                (given(f"grad_{n}") for n in forward),
            ]
            listed = [list(group) for group in groups]
            back = ", ".join(g[0] if len(g) == 1 else f"[{', '.join(g)}]" for g in listed)
            lines.append(
                f"{', '.join(map(local, sought))}, = " * bool(wanted)
                + f"torch.autograd.grad({back})"
            )
        return lines

    def _invocation(self, called: Callable[..., Any], values: Mapping[str, str]) -> str:
        function, binding = self._quotation.function(called), Binding(called)
        arguments = {name: values[name] for name in binding.arguments(values)}
        may_inline = len(arguments) == len(binding.takes) and not self._form.is_general
        if may_inline and (text := inlined(self._quotation, function, arguments)):
            return text
        parts: list[str] = []
        is_positional = True
        for name, taken in binding.takes.items():
            is_positional &= name in self._call.specs and taken.kind != taken.KEYWORD_ONLY
            if name in arguments:
                parts.append(arguments[name] if is_positional else f"{name}={arguments[name]}")
        return f"{self._quotation.name(function.file, function.node.name)}({', '.join(parts)})"

    def _layout_check(self, kind: str, name: str) -> str:
        spec, out = self._call.specs[name], self._local(name)
        if kind == "stride":
            return f"assert {out}.is_contiguous(), {out}.stride()"
        if kind == "allocation":
            return f"assert {out}.untyped_storage().nbytes() >= {spec['bytes']}"
        wanted = f"({tuple(spec['shape'])}, {dtype_of(spec)}, {self._device == 'cuda'})"
        found = f"({out}.shape, {out}.dtype, {out}.is_cuda)"
        return f"assert torch.is_tensor({out}) and {found} == {wanted}"

    def _property_check(self) -> tuple[list[str], list[str], list[str]]:
        check, specs = self._target.operator._check, self._call.specs
        assert check is not None
        values = {name: repr(value) for name, value in self._call.params.items()}
        taken = [name for name in specs if name in Binding(check).takes]
        wanted = [name for name in taken if specs[name]["returned"]]
        values |= {
            n: (self._local(n) if n in wanted else self._tensor(n)) + self._to_host() for n in taken
        }
        return wanted, [], [self._invocation(check, values)]

    def _to_host(self) -> str:
        return ".cpu()" if self._device == "cuda" else ""

    def _element_check(self, name: str) -> str:
        """Against what the engine expected, which holds only for its own data."""
        probe, spec = self._call.probe, self._call.specs[name]
        if not self.is_exact or not probe["specified"] or probe["tensor"] != name:
            raise TooMuchData
        out, index = self._local(name), ", ".join(map(str, probe["coordinate"])) or "()"
        if not spec["returned"]:
            self._tensor(name)
        if _view(spec, self._call.declared.get(name)) or (
            shape_of(spec) != spec["shape"] and "storage" not in spec
        ):
            stored = spec["bytes"] // dtype_of(spec).itemsize
            start = _view_of(spec, self._call.declared.get(name)).storage_offset()
            out, index = (
                f"{out}.as_strided([{stored}], [1], {out}.storage_offset() - {start})",
                probe["place"],
            )
        if data.plain_dtype(spec) != dtype_of(spec):
            out += ".view(torch.uint8)"
        got = f"({self._local('got')} := {out}[{index}].item())"
        low, expected, high = (
            data.element(probe[k], spec).item() for k in ("low", "expected", "high")
        )
        if spec["bounded"] and spec["dtype"] != "fp4":
            test = f"{_number(low)} <= {got} <= {_number(high)}"
        elif math.isnan(expected) or (
            expected == 0 and isinstance(expected, float) and not spec["any_zero"]
        ):
            test = f"str({got}) == '{expected}'"
        else:
            test = f"{got} == {_number(expected)}"
        return f"assert {test}, {self._local('got')}"

    def _reference_check(self, name: str, is_control: bool) -> tuple[list[str], list[str]]:
        call, operator = self._call, self._target.operator
        reference, spec = operator._reference, call.specs[name]
        if reference is None or data.plain_dtype(spec) != dtype_of(spec) or not call.probe:
            raise TooMuchData
        takes = Binding(reference).takes
        part = Slice(
            call.params, call.declare, operator._parameters, name, call.probe["coordinate"]
        )
        on_host = not operator._reference_on_device
        widens = on_host and any(s["approximate"] for s in call.specs.values())
        expected, lines = self._local("expected"), []
        copies: dict[str, str] = {}

        def given(tensor: str) -> str:
            if tensor not in copies:
                copies[tensor] = text = self._for_reference(tensor, part, on_host, widens)
                is_leaf = call.gradients.get(f"grad_{tensor}") == tensor and name in call.gradients
                if tensor == name or (is_leaf and name == f"grad_{tensor}"):
                    copies[tensor] = expected if tensor == name else self._local(f"{tensor}_ref")
                    lines.append(f"{copies[tensor]} = {text}")
            return copies[tensor]

        values = {key: repr(value) for key, value in part.params.items()} | part.extras
        values |= {tensor: given(tensor) for tensor in call.specs if tensor in takes}
        returned = [n for n, t in call.declared.items() if t.is_output and n not in takes]
        function = self._quotation.function(reference)
        text = self._invocation(reference, values)

        def local(tensor: str) -> str:
            return expected if tensor == name else self._local(f"{tensor}_ref")

        results = self._results(function, text, returned, [name], local, given)
        if not spec["returned"]:
            self._tensor(name)
        is_array = self._form.is_general or re.search(r"\b(np|numpy)\b", ast.unparse(function.node))
        wanted = f"torch.as_tensor({expected})" if is_array and name not in takes else expected
        actual = self._local(name) + part.index(name) + (self._to_host() if on_host else "")
        return lines + results, [self._comparison(actual, wanted, name, part, is_control)]

    def _for_reference(self, name: str, part: Slice, on_host: bool, widens: bool) -> str:
        spec, declared = self._call.specs[name], self._call.declared[name]
        dtype = dtype_of(spec)
        is_wide = widens and dtype.is_floating_point and dtype.itemsize > 1
        if spec["before"] is None and declared.view is None:
            device = "" if on_host else f", device='{self._device}'"
            dtype = torch.float64 if is_wide else dtype
            return f"torch.zeros({part.shape(name)}, dtype={dtype}{device})"
        text = self._tensor(name) + part.index(name) + (self._to_host() if on_host else "")
        is_copied = on_host and self._device == "cuda"
        return (
            text
            + (".double()" if is_wide else "")
            + (".clone()" * (spec["role"] != "input" and not is_copied))
        )

    def _comparison(
        self, actual: str, expected: str, name: str, part: Slice, is_control: bool
    ) -> str:
        spec, probe = self._call.specs[name], self._call.probe
        if not spec["bounded"]:
            expected += f".to({dtype_of(spec)})"
        if data.is_narrow(spec) or spec["bounded"]:
            actual += ".double()"
            expected += ".double()"
        # Elements that the engine did not compare may hold anything.
        if spec["padded"] or (spec["bounded"] and self.is_exact):
            if not self.is_exact or not probe["specified"] or self._call.declared[name].view:
                raise TooMuchData
            index = f"[{', '.join(map(str, part.coordinate)) or '()'}]"
            actual, expected = actual + index, expected + index
        if not spec["bounded"]:
            return _same(actual, expected)
        absolute, relative = spec["within"]
        if spec["approximate"]:
            types = [s["dtype"] for s in self._call.specs.values()] + [spec["precision"]]
            absolute = relative = (
                0.3 if data.is_narrow(spec) else max(_COARSE.get(t, 0) for t in types)
            )
            absolute = absolute if dtype_of(spec).is_floating_point else 1
        if spec["approximate"] and self.is_exact and not is_control:
            low, middle, high = (
                data.element(probe[k], spec).double().item() for k in ("low", "expected", "high")
            )
            room = max(high - middle, middle - low)
            if probe.get("error", math.inf) <= 2 * (
                absolute + relative * abs(middle)
            ) and math.isfinite(room):
                raise TooMuchData  # Only its own bounds show so fine an error.
            if room > absolute + relative * abs(middle):
                raise TooMuchData
        return f"torch.testing.assert_close({actual}, {expected}, rtol={relative}, atol={absolute})"


def _same(actual: str, expected: str) -> str:
    return f"torch.testing.assert_close({actual}, {expected}, rtol=0, atol=0, equal_nan=True)"


def _number(value: float) -> str:
    return repr(value).replace("inf", "torch.inf")


def _shape_of_result(function: Function, outputs: int) -> str:
    """A guess, from its last `return`."""
    returns = [n.value for n in ast.walk(function.node) if isinstance(n, ast.Return) and n.value]
    last = max(returns, key=lambda node: node.lineno, default=None)
    if isinstance(last, ast.Dict | ast.DictComp) or (
        isinstance(last, ast.Call) and ast.unparse(last.func) == "dict"
    ):
        return "dict"
    return "tuple" if outputs > 1 or isinstance(last, ast.Tuple | ast.List) else "one"


def _view_of(spec: Json, declared: Tensor | None) -> torch.Tensor:
    whole = torch.empty(shape_of(spec), dtype=dtype_of(spec), device="meta")
    return declared.view(whole) if declared and declared.view else whole


def _view(spec: Json, declared: Tensor | None) -> str:
    if declared is None or declared.view is None:
        return ""
    whole, view = _view_of(spec, None), _view_of(spec, declared)
    if view.stride() == whole.stride() and view.storage_offset() == 0:
        cut = (f":{n}" if n < m else ":" for n, m in zip(view.shape, whole.shape, strict=True))
        return f"[{', '.join(cut)}]"
    start = f".flatten()[{view.storage_offset()}:]" if view.storage_offset() else ""
    return f"{start}.as_strided({tuple(view.shape)}, {view.stride()})"
