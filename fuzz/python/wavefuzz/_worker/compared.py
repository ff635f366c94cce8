"""The targets that a file defines with `wf.compare`."""

import contextlib
import linecache
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from wavefuzz import _operators
from wavefuzz._compare.calls import CannotCompare, Comparison, comparisons
from wavefuzz._compare.draft import Draft, drafts_of
from wavefuzz._compare.trial import Device
from wavefuzz._operators import Target
from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import Stop, TooLargeToEmulate, explain
from wavefuzz._worker.standalone import Emulation


def _made_by(file: Path) -> list[Comparison]:
    own = [comparison for made_by, comparison in comparisons if made_by == os.fspath(file)]
    names = [comparison.name for comparison in own]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise Stop(f"{file} has two comparisons named {twice}; give each its own name=")
    return own


def _may_define(comparison: Comparison, name: str) -> bool:
    stem, _, suffix = name.rpartition("_")
    return name == comparison.name or (stem == comparison.name and (suffix.isdigit() or not suffix))


@contextlib.contextmanager
def _on_device(engine: Engine) -> Iterator[None]:
    """No case is running, so the emulator works as for a script, and a fault is an exception."""
    if not engine.emulated:
        yield
        torch.cuda.synchronize()
        return
    engine.emulation = engine.emulation or Emulation(engine)
    try:
        with engine.as_on_a_gpu(), engine.emulation:
            yield
        engine.emulation.raise_deferred()
    except TooLargeToEmulate as error:
        raise CannotCompare(f"the example is too large for the emulator: {error}") from None


def infer_drafts(engine: Engine, file: Path, wanted: str, stored: str) -> list[Draft]:
    """Only for the target `wanted`, if given. A finding's `stored` draft stands in for it."""
    own = _made_by(file)
    chosen = [comparison for comparison in own if _may_define(comparison, wanted)]
    if stored and chosen:
        return [Draft(wanted, stored, [])]
    is_another = any(t.function.__name__ == wanted.partition("@")[0] for t in _operators.targets)
    device = Device(engine.device, partial(_on_device, engine), engine.emulated)
    drafts = []
    for comparison in [] if is_another else chosen or own:
        try:
            drafts += drafts_of(comparison, file, device)
        except CannotCompare as error:
            place = f"{comparison.site.file}:{comparison.site.line}"
            raise Stop(f"{place}: wf.compare of {comparison.name}: {error}") from None
    return drafts


def load_draft(engine: Engine, file: Path, draft: Draft) -> Target:
    """The user's file has been imported already."""
    label = f"{file.with_suffix('')}.{draft.name}.draft.py"
    linecache.cache[label] = (len(draft.text), None, draft.text.splitlines(keepends=True), label)
    module = sys.modules[f"wavefuzz_draft_{draft.name}"] = type(sys)(f"wavefuzz_draft_{draft.name}")
    module.__file__ = label
    before = len(_operators.targets)
    try:
        with engine.as_on_a_gpu():
            exec(compile(draft.text, label, "exec"), vars(module))
        target = _operators.targets[before:][-1]
    except Exception as error:
        raise Stop(f"the draft of {draft.name} cannot be imported:\n{explain(error)}") from None
    # A draft holds a copy of a lambda, and an older draft must see a fix to that too.
    matching = [c for c in _made_by(file) if _may_define(c, draft.name)]
    for comparison in sorted(matching, key=lambda c: c.name == draft.name)[-1:]:
        vars(module).update(kernel=comparison.kernel, reference=comparison.reference)
    return target
