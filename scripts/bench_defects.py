#!/usr/bin/env python3
"""Finds each bundled defect from an empty corpus, once for each seed, and prints a table."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Trial:
    seconds: float
    evaluations: int
    minimized: str


def findings_in(out: str) -> list[Any]:
    return [json.loads(path.read_text()) for path in Path(out).glob("findings/[!.]*/finding.json")]


def trial(args: argparse.Namespace, defect: str, seed: int) -> Trial | None:
    """The time runs from the start of the campaign until the failure is on disk."""
    with tempfile.TemporaryDirectory() as out:
        command = [args.program, "run", defect, "--device", args.device, "--jobs", "2"]
        command += ["--seed", str(seed), "--time", "5m", "--stop-on-finding", "--out", out]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:  # Its reproducer is not waited for.
                if any(args.find_only or f["stage"] != "found" for f in findings_in(out)):
                    run.terminate()
                time.sleep(0.05)
        findings = findings_in(out)
    if not findings:
        return None
    first = min(findings, key=lambda finding: finding["found_after"])
    shrunk = first["minimization"]
    return Trial(
        first["found_after"], shrunk["evaluations"], json.dumps(shrunk["minimized"]["calls"])
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("defects", nargs="*", help="all that the device has, by default")
    parser.add_argument("--program", default=str(Path(__file__).parents[1] / "build/bin/wavefuzz"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--find-only", action="store_true", help="stop before minimizing")
    parser.add_argument("--cases", action="store_true", help="also print the minimized cases")
    args = parser.parse_args()

    listed = json.loads(
        subprocess.check_output([args.program, "list", "--json", "--device", args.device])
    )
    print("| defect | found | median s | slowest s | mean evaluations | distinct minimized |")
    print("|---|---|---|---|---|---|")
    missed = 0
    for defect in args.defects or [d["name"] for d in listed["defects"] if d["available"]]:
        trials = [t for seed in range(1, args.seeds + 1) if (t := trial(args, defect, seed))]
        missed += args.seeds - len(trials)
        cells = [f"`{defect}`", f"{len(trials)}/{args.seeds}"]
        if trials:
            seconds = [t.seconds for t in trials]
            cells += [f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}"]
        cases = Counter(t.minimized for t in trials)
        if trials and not args.find_only:
            cells += [f"{statistics.mean(t.evaluations for t in trials):.0f}", str(len(cases))]
        print(f"| {' | '.join(cells)} |", flush=True)
        for case, count in cases.most_common() if args.cases else []:
            print(f"    {count} x {case}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
