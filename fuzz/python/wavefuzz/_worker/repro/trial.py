"""Runs a script's tests in a forked worker. fuzz/repro/python_test.cpp reads what it prints."""

import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from wavefuzz._worker.errors import LaunchFailed, Stop, TooLargeToEmulate
from wavefuzz._worker.refusals import CAUGHT
from wavefuzz._worker.standalone import emulate_here

_DEVICE_ERRORS = ("CUDA error", "HIP error", "[CUDA]", "[HIP]", "illegal memory access")
_STRAY_INDEX = re.compile("index.* out of (bounds|range)")


def run(script: str, setup: dict[str, Any]) -> NoReturn:
    library = Path(setup["library"])
    emulated = library.parent.name == "emulator"
    sys.argv, sys.dont_write_bytecode = [script], True
    torch.set_num_threads(1)
    # Otherwise the script's guards import Dynamo, which takes seconds and changes nothing.
    if "torch.compile" not in Path(script).read_text(encoding="utf-8"):
        setattr(TorchDispatchMode, "_should_skip_dynamo", classmethod(lambda _: False))  # noqa: B010
    if emulated and not setup["on_host"]:
        all_checkers = "WAVEFUZZ_ALL_CHECKERS" in os.environ
        emulate_here(all_checkers=all_checkers, library=library, file=Path(setup["file"]))
    tests: dict[str, Any] = {}
    is_ready = _report("import", lambda: tests.update(runpy.run_path(script)))
    if is_ready and "test_control" in tests:
        is_ready = _report("test_control", tests["test_control"])
    if is_ready:
        _report("test_bug", tests["test_bug"])
    if not emulated and torch.cuda.is_initialized():
        print(f"\nwavefuzz peak {torch.cuda.max_memory_allocated()}", flush=True)
    os._exit(0)


def _report(name: str, step: Callable[[], object]) -> bool:
    print(f"\nwavefuzz {name} began", flush=True)
    try:
        step()
    except BaseException as error:
        said = " ".join(str(error).split()) or traceback.extract_tb(error.__traceback__)[-1].line
        print(f"\nwavefuzz {name} {_way_of(error)} {(said or '')[:600]}", flush=True)
        return False
    print(f"\nwavefuzz {name} passed", flush=True)
    return True


def _way_of(error: BaseException) -> str:
    if isinstance(error, Stop | TooLargeToEmulate | torch.OutOfMemoryError):
        return "cannot"
    if isinstance(error, LaunchFailed) or any(words in str(error) for words in _DEVICE_ERRORS):
        return "device"
    if CAUGHT.search(str(error)):  # Without guard pages, PyTorch may be the first to notice.
        return "device"
    modules = [f.f_globals.get("__name__", "") for f, _ in traceback.walk_tb(error.__traceback__)]
    is_own = modules[-1].startswith(("<run_path>", "torch.testing", "numpy.testing"))
    # A check may follow the target's indices with no test of their range.
    callers = [m for m in modules if m.partition(".")[0] not in ("torch", "wavefuzz")]
    is_stray = callers[-1:] == ["<run_path>"] and _STRAY_INDEX.search(str(error))
    is_objection = (isinstance(error, AssertionError) and is_own) or is_stray
    return "check" if is_objection else type(error).__name__
