"""The files of results, and the arguments that some mutants cannot change behaviour."""

import functools
import json
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# Each method that fuzzes, and what WAVEFUZZ_WITHOUT takes away for it.
METHODS = {"wavefuzz": "", "no-feedback": "feedback", "no-solver": "solver"}
SAMPLE_SIZE = 200


def key(row: Row) -> tuple[str, str]:
    return row["target"], row["mutant"]


@functools.cache
def arguments() -> list[tuple[str, str]]:
    """The targets and the code of each mutant that the document argues for."""
    lines = (Path(__file__).parent / "equivalent.md").read_text().splitlines()
    targets, found = "", []
    for line in lines:
        if line.startswith("## "):
            targets = line[3:].strip("`")
        elif line.startswith("    "):
            found += [(pattern, line.strip()) for pattern in targets.split()]
    return found


def has_argument(mutant: Row) -> bool:
    return any(
        fnmatch(mutant["target"], target) and mutant["code"] == code for target, code in arguments()
    )


def is_argued(mutant: Row) -> bool:
    """Whether it is equivalent, by its IR or by an argument."""
    return mutant["fate"] == "equivalent" or (
        mutant["fate"] == "survived" and mutant["reached"] and has_argument(mutant)
    )


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, settings: Row) -> None:
        """Refuses to add to results that were measured in another way."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "settings.json"
        if not path.exists():
            path.write_text(json.dumps(settings))
        earlier = json.loads(path.read_text())
        if others := [name for name in settings if settings[name] != earlier.get(name)]:
            raise SystemExit(f"the results in {self.folder} differ in {others}; give another --out")

    def read(self, name: str) -> list[Row]:
        path = self.folder / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def add(self, name: str, row: Row) -> None:
        with (self.folder / f"{name}.jsonl").open("a") as file:
            print(json.dumps(row), file=file)
        print(name, *key(row), row.get("fate", ""), file=sys.stderr)
