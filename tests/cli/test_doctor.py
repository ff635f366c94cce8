"""`doctor`, on the device and on a mock node whose GPUs go wrong in different ways."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from mock_node import PRIVATE, WITH_KFD
from support import BIN, DEVICE, ROOT, result, wavefuzz

EMULATOR = BIN.parent / "lib/wavefuzz/emulator"
PROBES = f"""#!/bin/sh
[ -e "miscounts-$HIP_VISIBLE_DEVICES" ] && [ "$1" = arithmetic ] && echo "FAILED fp32 divides"
[ -e "differs-$HIP_VISIBLE_DEVICES" ] && [ "$1" = assumptions ] && kill -ABRT $$
exec "{EMULATOR}/doctor" "$@"
"""


def test_it_names_its_stack_and_ends_by_finding_a_defect():
    done = result("doctor", status=0)
    checks = [(check["status"], check["check"]) for check in done["checks"]]
    assert sum(status == "ok" for status, _ in checks) >= 14
    assert any(text.startswith("compiler: /") for _, text in checks)
    assert checks[-1][0] == "ok"
    assert checks[-1][1].startswith("fuzzing finds the defect")


def test_a_python_without_pytorch_is_said_to_be_skipped(monkeypatch):
    monkeypatch.setenv("WAVEFUZZ_PYTHON", "false")
    said = wavefuzz("doctor", status=0).stdout
    assert "skipped  false has no PyTorch" in said
    assert "a worker starts" not in said


@pytest.mark.skipif(DEVICE != "emulator", reason="only AMD's code has buffer resources")
def test_the_buffer_accesses_for_clang_18_obey_their_bound_too():
    flags = "-DKERNELS_RESOURCES_AS_DWORDS", "-std=c++17", f"-I{ROOT}"
    wavefuzz("cc", *flags, ROOT / "fuzz/doctor/doctor.hip", "-o", "probes", status=0)
    environment = {**os.environ, "HIPEMU_CHECKS": "bounds"}
    said = subprocess.check_output(["./probes", "assumptions"], env=environment, text=True)
    assert [line.split()[0] for line in said.splitlines() if "bound" in line] == ["ok"] * 3


@pytest.fixture
def examine(node, tmp_path):
    home = Path(shutil.copytree(node, tmp_path / "node", symlinks=True))
    amd = home / "lib/wavefuzz/amd"
    (amd / "doctor").write_text(PROBES)
    (amd / "doctor").chmod(0o755)
    for folder in ("drivers", "kernels"):
        (amd / folder).symlink_to(EMULATOR / folder)

    def run(status):
        variables = {k: v for k, v in os.environ.items() if not k.endswith("_VISIBLE_DEVICES")}
        variables |= {"MOCK_WORKER": str(EMULATOR / "worker"), "WAVEFUZZ_PYTHON": "false"}
        command = [home / "bin/wavefuzz", "doctor", "--json", "--usable", "usable"]
        ran = subprocess.run(
            [*PRIVATE, WITH_KFD, "sh", *command], env=variables, capture_output=True, text=True
        )
        assert ran.returncode == status, ran.stderr
        assert Path("usable").read_text() == json.loads(ran.stdout)["usable"]
        return Path("usable").read_text(), ran.stderr

    return run


def test_a_broken_gpu_is_left_out_and_one_that_only_differs_is_not(examine):
    for name in ("miscounts-0", "differs-1", "broken-2"):
        Path(name).touch()
    usable, said = examine(3)
    assert usable == "gpu:1"
    assert "gpu:1    DIFFERS  the assumptions probe failed" in said
    assert "gpu:1    ok       fuzzing finds the defect" in said
    assert "gpu:2    FAILED   the correct" in said
    assert "A GPU is broken; use --device gpu:1" in said


def test_a_wrong_assumption_alone_does_not_fail_the_node(examine):
    Path("differs-0").touch()
    usable, said = examine(0)
    assert usable == "gpu:0,1,2"
    assert "the emulator assumes something else" in said
