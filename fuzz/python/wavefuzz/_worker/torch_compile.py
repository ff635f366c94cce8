"""Keeps torch.compile from running eager code in place of the code that it should have made."""

import functools
import os
import sys
from contextlib import ExitStack
from typing import Any

from wavefuzz._calls import compiling
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop

#: Releases of PyTorch differ in what they call the first two.
_LIMITS = (
    "recompile_limit",
    "accumulated_recompile_limit",
    "cache_size_limit",
    "accumulated_cache_size_limit",
)
_NO_LIMIT = 2**30
_SWITCHES = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE")


def watch() -> None:
    """Takes effect when torch.compile is first used, since importing its compiler takes seconds."""
    import torch

    original = torch.compile

    @functools.wraps(original)
    def compile_strictly(*args: Any, **kwargs: Any) -> Any:
        for name in _SWITCHES:
            if os.environ.get(name) == "1":
                raise Stop(f"{name}=1 makes torch.compile run eager code; unset it", MACHINE_CANNOT)
        compiled = original(*args, **kwargs)
        forbid_fallback()
        return compiled

    torch.compile = compile_strictly


def forbid_fallback() -> None:
    """A library may set these again at any time, so this comes before each call."""
    if (dynamo := sys.modules.get("torch._dynamo")) is not None:
        _watcher_of(dynamo).refresh()


def forget_shapes() -> None:
    """Once Dynamo has seen a size change, it compiles other kernels than a fresh process would."""
    dynamo = sys.modules.get("torch._dynamo")
    if dynamo is not None and _watcher_of(dynamo).has_compiled:
        dynamo.reset()
        _watcher_of.cache_clear()  # That has dropped its callbacks too.


class _Watcher:
    def __init__(self, dynamo: Any) -> None:
        self._config = dynamo.config
        self.has_compiled = False
        # Otherwise a long compilation would be taken for a hang.
        self._block = ExitStack()
        dynamo.callback_handler.register_start_callback(self._on_start)
        dynamo.callback_handler.register_end_callback(lambda *_: self._block.close())
        self._lift_limits()

    def refresh(self) -> None:
        """Reading the settings is slow, and most targets import Dynamo without compiling."""
        if self.has_compiled:
            self._lift_limits()

    def _on_start(self, *_: object) -> None:
        self.has_compiled = True
        self._lift_limits()
        self._block.enter_context(compiling())

    def _lift_limits(self) -> None:
        for name in _LIMITS:
            if getattr(self._config, name, _NO_LIMIT) != _NO_LIMIT:
                setattr(self._config, name, _NO_LIMIT)
        if self._config.suppress_errors:
            self._config.suppress_errors = False


_watcher_of = functools.cache(_Watcher)
