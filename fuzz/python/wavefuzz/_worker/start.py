"""From a new process to a running job. PyTorch may be missing, so it is imported late."""

import contextlib
import importlib
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from wavefuzz import _operators, _testing
from wavefuzz._operators import Target
from wavefuzz._worker import processes, standby
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop, explain, unsupported

_EVENTS = 3
#: A file that takes this many seconds to import is worth a standby.
_SLOW_IMPORT = 0.5


def preload() -> None:
    """Does the slow imports. Each worker repeats any that fails, and reports why."""
    with contextlib.suppress(Exception):
        importlib.import_module("wavefuzz._worker.answers")
        importlib.import_module("wavefuzz._worker.compared")
        importlib.import_module("wavefuzz._worker.triton_hooks").preload()


def preload_for(setup: dict[str, Any]) -> bool:
    """Autograd, budgets and most libraries import Dynamo, which would take seconds from a GPU in
    every worker. The server does it while a campaign's first worker opens the GPU.

    Returns whether it imported anything.
    """
    is_for_gpu = setup["cache"] and Path(setup["library"]).parent.name != "emulator"
    if not is_for_gpu or "torch._dynamo" in sys.modules:
        return False
    with contextlib.suppress(Exception):
        importlib.import_module("torch._dynamo")
    return True


def set_environment(setup: dict[str, Any]) -> None:
    for name, value in setup["environment"].items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value


def work(setup: dict[str, Any], server: socket.socket | None = None) -> NoReturn:
    if script := os.environ.pop("WAVEFUZZ_SCRIPT", ""):
        importlib.import_module("wavefuzz._worker.repro.trial").run(script, setup)
    try:
        _work(Path(setup["file"]), setup, server)
    except Stop as stop:
        _finish({"event": "error", "status": stop.status, "message": str(stop)}, stop.status)


def _work(file: Path, setup: dict[str, Any], server: socket.socket | None) -> NoReturn:
    name = setup["target"]
    try:
        import torch
    except (ImportError, OSError) as error:
        raise Stop(
            f"{sys.executable} cannot import PyTorch: {error}\n"
            "Install it there, or set WAVEFUZZ_PYTHON to an interpreter that has it.",
            MACHINE_CANNOT,
        ) from None
    try:
        from wavefuzz._compare.draft import Draft
        from wavefuzz._worker import answers, compared, flydsl_hooks, torch_compile, triton_hooks
        from wavefuzz._worker.cache import Cache
        from wavefuzz._worker.engine import Engine

        torch.set_num_threads(1)
        torch.autograd.set_multithreading_enabled(False)
        engine = Engine(Path(setup["library"]))
        if engine.emulated and not setup["on_host"]:
            engine.imitate_rocm()
        flydsl_hooks.install(engine, file)
        torch_compile.watch()
    except Exception as error:
        raise unsupported(error) from None
    cache = Cache(engine, setup.get("cache"))
    autotuning = triton_hooks.install(engine, file)
    began = time.monotonic()
    with engine.as_on_a_gpu():
        targets = _load(file)
    is_slow = time.monotonic() - began > _SLOW_IMPORT
    engine.check_runtime()
    if setup["lists"]:
        described = answers.describe(targets.values())
        for draft in compared.infer_drafts(engine, file, name, setup["draft"]):
            if draft.name in targets:
                raise Stop(f"{file} has two targets named {draft.name}")
            (facts,) = answers.describe([compared.load_draft(engine, file, draft)])
            described.append(facts | {"draft": draft.text, "notes": draft.notes})
        _finish({"event": "result", "targets": described})
    if setup["draft"]:
        targets[name] = compared.load_draft(engine, file, Draft(name, setup["draft"], []))
    function, _, variant = name.partition("@")
    if function not in targets:
        raise Stop(f"{file} no longer has the target {function}")
    with server or contextlib.nullcontext():
        # A library may remember from its import what a cache held, and that may be discarded.
        if server and is_slow and not targets[function].caches and processes.survives_fork():
            standby.leave_copy(server)
    engine.work(answers.Answers(engine, file, targets[function], variant, autotuning, cache).answer)


def _load(file: Path) -> dict[str, Target]:
    """Imports the file as `python FILE` would, but not as the main module."""
    sys.path.insert(0, str(file.parent))
    sys.argv = [str(file)]
    sys.dont_write_bytecode = True
    _testing.settings.is_worker = True
    name = file.stem if file.stem not in sys.modules else "wavefuzz_" + file.stem
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = str(file)
    try:
        # From source, since cached bytecode misses an edit within the second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise Stop(f"{file} cannot be imported:\n{explain(error)}") from None
    targets: dict[str, Target] = {}
    for target in _operators.targets:
        if targets.setdefault(target.function.__name__, target) is not target:
            raise Stop(f"{file} has two targets named {target.function.__name__}")
    return targets


def _finish(event: dict[str, Any], status: int = 0) -> NoReturn:
    with open(_EVENTS, "w", encoding="ascii") as events:
        print(json.dumps(event), file=events)
    os._exit(status)
