"""Running the program on a user's files."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
EXAMPLES, TARGETS = ROOT / "examples", ROOT / "tests/python/targets"


@dataclass
class Ran:
    status: int
    json: dict[str, Any]
    text: str

    def finding(self, target: str) -> Path:
        """The folder of the only finding on this target."""
        (path,) = [f["path"] for f in self.json["findings"] if f["target"].endswith(":" + target)]
        return Path(path)

    def failure(self) -> dict[str, Any]:
        """Of the only case that a replay had."""
        assert self.status == 1, self.text
        (finding,) = self.json["findings"]
        return dict(finding["failure"])


def wavefuzz(*arguments: object, program: Path = BUILD / "bin/wavefuzz") -> Ran:
    command = [str(program), *map(str, arguments), "--json"]
    command += [] if arguments[0] in ("status", "report") else ["--device", "emulator"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    return Ran(ran.returncode, json.loads(ran.stdout or "{}"), ran.stderr)


def fuzz(out: Path, *arguments: object, cases: int) -> Ran:
    return wavefuzz("run", *arguments, "--cases", cases, "--seed", 1, "--out", out)


def write_case(path: Path, operator: str, **parameters: object) -> Path:
    return write(path, {"format": 1, "operator": operator, "calls": [parameters]})


def write(path: Path, value: object) -> Path:
    path.write_text(json.dumps(value))
    return path


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def minimized(finding: Path) -> dict[str, Any]:
    (call,) = read(finding / "minimized.json")["calls"]
    return {name: value for name, value in call.items() if name != "values"}
