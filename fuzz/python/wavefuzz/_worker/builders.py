"""Compiles Triton's kernels in forked processes, which leave them in Triton's cache on disk."""

import contextlib
import os
import threading
from collections.abc import Callable
from typing import Any

from wavefuzz import _calls
from wavefuzz._worker import processes


class Postponed(BaseException):
    """The call needs a kernel that another process is compiling."""

    def __init__(self, builder: int) -> None:
        self.builder = builder


class _Built(BaseException):
    """The cache has been filled since Triton looked."""


def fork() -> int:
    """The child must not use a GPU, and ends with its parent."""
    if (child := processes.fork()) == 0:
        processes.end_with_parent()
        _calls.compiler_listeners.clear()  # They speak for the worker.
    return child


class Builders:
    def __init__(self) -> None:
        self.may_postpone = False
        self.launching = False  # Only a plain launch is safe to give up, and no other compiler.
        self._started: dict[str, int | None] = {}  # For each kernel its builder, until that ends.
        self._is_builder = False

    def install(self, triton: Any) -> None:
        source = triton.compiler.ASTSource
        compile_, make_ir = triton.compiler.compile, source.make_ir

        def making_ir(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            """Triton gets here only if its cache lacks the kernel."""
            if self.launching and threading.current_thread() is threading.main_thread():
                options = [argument for argument in args if hasattr(argument, "num_warps")]
                self._hand_over(f"{kernel.hash()} {options}")
            return make_ir(kernel, *args, **kwargs)

        def compiling(*args: Any, **kwargs: Any) -> Any:
            with contextlib.suppress(_Built):
                return self._compile(triton, lambda: compile_(*args, **kwargs))
            return compile_(*args, **kwargs)

        source.make_ir = making_ir
        triton.compile = triton.compiler.compile = compiling

    def _compile(self, triton: Any, compile_: Callable[[], Any]) -> Any:
        try:
            kernel = compile_()
            if self._is_builder:  # On a GPU, the C compiler takes as long again for the launcher.
                triton.runtime.driver.active.launcher_cls(kernel.src, kernel.metadata)
        finally:
            if self._is_builder:  # The worker meets any error itself, when it tries again.
                os._exit(0)
        return kernel

    def _hand_over(self, key: str) -> None:
        """Returns in whichever process is to compile the kernel."""
        if (builder := self._started.get(key)) is not None:
            if self.may_postpone and self._is_running(key, builder, os.WNOHANG):
                raise Postponed(builder)
            self._is_running(key, builder, 0)
            raise _Built
        if not self.may_postpone or key in self._started:
            return
        for other, process in self._started.items():
            if process is not None:
                self._is_running(other, process, os.WNOHANG)
        if builder := fork():
            self._started[key] = builder
            raise Postponed(builder)
        self._is_builder, self.launching = True, False
        os.nice(10)

    def _is_running(self, key: str, builder: int, options: int) -> bool:
        with contextlib.suppress(ChildProcessError):
            if os.waitpid(builder, options)[0] == 0:
                return True
        self._started[key] = None
        return False


builders = Builders()
