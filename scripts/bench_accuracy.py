#!/usr/bin/env python3
"""Measures the error budget on other people's kernels, and prints a table.

alarms   what it says of correct kernels, with default data and no tolerance
mutants  how many planted bugs it kills, beside a tolerance of 1e-2 and FlashAttention's rule

WAVEFUZZ_PYTHON needs PyTorch, Triton and liger-kernel==0.8.7.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FILES = [ROOT / f"scripts/bench/approximate_{name}.py" for name in ("torch", "triton")]


def wavefuzz(args: argparse.Namespace, *words: object, **variables: str) -> Any:
    command = [args.program, *map(str, words), "--json"]
    ran = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    return json.loads(ran.stdout)


def targets_in(file: Path, only: str) -> list[str]:
    names = re.findall(r"^def (\w+)", file.read_text(), re.MULTILINE)
    return [f"{file}:{name}" for name in names if re.search(only, name)]


def alarms(args: argparse.Namespace) -> None:
    def fuzz(target: str) -> None:
        name = target.rpartition(":")[2]
        out = args.out / name
        limits = "--cases", args.cases, "--time", f"{args.seconds}s", "--seed", args.seed
        options = "--device", args.device, "--jobs", 1, "--memory-limit", "4G", "--out", out
        ran = wavefuzz(args, "run", target, *limits, *options, BENCH_RULE=args.rule)
        (tested,) = wavefuzz(args, "status", out)["targets"]
        ill_posed = tested["ill_posed"] / max(tested["ill_posed"] + tested["compared"], 1)
        kinds = ", ".join(sorted(finding["kind"] for finding in ran["findings"]))
        said = kinds or ran.get("error", "")
        print(f"| `{name}` | {ran['cases']:,} | {ill_posed:.1%} | {said} |", flush=True)

    print("| kernel | cases | ill-posed elements | findings |\n|---|---:|---:|---|")
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(fuzz, [target for file in FILES for target in targets_in(file, args.only)]))


def mutants(args: argparse.Namespace) -> None:
    options = "--sample", args.sample, "--seed", args.seed, "--time", f"{args.seconds}s"
    words = "mutate", *targets_in(FILES[1], args.only), *options, "--jobs", args.jobs
    ran = wavefuzz(args, *words, "--out", args.out, BENCH_RULE=args.rule, BENCH_NARROW="1")
    print("| mutant | change | fate |\n|---|---|---|")
    for mutant in ran.get("mutants", []):
        print(f"| {mutant['mutant']} | `{mutant['change']}` | {mutant['fate']} |")
    if "mutants" not in ran:
        print(ran.get("error") or "the rule gives a false alarm on a kernel with no mutation")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["alarms", "mutants"])
    parser.add_argument("--program", default=str(ROOT / "build/bin/wavefuzz"))
    parser.add_argument("--device", choices=["emulator", "gpu"], default="emulator")
    parser.add_argument("--rule", choices=["budget", "tolerance", "flash"], default="budget")
    parser.add_argument("--only", default="", help="a pattern for the names of targets")
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=30, help="for each kernel or mutant")
    parser.add_argument("--cases", type=int, default=2000, help="the most for each kernel")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, help="where the campaigns stay")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.out = args.out or Path(scratch)
        {"alarms": alarms, "mutants": mutants}[args.what](args)


if __name__ == "__main__":
    main()
