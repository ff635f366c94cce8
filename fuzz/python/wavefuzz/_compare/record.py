"""`wavefuzz record`: runs a command with `recorder.py` in each process, and writes the file."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from wavefuzz._compare.recorder import VARIABLE
from wavefuzz._worker.errors import BAD_INPUT

_MOST_EXAMPLES = 16
_START = """\
import sys
sys.path.append({package!r})
from wavefuzz._compare.recorder import start
start(__file__)
"""


def main(text: str) -> None:
    request = json.loads(text)
    out, kernels = Path(request["out"]), request["kernels"]
    for name in [*kernels, *request["references"]]:
        module, _, function = name.partition(":")
        if not all(part.isidentifier() for part in f"{module}.{function}".split(".")):
            _fail(f"{name!r}: give MODULE:FUNCTION, as in my_library.norms:rms_norm")
    if out.suffix != ".py" or not out.parent.is_dir():
        _fail(f"--out {out}: give a .py file in a folder that exists")
    status, notes = _run(request)
    if status != 0:
        print(f"note: the command exited with status {status}", file=sys.stderr)
    for problem in dict.fromkeys(note["problem"] for note in notes if "problem" in note):
        print(f"note: {problem}", file=sys.stderr)
    calls = {kernel: [n for n in notes if n.get("kernel") == kernel] for kernel in kernels}
    if missing := [kernel for kernel in kernels if not calls[kernel]]:
        message = f"no call of {', '.join(missing)} was recorded; "
        message += "name the module that the command imports"
        if len(missing) == len(kernels):
            _fail(message)
        print(f"error: {message}", file=sys.stderr)
    try:
        out.write_text(_file_text(request, calls), encoding="utf-8")
    except OSError as error:
        _fail(f"cannot write {out}: {error.strerror}")
    for kernel in [kernel for kernel in kernels if calls[kernel]]:
        count, kept = len({n["key"] for n in calls[kernel]}), len(_chosen(calls[kernel]))
        print(f"{kernel}: kept {kept} of {count} different calls")
    print(f"wrote {out}; fuzz it with: wavefuzz run {shlex.quote(str(out))}")
    sys.exit(BAD_INPUT if missing else 0)


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)


def _run(request: dict[str, Any]) -> tuple[int, list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory(prefix="wavefuzz-record-") as folder:
        package = str(Path(__file__).parents[2])
        Path(folder, "sitecustomize.py").write_text(
            _START.format(package=package), encoding="utf-8"
        )
        path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path, VARIABLE: json.dumps(request)}
        if request["emulated"]:
            environment |= {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
        try:
            status = subprocess.run(request["command"], env=environment, check=False).returncode
        except OSError as error:
            _fail(f"cannot run {request['command'][0]}: {error.strerror}")
        except KeyboardInterrupt:
            status = 130  # A server never ends by itself, and its calls so far are worth having.
        lines = [
            line
            for f in sorted(Path(folder).glob("*.jsonl"))
            for line in f.read_text().splitlines()
        ]
    return status, [json.loads(line) for line in lines if line.endswith("}")]


def _chosen(notes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The most telling comes first, since sizes are inferred from it. The rest span all sizes."""
    unique = sorted({note["key"]: note for note in notes}.values(), key=lambda n: n["elements"])
    first = max(unique, key=lambda note: (note["elements"] < 2**24, note["variety"]))
    unique.remove(first)
    count = min(len(unique), _MOST_EXAMPLES - 1)
    return [first, *(unique[(i + 1) * len(unique) // count - 1] for i in range(count))]


def _file_text(request: dict[str, Any], calls: dict[str, list[dict[str, Any]]]) -> str:
    imports, paths, parts = {"import torch", "import wavefuzz as wf"}, [], []
    names: list[str] = []
    for kernel, reference in zip(request["kernels"], request["references"], strict=True):
        functions = [name.replace(":", ".") for name in (kernel, reference)]
        name = stem = functions[0].removesuffix(".apply").rpartition(".")[2]
        while name in names:
            name = f"{stem}{len(names) + 1}" if name == stem else name + "_"
        names.append(name)
        for note in _chosen(calls[kernel]) if calls[kernel] else []:
            imports |= {f"import {n.partition(':')[0]}" for n in (kernel, reference)}
            imports |= set(note["imports"])
            paths += note["paths"]
            parts += [d + "\n" for d in note["definitions"] if d + "\n" not in parts]
            arguments = [*functions, *note["arguments"], f'name="{name}"']
            parts.append("wf.compare(\n" + "".join(f"    {a},\n" for a in arguments) + ")\n")
    head = (
        '"""Calls that `wavefuzz record` noted. Data is random, but for small integer tables."""\n'
    )
    if paths:
        head += f"\nimport sys\n\nsys.path[:0] = {list(dict.fromkeys(paths))!r}\n"
    lines = sorted(imports, key=lambda line: (line.startswith("from"), line))
    return "\n".join([head, *lines, "", "torch.manual_seed(0)\n", *parts])
