#!/usr/bin/env python3
"""Measures which mutants and defects the fuzzer finds, with and without its parts, on one core.

measure   the sample of mutants that the score is taken from
study     another sample, to look at when improving the fuzzer
defects   the bundled defects
coverage  the edges of device code that each target takes in 60 s
table     prints what there is

Each result is a line in a file under --out. A second run goes on where the first stopped, if the
build and the settings are the same. Run a sample with the default --method before the others.
"""

import argparse
import hashlib
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from power import practice
from power.results import METHODS, SAMPLE_SIZE, Results, Row, is_argued, key
from power.tables import print_tables

SEED = 20261225
# The seed orders all mutants. The first 600 and the last 120 have been fuzzed to improve the
# fuzzer, so the measured sample is the 148 between them and the 52 before those.
SAMPLE_STARTS = {"measure": 548, "study": 0}
BATCH = 12


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.results = Results(args.out)
        self.emulator = args.build / "lib/wavefuzz/emulator"

    def begin(self) -> None:
        build = hashlib.sha256()
        for path in [self.emulator / "worker", *sorted(self.emulator.glob("kernels/*.so"))]:
            if "@" not in path.name:
                build.update(path.read_bytes())
        settings = {"--seconds": self.args.seconds, "--fuzz-seed": self.args.fuzz_seed}
        self.results.begin(settings | {"build": build.hexdigest()})

    def wavefuzz(self, *words: object, **environment: str) -> Any:
        command = [self.args.build / "bin/wavefuzz", *words, "--device", "emulator", "--json"]
        done = subprocess.run(
            list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
        )
        if done.returncode == 2 or not done.stdout:
            sys.exit(done.stderr)
        return json.loads(done.stdout)

    def pending(self, name: str, rows: list[Row]) -> list[Row]:
        done = {key(row) for row in self.results.read(name)}
        return [row for row in rows if key(row) not in done]

    def code_of(self, mutant: Row) -> str:
        """Names a mutant by its text, so that an argument outlives a change of line numbers."""
        path = self.args.build / "share/wavefuzz/source" / mutant["file"]
        *earlier, line = path.read_text().splitlines()[: mutant["line"]]
        column = mutant["column"] - 1
        text = f"{line[:column]}»{line[column:]}".strip()
        twins = [each.strip() for each in earlier].count(line.strip())
        return f"{mutant['kind']} {path.name}: {text}" + (f" #{twins + 1}" if twins else "")

    def fuzz(self, method: str, mutants: list[Row]) -> Iterator[Row]:
        for target in sorted({m["target"] for m in mutants}):
            only = [f"--only={m['mutant']}" for m in mutants if m["target"] == target]
            for first in range(0, len(only), BATCH):
                words = [
                    "--seed",
                    self.args.fuzz_seed,
                    "--time",
                    self.args.seconds,
                    "--jobs",
                    self.args.jobs,
                ]
                words += only[first : first + BATCH]
                result = self.wavefuzz(
                    "mutate", target, *words, "--checkers", "none", WAVEFUZZ_WITHOUT=METHODS[method]
                )
                if "mutants" not in result:
                    sys.exit(f"{target} has no score: {result}")
                yield from result["mutants"]

    def practise(self, target: str, **environment: str) -> Row:
        """Runs the fixed list until a test fails."""
        operator = target.split("@")[0]
        calls = practice.CALLS[operator]
        for first in range(0, len(calls), BATCH):
            with tempfile.TemporaryDirectory() as folder:
                for i, call in enumerate(calls[first : first + BATCH]):
                    case = {"format": 1, "operator": operator, "data": "normal", "calls": [call]}
                    Path(folder, f"{i:02}.json").write_text(json.dumps(case))
                words = ["replay", folder, "--target", target, "--checkers", "none"]
                result = self.wavefuzz(*words, **practice.ENVIRONMENT, **environment)
            if len(result.get("results", [])) != i + 1 or result["declined"]:
                sys.exit(f"the fixed list did not run: {result}")
            kinds = [f["kind"] for f in result["findings"] if f["kind"] not in practice.UNSEEN]
            # These calls are small, so the emulator gives up on one only if it does not end.
            if kinds or result["skipped"]:
                return {"fate": "killed", "reason": (kinds or ["hang"])[0]}
        return {"fate": "survived"}

    def practise_mutants(self, mutants: list[Row]) -> Iterator[Row]:
        for target in sorted({m["target"] for m in mutants}):
            if self.practise(target)["fate"] != "survived":
                sys.exit(f"the correct {target} fails the fixed list")
            for mutant in (m for m in mutants if m["target"] == target):
                with tempfile.NamedTemporaryFile() as image:
                    library = self.emulator / f"kernels/{target}.so"
                    words = ["build", library, mutant["mutant"], image.name]
                    subprocess.run([self.emulator / "hipemu-mutate", *words], check=True)
                    yield mutant | self.practise(target, HIPEMU_MUTANT=image.name)

    def mutants(self, sample: str, method: str) -> None:
        listed = self.wavefuzz("mutate", "--list", "--sample", "all", "--seed", SEED)["mutants"]
        mutants = listed[SAMPLE_STARTS[sample] :][:SAMPLE_SIZE]
        if method != "wavefuzz":
            # Each of these would use up all of its time. The unreached count as survivors.
            first = self.results.read(f"{sample}-wavefuzz")
            spared = {key(m) for m in first if is_argued(m) or not m["reached"]}
            mutants = [m for m in mutants if key(m) not in spared]
        name = f"{sample}-{method}"
        mutants = self.pending(name, mutants)
        rows = (
            self.practise_mutants(mutants) if method == "practice" else self.fuzz(method, mutants)
        )
        for row in rows:
            self.results.add(name, row | {"code": self.code_of(row)})

    def defects(self, method: str) -> None:
        names = [defect["name"] for defect in self.wavefuzz("list")["defects"]]
        seeds = [0] if method == "practice" else range(1, 4)
        rows = [{"target": name, "mutant": seed} for name in names for seed in seeds]
        for row in self.pending(f"defects-{method}", rows):
            if method == "practice":
                row |= self.practise(row["target"])
            else:
                row |= self.find(row["target"], row["mutant"], METHODS[method])
            self.results.add(f"defects-{method}", row)

    def find(self, defect: str, seed: int, without: str) -> Row:
        """Plain libFuzzer stops at the first failure, and the system can count its CPU time."""
        self.wavefuzz("mutate", defect, "--list")  # Builds it.
        program = self.args.build / f"bin/fuzz_{defect.split('@')[0]}"
        switches = {"DEVICE": "emulator", "TARGET": defect, "WITHOUT": without, "NO_BUILD": "1"}
        before = cpu_seconds()
        done = subprocess.run(
            [program, f"-seed={seed}", "-exact_artifact_path=/dev/null"],
            env=os.environ | {f"WAVEFUZZ_{name}": value for name, value in switches.items()},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (self.args.seconds,) * 2),
            capture_output=True,
            text=True,
        )
        if f"\n{defect}: " in done.stderr:
            return {"fate": "killed", "seconds": cpu_seconds() - before}
        if done.returncode != -signal.SIGKILL:
            sys.exit(done.stderr)
        return {"fate": "survived"}

    def coverage(self, method: str) -> None:
        name = f"coverage-{method}"
        for row in self.pending(name, [{"target": t, "mutant": ""} for t in practice.CALLS]):
            with tempfile.TemporaryDirectory() as out:
                words = ["--time", "60s", "--jobs", 1, "--seed", SEED, "--out", out]
                if self.wavefuzz("run", row["target"], *words, WAVEFUZZ_WITHOUT=METHODS[method])[
                    "findings"
                ]:
                    sys.exit(f"{row['target']} has a finding")
                report = [self.args.build / "bin/wavefuzz", "report", out, "--json"]
                (target,) = json.loads(subprocess.check_output(report, stderr=subprocess.DEVNULL))[
                    "targets"
                ]
            self.results.add(name, row | target["edges"] | {"cases": target["cases"]})


def main() -> None:
    root = Path(__file__).resolve().parents[1]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=[*SAMPLE_STARTS, "defects", "coverage", "table"])
    parser.add_argument("--method", choices=[*METHODS, "practice"], default="wavefuzz")
    parser.add_argument("--seconds", type=int, default=20, help="for each mutant or defect")
    parser.add_argument("--fuzz-seed", type=int, default=SEED, help="the sample stays the same")
    parser.add_argument("--jobs", type=int, default=1, help="mutants at a time, a core for each")
    parser.add_argument("--build", type=Path, default=root / "build")
    parser.add_argument("--out", type=Path, default=root / "build/power")
    args = parser.parse_args()

    if (args.step, args.method) == ("coverage", "practice"):
        parser.error("only a method that fuzzes has coverage")
    if args.seconds < 1:
        parser.error("--seconds must be at least 1")
    if args.step == "table":
        print_tables(Results(args.out))
        return

    bench = Bench(args)
    if not (bench.emulator / "worker").exists():
        parser.error(f"{args.build} holds no build for the emulator; scripts/test.sh makes one")
    cache = (args.build / "CMakeCache.txt").read_text()
    if args.method != "wavefuzz" and "WAVEFUZZ_BENCHMARK_SWITCHES:BOOL=ON" not in cache:
        parser.error(f"configure {args.build} with -DWAVEFUZZ_BENCHMARK_SWITCHES=ON")
    bench.begin()
    if args.step in SAMPLE_STARTS:
        bench.mutants(args.step, args.method)
    elif args.step == "defects":
        bench.defects(args.method)
    else:
        bench.coverage(args.method)


if __name__ == "__main__":
    main()
