#!/usr/bin/env python3
"""Measures how fast cases are checked, and prints a table. Keep the machine otherwise idle.

targets    small cases a second on each bundled target, and where the time goes
scaling    the same rate on the emulator, with two cores against one
bags       small embedding bags, against Hypothesis driving PyTorch; run it with a Python that has
           both, such as build/venv/bin/python
huge       the whole check of a permute backward of 38,000 x 8 x 7,168
bandwidth  the permutation and embedding kernels against a copy
"""

import argparse
import importlib.util
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BENCH = ROOT / "scripts/bench"
HUGE = {"tokens": 38000, "top_k": 8, "hidden": 7168}


class Bench:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch

    def wavefuzz(self, verb: str, *words: object) -> str:
        """A finding, or a run that checked nothing, is an error here."""
        device = [] if verb == "status" else ["--device", self.args.device]
        command = [self.args.program, verb, *device, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    def bundled(self) -> list[str]:
        return [each["name"] for each in json.loads(self.wavefuzz("list", "--json"))["operators"]]

    def fuzz(self, target: object, jobs: int = 1) -> Any:
        """The timing of a campaign on one target."""
        out = tempfile.mkdtemp(dir=self.scratch)
        limits = "--time", f"{self.args.seconds}s", "--seed", self.args.seed, "--jobs", jobs
        self.wavefuzz("run", target, "--out", out, *limits)
        timing = json.loads(self.wavefuzz("status", out, "--json"))["targets"][0]["timing"]
        if "small" not in timing:
            sys.exit(f"{target} got to no small case; give more --seconds")
        return timing

    def targets(self) -> None:
        rates: list[float] = []
        for name in self.bundled():
            timing = self.fuzz(name)
            small = Counter[str](timing["small"]["seconds"])
            total = sum(sum(each["seconds"].values()) for each in timing.values())
            if not rates:
                heading("name", "small cases a second", *small, "small cases' share of the time")
            rates.append(small_rate(timing))
            shares = [f"{seconds / sum(small.values()):.0%}" for seconds in small.values()]
            row(f"`{name}`", f"{rates[-1]:,.0f}", *shares, f"{sum(small.values()) / total:.0%}")
        row("median", f"{statistics.median(rates):,.0f}")

    def scaling(self) -> None:
        heading("target", "one core", "two cores", "ratio")
        ratios = []
        for name in self.bundled():
            one, two = (jobs * small_rate(self.fuzz(name, jobs)) for jobs in (1, 2))
            ratios.append(two / one)
            row(f"`{name}`", f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}")
        row("median", "", "", f"{statistics.median(ratios):.2f}")

    def bags(self) -> None:
        os.environ.update(WAVEFUZZ_FLAGS=f'"-I{ROOT}"', WAVEFUZZ_PYTHON=sys.executable)
        for target in "bags.hip", "bags.py":
            log = self.scratch / f"{target}.sizes"
            os.environ["BAG_SIZES"] = str(log)
            timing = self.fuzz(BENCH / target)
            ours, small = small_rate(timing), timing["small"]
            device = "cpu" if self.args.device == "emulator" else "cuda"
            baseline = sys.executable, BENCH / "hypothesis_bags.py", device, log
            theirs = float(subprocess.check_output(baseline, cwd=self.scratch))
            sizes = [list(map(int, line.split())) for line in log.read_text().splitlines()]
            mean = statistics.mean(width * sum(lengths) for width, *lengths in sizes)
            figures = {
                "mean elements gathered": f"{mean:,.0f}",
                "cases a second": f"{ours:,.0f}",
                "Hypothesis": f"{theirs:,.0f}",
                "ratio": f"{ours / theirs:.1f}",
            }
            for stage, seconds in small["seconds"].items():
                figures[f"µs {stage}"] = f"{seconds / small['checked'] * 1e6:.0f}"
            if target == "bags.hip":
                heading("target", *figures)
            row(target, *figures.values())

    def huge(self) -> None:
        def replay(count: int) -> Any:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            for seed in range(count):
                case = {"format": 1, "operator": "moe_permute_bwd", "seed": seed, "calls": [HUGE]}
                (folder / f"{seed}.json").write_text(json.dumps(case))
            return json.loads(self.wavefuzz("replay", folder, "--json"))

        # The difference leaves out starting the device and mapping its memory.
        more = 100 if self.args.device != "emulator" else 2
        first, rest = replay(1), replay(1 + more)
        heading("ms for each", "checked whole", "partly checked", "most MiB resident")
        row(
            f"{(rest['seconds'] - first['seconds']) / more * 1e3:.1f}",
            rest["passed"],
            rest["partial"],
            resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024,
        )

    def bandwidth(self) -> None:
        sources = [*ROOT.glob("kernels/permute/*.hip"), *ROOT.glob("kernels/embedding/*.hip")]
        flags = "-O2", "-std=c++17", "-ffp-contract=off", f"-I{ROOT}"
        self.wavefuzz("cc", *flags, BENCH / "bandwidth.hip", *sources, "-o", self.scratch / "bench")
        subprocess.run([self.scratch / "bench"], check=True)


def small_rate(timing: dict[str, Any]) -> float:
    """For each worker."""
    return float(timing["small"]["checked"] / sum(timing["small"]["seconds"].values()))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*titles: str) -> None:
    row(*titles)
    print("|---" + "|---:" * (len(titles) - 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["targets", "scaling", "bags", "huge", "bandwidth"])
    parser.add_argument("--program", default=str(ROOT / "build/bin/wavefuzz"))
    parser.add_argument("--device", choices=["emulator", "gpu"], required=True)
    parser.add_argument("--seconds", type=float, default=10, help="for each campaign")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not shutil.which(args.program):
        parser.error(f"there is no program {args.program}; scripts/fuzz.sh builds it")
    if args.what == "bags" and not all(map(importlib.util.find_spec, ["torch", "hypothesis"])):
        parser.error(f"{sys.executable} lacks PyTorch or Hypothesis")
    with tempfile.TemporaryDirectory() as scratch:
        getattr(Bench(args, Path(scratch)), args.what)()


if __name__ == "__main__":
    main()
