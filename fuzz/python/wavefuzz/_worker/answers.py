"""The engine's questions about one target, and their answers."""

import hashlib
import platform
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavefuzz._operators import Operator, Target
from wavefuzz._parameters import Extent, Params, Rules, SlicedExtent
from wavefuzz._tensors import Tensor
from wavefuzz._worker import gradients, launch, reference, torch_compile
from wavefuzz._worker.binding import Binding
from wavefuzz._worker.builders import Postponed, builders, fork
from wavefuzz._worker.cache import Cache
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import BAD_INPUT, Skip, Stop, explain
from wavefuzz._worker.repro.ladder import Ladder

if TYPE_CHECKING:
    from wavefuzz._worker.triton_hooks import Autotuning

_INDUCTOR = "torch._inductor.compile_fx"
_COMPILER_CACHES = "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "FLYDSL_RUNTIME_CACHE_DIR"


def describe(targets: Iterable[Target]) -> list[Json]:
    """For the supervisor: each target, once for each of its variants."""
    described = []
    sources = _hash_of_imports()
    loaded = [sys.modules[name] for name in ("torch", "triton") if name in sys.modules]
    versions = [f"{module.__name__} {module.__version__}" for module in loaded]
    for target in targets:
        operator, name = target.operator, target.function.__name__
        if operator._declare is not None and not (operator._reference or operator._check):
            raise Stop(f"operator {operator.name} has no @{operator.name}.reference")
        for variant, variables in (target.variants or {"": {}}).items():
            described.append(
                {
                    "name": f"{name}@{variant}" if variant else name,
                    "operator_name": operator.name,
                    "sources": sources,
                    "variant": dict(variables),
                    "toolchain": ", ".join([f"Python {platform.python_version()}", *versions]),
                    "caches": [*target.caches, *_COMPILER_CACHES],
                    "on_host": target.on_host,
                }
            )
    return described


def _hash_of_imports() -> str:
    files = {vars(module).get("__file__") for module in list(sys.modules.values()) if module}
    digest = hashlib.sha256()
    for file in sorted(file for file in files if isinstance(file, str) and Path(file).is_file()):
        status = Path(file).stat()
        digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


class Answers:
    def __init__(
        self,
        engine: Engine,
        file: Path,
        target: Target,
        variant: str,
        autotuning: "Autotuning | None",
        cache: Cache,
    ) -> None:
        self._engine = engine
        self._cache = cache
        self._file = file
        self._target = target
        self._variant = variant
        self._autotuning = autotuning
        self._operator: Operator = target.operator
        self._is_sliced = any(p.sliced for p in self._operator._parameters.values())
        self._function = Binding(target.function)
        self._calls: dict[int, launch.Call] = {}  # Of the present case.
        self._reference = self._operator._reference and Binding(self._operator._reference)
        self._check = self._operator._check and Binding(self._operator._check)

    def answer(self, question: Json) -> Json:
        try:
            reply: Json = getattr(self, "on_" + question["ask"])(question)
        except Skip as skip:
            return {"skip": str(skip), "limit": skip.limit}
        except Postponed as postponed:
            return {"builder": postponed.builder}
        except Stop as stop:
            return {"error": str(stop), "status": stop.status}
        except BaseException as error:
            part = {"launch": "views or reset hook"}.get(question["ask"], question["ask"])
            message = f"operator {self._operator.name}: an error in the {part}"
            if "params" in question:
                given = {k: v for k, v in question["params"].items() if k != "counts"}
                message += f", with {given}"
            if "arithmetic" in question:
                message += ". An output is approximate, so it gets its floats in fp64 and fp32"
            return {"error": f"{message}\n{explain(error)}", "status": BAD_INPUT}
        return reply

    def on_definition(self, _: Json) -> Json:
        operator, target = self._operator, self._target
        configs = len(target.configs)
        return {
            "operator": operator.name,
            "bundled": operator._declare is None,
            "parameters": {name: asdict(p) for name, p in operator._parameters.items()},
            "has_rules": bool(operator._rules or target.rules),
            "has_check": bool(operator._check),
            "reference_on_device": operator._reference_on_device,
            "examples": operator._examples,
            "declines": target.declines,
            "exact": target.exact,
            "accumulator": target.accumulator or "",
            "rounding": target.rounding or "",
            "configs": self._autotuning.count_configs(configs) if self._autotuning else configs,
            "takes": list(self._function.takes),
        }

    def on_fork(self, _: Json) -> Json:
        return {"child": fork() == 0}

    def on_rules(self, question: Json) -> Json:
        rules = Rules(question["params"])
        for apply in (self._operator._rules, self._target.rules):
            if apply is not None:
                apply(rules)
        return {"demands": rules._demands, "read": sorted(rules._read)}

    def on_tensors(self, question: Json) -> Json:
        params = self._with_extents(question)
        tensors = {name: tensor.spec for name, tensor in self._declare(params).items()}
        work = self._operator._work
        return {"tensors": tensors, "work": float(work(Params(params))) if work else 0}

    def on_formula(self, question: Json) -> Json:
        formula = self._declare(self._with_extents(question))[question["tensor"]].formula
        assert formula is not None
        return {"values": [int(formula(i)) for i in range(question["begin"], question["end"])]}

    def on_reference(self, call: Json) -> Json:
        if self._reference is None:
            return {}
        operator, params = self._operator, call["params"]
        declared = self._declare(params)
        folds = call["folds"] if operator._gradients else {}
        folds = {n: self._declare(params | {n: Extent(*parts)}) for n, parts in folds.items()}
        if self._is_sliced:
            call["params"] = params | call["slice"]
        for name in (name for name, p in operator._parameters.items() if p.reduced):
            counts = reference.counts_of(*call["folds"].get(name, (params[name], 1, 0)))
            call["params"] = params | {"counts": counts}
        on_device = operator._reference_on_device
        try:
            reference.run(self._engine, self._reference, call, declared, on_device, folds)
        except Exception as error:
            if not operator._reference_declines:
                raise
            raise Skip("data", f"the reference raises {error!r:.200}") from None
        return {}

    def on_check(self, call: Json) -> Json:
        assert self._check is not None
        found = reference.objection(self._engine, self._check, call, self._declare(call["params"]))
        return {"objection": found} if found else {}

    def on_launch(self, question: Json) -> Json:
        index = question["index"]
        if "afresh" in question:
            torch_compile.forget_shapes()
        if index == 0 and self._target.reset is not None:
            with self._engine.as_on_a_gpu():
                self._target.reset()
        if "params" in question:
            declared = self._declare(question["params"])
            self._calls[index] = launch.Call(
                self._function, question, declared, self._target.declines
            )
        call = self._calls[index]
        choice = call.params.get("config", 0)
        notes, extra = call.notes.copy(), {}
        if configs := self._target.configs:
            extra["config"] = configs[choice % len(configs)]
            notes.append(f"config {choice} is {extra['config']!r}")
        if self._autotuning:
            self._autotuning.begin_call(choice, notes)
        run = partial(launch.run, self._engine, self._function, call, question["addresses"], extra)
        # A target that keeps state might be left with half of it, and so might PyTorch's compiler.
        keeps_state = self._target.reset or self._target.caches or _INDUCTOR in sys.modules
        builders.may_postpone = "may_postpone" in question and not keeps_state
        torch_compile.forbid_fallback()
        reply = self._cache.warming(run) if self._target.caches else run()
        torch_compile.forbid_fallback()  # The call may have been the first to import it.
        if self._target.on_host:
            reply["on_host"] = True
        return reply | {"notes": notes} if notes else reply

    def on_mutants(self, _: Json) -> Json:
        return {"mutants": self._autotuning.mutants.of_launched() if self._autotuning else []}

    def on_reproducer(self, question: Json) -> Json:
        is_fatal = question["failure"]["kind"] in ("fault", "crash", "hang")
        notes = question["failure"]["notes"]
        is_tuned = is_fatal or any(" ran with " in note for note in notes)
        pin = self._autotuning.snippet(notes) if self._autotuning and is_tuned else None
        ladder = Ladder(self._target, self._variant, self._declare, self._engine.emulated, pin)
        return {"scripts": ladder.scripts(question)}

    def _with_extents(self, question: Json) -> Json:
        kind = SlicedExtent if self._is_sliced else Extent
        params: Json = question["params"]
        return params | {name: kind(*parts) for name, parts in question["extents"].items()}

    def _declare(self, params: dict[str, Any]) -> Mapping[str, Tensor]:
        if self._operator._declare is None:
            return {}
        declared = self._operator._declare(Params(params))
        if not isinstance(declared, Mapping) or not all(
            isinstance(tensor, Tensor) for tensor in declared.values()
        ):
            raise Stop(f"{self._operator.name} must return a dict of wf.input, wf.output and such")
        if shared := declared.keys() & params.keys():
            raise Stop(f"in {self._operator.name}, {min(shared)} names a tensor and a parameter")
        declared = {name: self._completed(name, tensor) for name, tensor in declared.items()}
        named = self._operator._gradients
        return gradients.declare(declared, named) if named else declared

    def _completed(self, name: str, tensor: Tensor) -> Tensor:
        """Adds what the operator says of all its outputs."""
        if tensor.spec["role"] not in ("output", "inout"):
            return tensor
        if self._operator._is_exact:
            tensor = replace(tensor, spec=tensor.spec | {"exact": True})
        if self._check is not None and name in self._check.takes:
            return replace(tensor, spec=tensor.spec | {"checked": True})
        if self._reference is None:
            raise Stop(f"{self._operator.name} has no reference, so its check must take {name}")
        return tensor
