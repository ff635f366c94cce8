"""What a worker changes in Triton: the choice of configuration, and who hears of its work."""

from pathlib import Path
from typing import Any

from triton.compiler.compiler import CompiledKernel
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.cache import triton_key
from triton.runtime.errors import OutOfResources, PTXASError
from triton.runtime.jit import JITFunction

from wavefuzz._calls import compiling, decline
from wavefuzz._worker import harness, triton_emulator
from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import Stop

#: The autotuner passes over a configuration that fails in one of these ways.
_UNFIT = (OutOfResources, CompileTimeAssertionFailure, PTXASError)


def preload() -> None:
    triton_key()  # It hashes the whole compiler, once.


class Autotuning:
    """Has every autotuner run the configuration that the case names, and time none."""

    def __init__(self) -> None:
        self._tuners: list[Autotuner] = []
        self._choice = 0
        self._notes: list[str] = []
        self._declared: int | None = None
        construct, run = Autotuner.__init__, Autotuner.run

        def constructing(tuner: Autotuner, *args: Any, **kwargs: Any) -> None:
            construct(tuner, *args, **kwargs)
            self._tuners.append(tuner)

        def running(tuner: Autotuner, *args: Any, **kwargs: Any) -> Any:
            self._check_reach(tuner)
            name = tuner.base_fn.__name__
            try:
                return harness.run_config(run, tuner, self._choice, args, kwargs)
            except _UNFIT as error:
                if len(tuner.configs) == 1:
                    raise
                decline(f"the autotuner would pass over this configuration of {name}: {error}")
            finally:
                self._notes.append(f"{name} ran with {getattr(tuner, 'best_config', None)}")

        Autotuner.__init__, Autotuner.run = constructing, running

    def count_configs(self, of_target: int) -> int:
        """How many values the parameter `config` needs."""
        self._declared = max([of_target, *(len(tuner.configs) for tuner in self._tuners)])
        return self._declared

    def begin_call(self, choice: int, notes: list[str]) -> None:
        self._choice, self._notes = choice, notes

    def _check_reach(self, tuner: Autotuner) -> None:
        if self._declared is not None and len(tuner.configs) > max(self._declared, 1):
            raise Stop(
                f"{tuner.base_fn.__name__} got its configurations after the file was imported, so "
                f"some would not be fuzzed; give the target configs=range({len(tuner.configs)})"
            )


def install(engine: Engine, file: Path) -> Autotuning:
    if engine.emulated:
        triton_emulator.activate(engine, file)
    JITFunction._do_compile = compiling()(JITFunction._do_compile)
    load = CompiledKernel._init_handles

    def load_once(kernel: CompiledKernel) -> None:
        if kernel.module is None:
            with compiling():  # On a GPU it builds a launcher with the C compiler.
                load(kernel)

    CompiledKernel._init_handles = load_once
    return Autotuning()
