"""A node of three mock AMD GPUs, each of them the emulator's worker behind a script.

The supervisor is the real one, in a private mount namespace that has a /dev/kfd.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, is_complete, read, wait_until, wavefuzz

PRIVATE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
WITH_KFD = """
mkdir -p dev && touch dev/kfd dev/null dev/urandom &&
mount --bind /dev/null dev/null && mount --bind /dev/urandom dev/urandom &&
mount --rbind dev /dev && exec "$@"
"""
WORKER = """#!/bin/sh
export MOCK_JOB=$(grep -o '"job":"[a-z]*"' /proc/self/fd/0 | cut -d '"' -f 4)
echo "$HIP_VISIBLE_DEVICES $MOCK_JOB" >>jobs
if [ "$MOCK_JOB" = device ]; then
  gpu='{"name": "Mock", "architecture": "gfx942"}'
  printf '{"event": "result", "runtime": 1, "driver": 2, "devices": [%s]}\\n' "$gpu,$gpu,$gpu" >&3
  exit
fi
[ -e "broken-$HIP_VISIBLE_DEVICES" ] && echo "the GPU does not answer" && exit 1
# A GPU that is being fuzzed has no memory left for a guest.
exec 9>"busy-$HIP_VISIBLE_DEVICES"
[ "$MOCK_JOB" = fuzz ] && flock 9
if [ "$MOCK_JOB" = replay ] && ! flock -n -s 9; then
  printf '{"event": "verdict", "status": "skipped"}\\n{"event": "result"}\\n' >&3
  exit
fi
exec "$EMULATOR_WORKER"
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    home = tmp_path_factory.mktemp("node")
    if subprocess.run([*PRIVATE, WITH_KFD, "sh", "true"], cwd=home).returncode != 0:
        pytest.skip("this machine allows no private mount for a /dev/kfd")
    (home / "lib/wavefuzz/amd").mkdir(parents=True)
    (home / "lib/wavefuzz/amd/worker").write_text(WORKER)
    (home / "lib/wavefuzz/amd/worker").chmod(0o755)
    (home / "share").symlink_to(BIN.parent / "share")
    (home / "bin").mkdir()
    shutil.copy(BIN / "wavefuzz", home / "bin")
    headers = BIN.parent / "share/wavefuzz/source/fuzz/include"
    source = Path(__file__).with_name("gpus.hip")
    flags = "--device", "emulator", "-std=c++20", "-fPIC", "-shared", "--coverage", f"-I{headers}"
    wavefuzz("cc", *flags, source, "-o", home / "gpus.so", status=0)
    return home


def start(node, target, *words, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_VISIBLE_DEVICES")}
    worker = str(BIN.parent / "lib/wavefuzz/emulator/worker")
    command = [node / "bin/wavefuzz", "run", f"{node}/gpus.so:{target}", "--json", *words]
    return subprocess.Popen(
        [*PRIVATE, WITH_KFD, "sh", *map(str, command)],
        env={**inherited, "EMULATOR_WORKER": worker, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(run, status):
    output, text = run.communicate()
    assert run.returncode == status, text
    return json.loads(output), text


def run_until(condition, status, *arguments, **variables):
    with start(*arguments, "--time", "8h", **variables) as run:
        try:
            wait_until(lambda: run.poll() is not None or condition())
        finally:
            run.terminate()
        return finish(run, status)


def gpus_that(job):
    lines = Path("jobs").read_text().splitlines() if Path("jobs").exists() else []
    return sorted({line.split(" ")[0] for line in lines if line.endswith(" " + job)})


def findings():
    folders = filter(is_complete, Path().glob("wavefuzz-out/findings/[!.]*"))
    return [read(folder / "finding.json") for folder in folders]


def has_checked_cases():
    path = Path("wavefuzz-out/progress/local.json")
    return path.exists() and any(t["counts"]["passed"] for t in read(path)["targets"].values())


@pytest.mark.parametrize(
    ("device", "variables", "used"),
    [("gpu", {}, ["0", "1", "2"]), ("gpu:0,2", {"HIP_VISIBLE_DEVICES": "7,5,3"}, ["3", "7"])],
)
def test_every_visible_gpu_is_used(node, device, variables, used):
    def is_done():
        return gpus_that("fuzz") == used and has_checked_cases()

    run_until(is_done, 0, node, "correct", "--device", device, **variables)
    assert gpus_that("fuzz") == used
    assert len(gpus_that("warm")) == 1


def test_a_failure_on_every_gpu_is_one_finding_and_no_gpus_own(node):
    finish(start(node, "wrong_everywhere", "--cases", 300), 1)
    assert [finding["only_on"] for finding in findings()] == [""]


def test_a_failure_on_one_gpu_is_marked_as_such(node):
    _, text = run_until(findings, 1, node, "wrong_on_1")
    (finding,) = findings()
    assert (finding["only_on"], finding["environment"]["gpu"]) == ("gpu:1 of local", 1)
    assert "suspect the hardware" in text


def test_it_does_not_hide_a_failure_on_all_that_looks_alike(node):
    def has_both():
        if findings():
            Path("wrong-on-all").touch()
        return len(findings()) == 2

    run_until(has_both, 1, node, "wrong_on_1")
    assert sorted(finding["only_on"] for finding in findings()) == ["", "gpu:1 of local"]


@pytest.mark.parametrize("kind", ["fault", "hang"])
def test_a_gpu_that_breaks_is_retired_and_the_others_finish_its_work(node, kind):
    if kind == "hang":
        Path("by-hanging").touch()
    _, text = run_until(findings, 1, node, "breaks_1", "--hang-timeout", 3)
    assert "gpu:1 fails its health check, and is retired" in text
    assert [(f["kind"], f["only_on"]) for f in findings()] == [(kind, "gpu:1 of local")]
    assert "no longer fuzzed" not in text


def test_the_cases_of_a_broken_gpu_go_to_the_others(node):
    Path("broken-0").touch()
    done, _ = finish(start(node, "correct", "--cases", 300), 0)
    assert done["passed"] == 300


def test_with_no_gpu_left_the_run_ends(node):
    for gpu in range(3):
        Path(f"broken-{gpu}").touch()
    done, _ = finish(start(node, "correct", "--time", "8h"), 3)
    assert "none is left" in done["error"]
