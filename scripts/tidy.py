"""Runs clang-tidy over every C++ and HIP source, many to a translation unit.

Most of its time would otherwise go into the same large headers, again and again.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"


def host_units() -> dict[str, list[str]]:
    """The build's own units with their flags, once each, though it repeats some by device."""
    units: dict[str, list[str]] = {}
    seen: set[str] = set()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        text = Path(entry["file"]).read_text()
        if text in seen or "catch_main" in entry["file"]:
            continue
        seen.add(text)
        words = shlex.split(entry["command"])[1:]
        units[entry["file"]] = words[: words.index("-o")]
    return units


def hip_units() -> dict[str, list[str]]:
    """The host pass parses device code too."""
    record = BUILD / "lib/wavefuzz/amd/compiler.txt"
    if not record.exists():
        print("Skipped the HIP sources: this build has no HIP compiler.")
        return {}
    words = record.read_text().replace("-includeSOURCE", f"-include{ROOT}").splitlines()
    flags = [*words[1:], "-x", "hip", "--offload-host-only"]
    flags += ["-std=c++20", f"-I{ROOT}", f"-I{ROOT}/fuzz/include", f"-I{ROOT}/emulator/include"]
    # The build's clang may define this itself. HIP 6.2 needs it, and clang-tidy's does not.
    flags += ["-D__AMDGCN_WAVEFRONT_SIZE=64"]
    flags += ["-isystem", "/usr/include/eigen3", "-Wno-unused-command-line-argument"]
    folders = "kernels/*", "fuzz/*", "examples", "scripts/bench", "tests/cli"
    return {str(path): flags for folder in folders for path in ROOT.glob(f"{folder}/*.hip")}


def main() -> int:
    def check(unit: tuple[str, list[str]]) -> bool:
        command = [
            sys.argv[1],
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            unit[0],
            "--",
            *unit[1],
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout, done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, (host_units() | hip_units()).items()))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
