"""What `submit` asks of Slurm, as a mock sbatch sees it, and what its task does after `doctor`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, wavefuzz

SBATCH = """#!/bin/sh
echo "$SBATCH_GPUS $*" >>asked
case "$*" in *report.sh) [ -e refuses-report ] && echo "a GPU is required" && exit 1; esac
echo 7
"""
#: As a prefix, it stands in for wavefuzz on a node.
NODE = """#!/bin/sh
shift
[ "$1" = doctor ] && printf %s "$USABLE" >"$5" && exit 3
echo "$@"
"""


@pytest.fixture
def submit(tmp_path, monkeypatch):
    """From a login node that has built for both vendors. The emulator's parts stand for theirs."""
    for name, text in (("sbatch", SBATCH), ("node", NODE)):
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for variable in ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(variable, "")
    Path("home/lib/wavefuzz").mkdir(parents=True)
    for vendor in ("amd", "nvidia"):
        Path("home/lib/wavefuzz", vendor).symlink_to(BIN.parent / "lib/wavefuzz/emulator")
    Path("home/share").symlink_to(BIN.parent / "share")
    Path("home/bin").mkdir()
    shutil.copy(BIN / "wavefuzz", "home/bin")

    def run(*options):
        command = ["home/bin/wavefuzz", "submit", "moe_gemm_stage2", "--prefix", "./node"]
        said = subprocess.check_output([*command, *(f"--sbatch={o}" for o in options)], text=True)
        task, report = (line.split() for line in Path("asked").read_text().splitlines())
        return said, task, report

    return run


def resources(words):
    starts = ("--cpus", "-c", "--mem", "--exclusive", "--gpus", "--gres", "-G")
    return [word for word in words if word.startswith(starts)]


@pytest.mark.parametrize(
    ("given", "added"),
    [
        (["--gpus=8"], ["--cpus-per-task=32", "--mem=128G"]),
        (["-G", "mi300:2"], ["--cpus-per-task=8", "--mem=32G"]),
        (["--gres=nvme:1,gpu:mi300:4"], ["--cpus-per-task=16", "--mem=64G"]),
        (["--gres=gpu:3"], ["--cpus-per-task=12", "--mem=48G"]),
        (["--gres=gpu"], ["--cpus-per-task=4", "--mem=16G"]),
        (["--gpus=2", "--cpus-per-gpu=9", "--mem-per-gpu=9G"], []),
        ([], ["--exclusive", "--mem=0G"]),
    ],
)
def test_a_task_asks_for_what_its_gpus_need_and_the_report_for_none(submit, given, added):
    _, task, report = submit("--partition=mi300", *given)
    assert resources(task) == added + resources(given)
    assert resources(report) == ["--cpus-per-task=1"]
    assert "--partition=mi300" in report
    assert "mi300:2" not in report


def test_gpus_may_be_asked_for_in_the_environment(submit, monkeypatch):
    monkeypatch.setenv("SBATCH_GPUS", "2")
    _, task, report = submit()
    assert (task[0], resources(task)) == ("2", ["--cpus-per-task=8", "--mem=32G"])
    assert report[0] == "--parsable"


@pytest.mark.usefixtures("submit")
def test_emulators_get_a_core_each():
    wavefuzz("submit", "moe_gemm_stage2", "--device", "emulator", "--jobs", 3, status=0)
    task = Path("asked").read_text().splitlines()[0].split()
    assert resources(task) == ["--cpus-per-task=3", "--mem=12G"]


def test_both_vendors_are_built_for_and_a_refused_report_job_is_no_error(submit):
    Path("refuses-report").touch()
    said, _, _ = submit("--gpus=1")
    assert said.startswith("device: amd\ndevice: nvidia\nsubmitted array 7")
    assert "run `wavefuzz report` yourself" in said


def test_a_task_goes_on_with_the_gpus_that_doctor_passes(submit):
    submit("--gpus=3")

    def task(usable):
        variables = {**os.environ, "USABLE": usable, "SLURM_ARRAY_TASK_ID": "4"}
        command = ["sh", "wavefuzz-out/slurm/task.sh"]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    assert task("gpu:0,2").stdout.endswith("--device gpu:0,2 --node task-4\n")
    assert (task("").returncode, task("").stdout) == (3, "")
