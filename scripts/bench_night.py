#!/usr/bin/env python3
"""Measures on a GPU how much of a campaign's time reaches huge cases, and prints a table.

rate     cases past 2^31 elements in a minute of a default campaign
compare  one case of 2^31 elements under bounds, against bit for bit
start    from `run` to the first call of a Python target, against importing PyTorch
cold     from `run` to DLBlas's 32-bit offset, with no kernel compiled; it needs dlblas==0.0.7
wrap     from `run` to PyTorch 2.11's bug in layer_norm at 2^32 elements, and to its reproducer
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ROOT / "scripts/bench/huge_torch.py"


def wavefuzz(args: argparse.Namespace, *words: object) -> Any:
    """A finding, or a run that checked nothing, is an error here."""
    command = [args.program, *map(str, words), "--device", "gpu", "--json"]
    environment = os.environ | {"WAVEFUZZ_PYTHON": sys.executable}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def timing_in(campaign: Path) -> Any:
    (target,) = json.loads((campaign / "progress/local.json").read_text())["targets"].values()
    return target["tested"]["timing"]


def rate(args: argparse.Namespace, scratch: Path) -> None:
    for name, target in ("moe_permute_bwd",) * 2, ("rms_norm", f"{TARGETS}:rms_norm"):
        limits = "--time", f"{args.seconds}s", "--seed", 1
        ran = wavefuzz(args, "run", target, *limits, "--out", scratch / name)
        (counts,) = ran["targets"].values()
        print(f"| `{name}` | {60 * counts['huge'] / ran['seconds']:,.0f} a minute |")
        for size, spent in timing_in(scratch / name).items():
            stages = ", ".join(f"{stage} {s:.1f} s" for stage, s in spent["seconds"].items())
            print(f"| {spent['checked']:,} {size} | {stages} |", flush=True)


def compare(args: argparse.Namespace, scratch: Path) -> None:
    for rule in "bits", "within", "budget":
        table = scratch / f"{rule}.csv"
        table.write_text("rows,rule\n" + "".join(f"{2**21 + i},{rule}\n" for i in range(40)))
        options = "--shapes", table, "--cases", 1, "--out", scratch / rule
        wavefuzz(args, "run", f"{TARGETS}:nearly_copy", *options)
        large = timing_in(scratch / rule)["large"]
        each = {stage: 1e3 * s / large["checked"] for stage, s in large["seconds"].items()}
        print(
            f"| {rule} | {each['comparing']:.1f} ms comparing | {sum(each.values()):.1f} in all |"
        )


def start(args: argparse.Namespace, scratch: Path) -> None:
    began = time.monotonic()
    subprocess.run([sys.executable, "-c", "import torch; torch.ones(1).cuda()"], check=True)
    imported = time.monotonic()
    os.environ["BENCH_CALLS"] = str(scratch / "calls")
    wavefuzz(args, "run", f"{TARGETS}:timed", "--cases", 1, "--seed", 1, "--out", scratch / "out")
    first = float((scratch / "calls").read_text().split()[0])
    print(f"| PyTorch {imported - began:.1f} s | wavefuzz {first - imported:.1f} s |")


def find(args: argparse.Namespace, scratch: Path, target: str, minimizes: bool) -> None:
    options = "--device", "gpu", "--time", f"{args.seconds}s", "--seed", "1", "--stop-on-finding"
    command = [args.program, "run", target, *options, "--out", str(scratch / "out")]
    own = {"WAVEFUZZ_PYTHON": sys.executable, "WAVEFUZZ_CACHE": str(scratch / "cache")}
    began = time.monotonic()
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout or []:
            if line.endswith("; minimizing\n") or line.startswith(("  fails", "  call")):
                print(f"| {time.monotonic() - began:.1f} s | {line.strip()} |", flush=True)
                if not minimizes:
                    run.terminate()


def cold(args: argparse.Namespace, scratch: Path) -> None:
    find(args, scratch, str(ROOT / "scripts/bench/huge_dlblas.py"), minimizes=False)


def wrap(args: argparse.Namespace, scratch: Path) -> None:
    find(args, scratch, f"{TARGETS}:layer_norm", minimizes=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    benchmarks = {f.__name__: f for f in (rate, compare, start, cold, wrap)}
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("--program", default=str(ROOT / "build/bin/wavefuzz"))
    parser.add_argument("--seconds", type=float, default=60, help="for each campaign")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks[args.what](args, Path(scratch))


if __name__ == "__main__":
    main()
