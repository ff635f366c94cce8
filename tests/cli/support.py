"""Runs the built program as a user would."""

import functools
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WAVEFUZZ_TEST_BUILD", ROOT / "build")).resolve() / "bin"
DEVICE = os.environ.get("WAVEFUZZ_TEST_DEVICE", "emulator")
FAULTY = Path(__file__).with_name("faulty.hip")
DEFECTS = sorted(patch.stem for patch in ROOT.glob("kernels/*/defects/*.patch"))
FULL = "WAVEFUZZ_TEST_FULL" in os.environ


def lacks(why):
    """Skips a test that this machine cannot run. CI must be able to run them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def command(verb, *words):
    device = [] if verb in ("status", "report") or "--device" in words else ["--device", DEVICE]
    return [str(word) for word in (BIN / "wavefuzz", verb, *device, *words)]


def wavefuzz(verb, *words, status, **options):
    done = subprocess.run(command(verb, *words), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def result(verb, *words, status):
    return json.loads(wavefuzz(verb, *words, "--json", status=status).stdout)


def start(verb, *words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
    return subprocess.Popen(command(verb, *words), **options)


def wait_until(condition):
    """The limit only keeps a broken build from waiting for ever."""
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def faulty(name):
    return f"{FAULTY}:{name}"


def read(path):
    return json.loads(Path(path).read_text())


def is_complete(finding):
    try:
        return read(finding / "finding.json")["stage"] == "complete"
    except FileNotFoundError:
        return False  # It was merged into another.


def write_case(path, operator, *calls):
    path.write_text(json.dumps({"format": 1, "operator": operator, "calls": calls}))
    return path


def corpus_case(defect):
    operator, name = defect.split("@")
    return ROOT / "corpus" / operator / f"{name}.json"


def require_available(defect):
    (entry,) = (d for d in listing()["defects"] if d["name"] == defect)
    if not entry["available"]:
        pytest.skip(str(entry["unavailable_on"]))


@functools.cache
def listing():
    return result("list", status=0)
