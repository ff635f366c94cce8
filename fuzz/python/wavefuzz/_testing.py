"""Running the `wavefuzz` program, from a test or from a wheel's command."""

import inspect
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

from wavefuzz._compare.calls import CannotCompare, Comparison
from wavefuzz._operators import targets


@dataclass
class Settings:
    seconds: float | None = None  #: From pytest's --wavefuzz-time.
    is_worker: bool = False


settings = Settings()


def executable() -> str:
    """The program that this package came with: inside a wheel, or around a build or install."""
    package = Path(__file__).resolve().parent
    for home in (package / "_home", *package.parents[3:4]):
        if (home / "bin/wavefuzz").is_file():
            return str(home / "bin/wavefuzz")
    raise FileNotFoundError(
        f"{package} has no wavefuzz program with it; install the wheel, or put "
        "share/wavefuzz/python of a build on PYTHONPATH"
    )


def environment() -> dict[str, str]:
    return {"WAVEFUZZ_PYTHON": sys.executable, **os.environ}


def fuzz(
    target: Comparison | Callable[..., object] | str | os.PathLike[str],
    *,
    seconds: float = 10,
    seed: int | None = None,
    stored: str | os.PathLike[str] | None = None,
    device: str = "auto",
    out: str | os.PathLike[str] | None = None,
) -> None:
    """Replays the cases or findings at `stored`, then fuzzes.

    The test fails on a finding, and on a run that checked too little; warnings become Python's.
    `target` is what `compare` returns, a decorated function, or what `wavefuzz run` takes. With
    `seconds=0` it only replays; otherwise pytest's --wavefuzz-time overrides that.
    The campaign goes to `out`, or else to a temporary folder that stays if it fails.
    """
    __tracebackhide__ = True
    if settings.is_worker:
        return  # It is importing a script that fuzzes at its top level.
    if seconds and settings.seconds is not None:
        seconds = settings.seconds
    if isinstance(target, Comparison):
        from wavefuzz._compare.saving import save  # It needs PyTorch.

        home = Path(tempfile.mkdtemp(prefix="wavefuzz-") if out is None else out)
        try:
            file = save(target, home)
        except CannotCompare as error:
            raise ValueError(f"wf.compare of {target.name}: {error}") from None
        fuzz(file, seconds=seconds, seed=seed, stored=stored, device=device, out=home)
        if out is None:
            rmtree(home)
        return
    if stored is not None and Path(stored).is_dir() and not any(Path(stored).glob("[!.]*")):
        stored = None
    if not seconds and stored is None:
        raise ValueError("with seconds=0 and nothing stored, nothing would be checked")
    variants = [f"@{name}" for t in targets if t.function is target for name in t.variants]
    if callable(target):
        target = f"{inspect.getfile(inspect.unwrap(target))}:{target.__name__}"
    if stored is not None:
        for variant in variants or [""]:
            _run("replay", "--device", device, "--target", f"{target}{variant}", "--", stored)
    if seconds:
        folder = os.fspath(out) if out is not None else tempfile.mkdtemp(prefix="wavefuzz-")
        seeding = [] if seed is None else ["--seed", str(seed)]
        options = ["--device", device, "--time", f"{seconds:f}s", "--out", folder, *seeding]
        _run("run", *options, "--stop-on-finding", "--", target)
        if out is None:
            rmtree(folder)


def _run(verb: str, *arguments: str | os.PathLike[str]) -> None:
    __tracebackhide__ = True
    ran = subprocess.run(
        [executable(), verb, "--json", *arguments],
        env=environment(),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    for warning in json.loads(ran.stdout or "{}").get("warnings", []):
        warnings.warn(warning, stacklevel=3)
    if ran.returncode == 1:
        raise AssertionError(ran.stderr)
    if ran.returncode != 0:
        raise RuntimeError(f"wavefuzz exited with status {ran.returncode}\n{ran.stderr}")
