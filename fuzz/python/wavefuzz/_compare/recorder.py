"""Notes the calls of some functions, in a process that `wavefuzz record` has started.

It starts before the program does, and so imports PyTorch only once the program has.
"""

import functools
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import json
import os
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

VARIABLE = "WAVEFUZZ_RECORD"
_MOST_NOTES = 1000  # For each function, in each process.


def start(sitecustomize: str) -> None:
    folder = Path(sitecustomize).parent
    request = json.loads(os.environ[VARIABLE])
    watcher = _ImportWatcher()
    if request["emulated"]:
        watcher.after("torch", _emulate)
    for kernel in dict.fromkeys(request["kernels"]):
        watcher.after(kernel.partition(":")[0], _Recorder(kernel, folder).attach)
    sys.meta_path.insert(0, watcher)
    # This has taken the place of any that the interpreter has of its own.
    elsewhere = [path for path in sys.path if Path(path) != folder]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere)
    if hidden and hidden.origin:
        runpy.run_path(hidden.origin)


def _emulate(_torch: ModuleType) -> None:
    from wavefuzz._worker.standalone import emulate_here

    emulate_here()


class _ImportWatcher(importlib.abc.MetaPathFinder):
    def __init__(self) -> None:
        self._waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
        self._finding: set[str] = set()

    def after(self, module: str, action: Callable[[ModuleType], None]) -> None:
        self._waiting.setdefault(module, []).append(action)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self._waiting or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self._waiting[name])
        return spec


class _Loader(importlib.abc.Loader):
    def __init__(self, loader: Any, actions: list[Callable[[ModuleType], None]]) -> None:
        self._loader, self._actions = loader, actions

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for action in self._actions:
            action(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


class _Recorder:
    def __init__(self, kernel: str, folder: Path) -> None:
        self._kernel, self._folder = kernel, folder
        self._seen: set[str] = set()

    def attach(self, module: ModuleType) -> None:
        *owners, name = self._kernel.partition(":")[2].split(".")
        try:
            owner = functools.reduce(getattr, owners, module)
            function = getattr(owner, name)
        except AttributeError as error:
            self._write({"problem": f"{self._kernel}: {error}"})
            return

        @functools.wraps(function)
        def recording(*args: Any, **kwargs: Any) -> Any:
            try:
                self._note(function, args, kwargs)
            except Exception as error:  # The user's program must go on as it would have.
                self._write({"problem": f"a call of {self._kernel} is left out: {error}"})
            return function(*args, **kwargs)

        setattr(owner, name, staticmethod(recording) if inspect.isclass(owner) else recording)
        # A package has it from the module that defines it, and the program may import that one.
        home = sys.modules.get(getattr(function, "__module__", ""))
        if home is not None and vars(home).get(name) is function:
            setattr(home, name, recording)

    def _note(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        import torch
        from torch.utils._pytree import tree_map_only

        from wavefuzz._compare.example import Example
        from wavefuzz._compare.saving import call_text, described
        from wavefuzz._compare.spelling import Speller

        if len(self._seen) >= _MOST_NOTES or torch.compiler.is_compiling():
            return
        key = repr(
            tree_map_only(torch.Tensor, lambda t: (t.shape, t.stride(), t.dtype), (args, kwargs))
        )
        is_capturing = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
        if key in self._seen or is_capturing:
            return
        self._seen.add(key)
        example, speller = Example((args, kwargs), (function,), set()), Speller(set())
        arguments = call_text(example, speller, functools.partial(described, example))
        note = {"kernel": self._kernel, "key": key, "arguments": arguments}
        self._write(
            note
            | {
                "imports": list(speller.imports),
                "definitions": speller.definitions,
                "paths": list(speller.paths),
                "elements": sum(tensor.numel() for tensor in example.tensors.values()),
                "variety": len({size for size in example.slots().values() if size > 2}),
            }
        )

    def _write(self, note: dict[str, Any]) -> None:
        with open(self._folder / f"{os.getpid()}.jsonl", "a", encoding="ascii") as notes:
            print(json.dumps(note), file=notes)
