"""Other releases of Triton and PyTorch than the usual ones, and libraries that resist a fork."""

import os
import runpy
from pathlib import Path

import pytest
from running import EXAMPLES, ROOT, TARGETS, fuzz, wavefuzz, write_case

FAULTS = TARGETS / "triton_faults.py"
STACKS = Path(os.environ.get("WAVEFUZZ_STACKS", Path.home() / ".cache/wavefuzz-stacks"))


@pytest.mark.parametrize("release", ["3.4.0", "3.9.0"])
def test_oldest_and_newest_triton(tmp_path, monkeypatch, release):
    if not (STACKS / f"triton-{release}/.complete").exists():
        pytest.skip(f"scripts/test.sh has not fetched Triton {release}")
    monkeypatch.setenv("PYTHONPATH", str(STACKS / f"triton-{release}"))
    targets = EXAMPLES / "triton_gather.py", f"{TARGETS}/triton_kernels.py:triton_softmax"
    ran = fuzz(tmp_path / "out", *targets, "--jobs", 1, cases=8)
    assert ran.status == 0, ran.text
    assert [counts["passed"] > 0 for counts in ran.json["targets"].values()] == [True, True]
    checks = [check["check"] for check in wavefuzz("doctor").json["checks"]]
    assert any(check.endswith(f"triton {release}") for check in checks)
    assert "triton_kernel passes a case on emulator" in checks


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        ("fmul float %x, f0x3FB8AA3B", "fmul float %x, 0x3FF7154760000000"),
        ("fadd float %half, 1.000000e-01", "fadd float %half, 0x3FB99999A0000000"),
        ("half -inf, bfloat +qnan", "half 0xHFC00, bfloat 0xR7FC0"),
        ("half 5.960460e-08, half -0.000000e+00", "half 0xH0001, half 0xH8000"),
        (
            "float -snan(0x1), double 2.500000e+00",
            "float 0xFFF0000020000000, double 0x4004000000000000",
        ),
        ('float 0x7FF0000000000000, c"1.0e+00"', 'float 0x7FF0000000000000, c"1.0e+00"'),
    ],
)
def test_newer_literals_keep_their_bits(newer, older):
    module = runpy.run_path(str(ROOT / "fuzz/python/wavefuzz/_worker/newer_ir.py"))
    assert module["for_llvm_22"](newer) == older


@pytest.fixture
def at_start(tmp_path, monkeypatch):
    """Has every interpreter run some code first, to stand in for a release that behaves so."""

    def run(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return run


def replay(tmp_path, target, operator="negate", **parameters):
    case = write_case(tmp_path / "case.json", operator, **parameters or {"n": 5})
    return wavefuzz("replay", case, "--target", target)


#: A hook that is gone, a question that our driver cannot answer, and an answer that is misread.
CHANGES = [
    "del kernel._init_handles",
    "kernel._init_handles = lambda _: triton.runtime.driver.active.a_new_question()",
    "kernel._init_handles = lambda _: list(triton.runtime.driver.active.get_current_device())",
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_triton_that_cannot_be_hooked_is_named_and_is_no_finding(tmp_path, at_start, change):
    kernel = "kernel = triton.compiler.CompiledKernel"
    at_start(f"import triton\ntriton.__version__ = '9.9'\n{kernel}\n{change}")
    ran = replay(tmp_path, f"{FAULTS}:correct")
    assert (ran.status, ran.json["findings"]) == (3, []), ran.text
    assert "Triton 9.9" in ran.json["error"]


def test_targets_without_triton_still_run_beside_it(tmp_path, at_start):
    at_start("import triton\ndel triton.compiler.CompiledKernel._init_handles")
    assert replay(tmp_path, f"{TARGETS}/host_faults.py:correct", "double", rows=5).status == 0


def test_the_targets_own_mistake_in_a_launch_is_still_a_finding(tmp_path):
    assert replay(tmp_path, f"{FAULTS}:forgets_an_argument").failure()["kind"] == "exception"


def test_a_pytorch_that_cannot_be_hooked_is_named(tmp_path, at_start):
    at_start("import torch.utils._pytree as trees\ndel trees.tree_map_only")
    ran = replay(tmp_path, f"{FAULTS}:correct")
    assert ran.status == 3
    assert "cannot work with PyTorch 2." in ran.json["error"]


def test_a_worker_starts_afresh_where_a_fork_would_lose_a_thread(tmp_path, at_start):
    file = tmp_path / "needs_its_thread.py"
    file.write_text(
        f"import sitecustomize\nassert sitecustomize.thread.is_alive()\n{FAULTS.read_text()}"
    )
    at_start(
        "from threading import Event, Thread\n"
        "thread = Thread(target=Event().wait, daemon=True)\nthread.start()"
    )
    ran = replay(tmp_path, f"{file}:correct")
    assert ran.status == 0, ran.text
