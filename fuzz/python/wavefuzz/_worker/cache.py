"""Tells the supervisor what a worker is building. fuzz/targets/caches.cpp is the other end."""

import os
from collections.abc import Callable
from pathlib import Path

from wavefuzz import _calls
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop


class Cache:
    """`folder` holds the target's cache directories. Without one, they are the user's own."""

    def __init__(self, engine: Engine, folder: str | None) -> None:
        self._engine = engine
        self._folder = Path(folder) if folder else None
        self._is_warm = self._folder is not None and (self._folder / "warm").exists()
        self._depth = 0
        _calls.compiler_listeners.append(self._mark)

    def warming(self, launch: Callable[[], Json]) -> Json:
        """A library that has caches may fill them in its first call, without a word to us."""
        if self._is_warm:
            return launch()
        self._engine.c.wavefuzz_warming(True)
        self._mark(True)
        try:
            reply = launch()
        finally:
            self._mark(False)
            self._engine.c.wavefuzz_warming(False)
        self._is_warm = "declined" not in reply
        if self._is_warm and self._folder is not None:
            (self._folder / "warm").touch()
        return reply

    def _mark(self, begins: bool) -> None:
        self._depth += 1 if begins else -1
        if self._folder is None:
            return
        mark = self._folder / "building" / str(os.getpid())
        try:
            mark.touch() if self._depth > 0 else mark.unlink(missing_ok=True)
        except OSError as error:
            raise Stop(f"cannot write {mark}: {error.strerror}", MACHINE_CANNOT) from None
