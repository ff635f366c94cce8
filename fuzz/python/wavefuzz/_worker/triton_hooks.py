"""What a worker changes in Triton. This and its driver for the emulator are all that use Triton's
internals. They look for each feature, and never at the release.
"""

import contextlib
import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from wavefuzz._calls import compiling, decline
from wavefuzz._worker import harness
from wavefuzz._worker.builders import builders
from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import Stop, stop_if_ours, unsupported
from wavefuzz._worker.triton_mutants import TritonMutants


def preload() -> None:
    """Has Triton hash its whole compiler once, and not in every worker."""
    for name in ("triton.runtime.cache", "triton.compiler.compiler"):
        if key := getattr(importlib.import_module(name), "triton_key", None):
            key()


def install(engine: Engine, file: Path) -> "Autotuning | None":
    """Where Triton cannot be hooked, only a target that launches a Triton kernel is refused."""
    try:
        import triton
    except Exception:
        return None  # A file that needs Triton will meet the same error when it imports it.
    try:
        if engine.emulated:
            importlib.import_module("wavefuzz._worker.triton_emulator").activate(engine, file)
        builders.install(triton)
        _announce_compiling(triton)
        _check_blame(triton)
        return Autotuning()
    except Exception as error:
        stop = unsupported(error)

    def refuse(*_args: object, **_kwargs: object) -> NoReturn:
        raise stop

    triton.JITFunction.run = triton.JITFunction.__getitem__ = refuse
    return None


def _announce_compiling(triton: Any) -> None:
    """Gives Triton's compilers their own time limit."""
    triton.compile = triton.compiler.compile = compiling()(triton.compiler.compile)
    kernel_type = triton.compiler.CompiledKernel
    load = kernel_type._init_handles

    def load_once(kernel: Any) -> None:
        if kernel.module is None:
            with compiling():  # On a GPU it builds a launcher with the C compiler.
                load(kernel)

    kernel_type._init_handles = load_once


def _check_blame(triton: Any) -> None:
    """An error in a launch is the target's only if a kernel that cannot be wrong gets through.

    That also covers what no traceback shows: Triton misreading an answer of ours, or lacking a C
    compiler.
    """
    run = triton.JITFunction.run

    @functools.cache
    def try_empty_kernel() -> None:
        try:
            # An empty grid goes through the compiler, the loader and the launcher, and no further.
            with compiling():
                run(triton.jit(_empty_kernel), 2, grid=(0,), warmup=False)
        except Exception as error:
            raise unsupported(error) from None

    def running(*args: Any, **kwargs: Any) -> Any:
        builders.launching = True
        try:
            return run(*args, **kwargs)
        except Exception as error:
            builders.launching = False
            stop_if_ours(error)
            try_empty_kernel()
            raise
        finally:
            builders.launching = False

    triton.JITFunction.run = running


def _empty_kernel(n):  # type: ignore[no-untyped-def]  # Triton reads annotations as its own.
    pass


def _owner_of_run(tuner: object) -> type:
    """A library's own kind of tuner may replace `run`, and would then time every configuration."""
    return next(kind for kind in type(tuner).__mro__ if "run" in vars(kind))


class Autotuning:
    """Has every autotuner run the configuration that the case names, and time none."""

    def __init__(self) -> None:
        from triton.compiler.errors import CompileTimeAssertionFailure
        from triton.runtime.autotuner import Autotuner
        from triton.runtime.errors import OutOfResources, PTXASError

        self.mutants = TritonMutants()
        self._tuners: list[Any] = []
        #: None before any case, as for the example of `wf.compare`: the first that fits will do.
        self._choice: int | None = None
        self._notes: list[str] = []
        self._declared: int | None = None
        #: The autotuner passes over a configuration that fails in one of these ways.
        self._unfit = (OutOfResources, CompileTimeAssertionFailure, PTXASError)
        construct = Autotuner.__init__
        steered: set[type] = set()

        def constructing(tuner: Any, *args: Any, **kwargs: Any) -> None:
            construct(tuner, *args, **kwargs)
            self._tuners.append(tuner)
            if (owner := _owner_of_run(tuner)) not in steered:
                steered.add(owner)
                self._steer(owner)

        Autotuner.__init__ = constructing

    def _steer(self, owner: Any) -> None:
        run = owner.run

        def running(tuner: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return self._run_chosen(run, tuner, args, kwargs)
            except Exception as error:
                stop_if_ours(error)
                raise

        owner.run = running

    def count_configs(self, of_target: int) -> int:
        """How many values the parameter `config` needs."""
        self._declared = max([of_target, *(len(tuner.configs) for tuner in self._tuners)])
        return self._declared

    def snippet(self, notes: list[str]) -> tuple[str, type] | None:
        """What a reproducer needs to choose a configuration as a worker does, if anything, and the
        class of tuner that it applies to.
        """
        tuners = [tuner for tuner in self._tuners if len(tuner.configs) > 1]
        named = {note.partition(" ran with ")[0] for note in notes}  # A fault leaves no notes.
        tuners = [tuner for tuner in tuners if tuner.base_fn.__name__ in named] or tuners
        prunes = any(tuner.early_config_prune or tuner.perf_model for tuner in tuners)
        return ("pin_offered" if prunes else "pin", _owner_of_run(tuners[0])) if tuners else None

    def begin_call(self, choice: int, notes: list[str]) -> None:
        self._choice, self._notes = choice, notes

    def _run_chosen(self, run: Callable[..., Any], tuner: Any, args: Any, kwargs: Any) -> Any:
        name = tuner.base_fn.__name__
        if self._declared is not None and len(tuner.configs) > max(self._declared, 1):
            raise Stop(
                f"{name} got its configurations after the file was imported, so some would not be "
                f"fuzzed; give the target configs=range({len(tuner.configs)})"
            )
        try:
            if self._choice is not None:
                return harness.run_config(run, tuner, self._choice, args, kwargs)
            for choice in range(len(tuner.configs) - 1):
                with contextlib.suppress(*self._unfit):
                    return harness.run_config(run, tuner, choice, args, kwargs)
            return harness.run_config(run, tuner, -1, args, kwargs)
        except self._unfit as error:
            if len(tuner.configs) == 1:
                raise
            decline(f"the autotuner would pass over this configuration of {name}: {error}")
        finally:
            self._notes.append(f"{name} ran with {getattr(tuner, 'best_config', None)}")
