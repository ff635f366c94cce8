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
    if (dynamo := sys.modules.get("torch._dynamo")) is None:
        return
    _count_as_compiling(dynamo)
    for name in _LIMITS:
        if getattr(dynamo.config, name, _NO_LIMIT) != _NO_LIMIT:
            setattr(dynamo.config, name, _NO_LIMIT)
    if dynamo.config.suppress_errors:
        dynamo.config.suppress_errors = False


@functools.cache
def _count_as_compiling(dynamo: Any) -> None:
    """Otherwise a long compilation would be taken for a hang."""
    block = ExitStack()
    dynamo.callback_handler.register_start_callback(lambda *_: block.enter_context(compiling()))
    dynamo.callback_handler.register_end_callback(lambda *_: block.close())
