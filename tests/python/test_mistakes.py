"""A mistake in the user's operator is exit 2, and is never blamed on the kernel."""

import mmap
from types import SimpleNamespace

import pytest
from running import BUILD, fuzz

OPERATOR = """\
import wavefuzz as wf

@wf.operator(n=wf.size(1, 9))
def copy(p):
    return dict(x=wf.input((p.n,), "fp32"), out=wf.output((p.n,), "fp32"))

@copy.reference
def expected(x):
    return x.numpy()

@copy.target(on_host=True)
def clone(x):
    return x.clone()
"""
MISTAKES = {
    "reference_raises": ("x.numpy()", "1 / 0", "ZeroDivisionError"),
    "reference_shape": ("x.numpy()", "x[None]", "the reference expected gives out the shape"),
    "reference_writes": ("x.numpy()", "x.zero_()", "changes its input x"),
    "unknown_argument": ("clone(x)", "clone(x, y)", "clone takes 'y'"),
}


def test_mistakes_that_a_case_shows(tmp_path):
    (tmp_path / "right.py").write_text(OPERATOR)
    for name, (old, new, _) in MISTAKES.items():
        (tmp_path / f"{name}.py").write_text(OPERATOR.replace(old, new))
    ran = fuzz(tmp_path / "out", *sorted(tmp_path.glob("*.py")), cases=50)
    assert (ran.status, ran.json["findings"]) == (2, [])
    assert ran.json["targets"][f"{tmp_path}/right.py:clone"]["passed"] == 10
    for _, _, cause in MISTAKES.values():
        assert cause in ran.text


def test_a_size_that_is_not_independent(tmp_path):
    running_sum = OPERATOR.replace("x.numpy()", "x.cumsum(0)").replace("x.clone()", "x.cumsum(0)")
    (tmp_path / "op.py").write_text(running_sum.replace("(1, 9)", "(1, 2**22, independent=True)"))
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", cases=50)
    assert (ran.status, ran.json["findings"]) == (2, [])
    assert "a size is not independent" in ran.text


def test_file_that_cannot_be_imported(tmp_path):
    (tmp_path / "op.py").write_text(OPERATOR.replace("size(1, 9)", "size(9, 1)"))
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", cases=1)
    assert ran.status == 2
    assert 'op.py", line 3' in ran.text and "size(9, 1): give" in ran.text


@pytest.mark.parametrize("cause", ["cannot import PyTorch", "cannot run wavefuzz's workers"])
def test_unfit_interpreter_is_the_machines_fault(tmp_path, monkeypatch, cause):
    (tmp_path / "op.py").write_text(OPERATOR)
    (tmp_path / "torch.py").write_text("raise ImportError('absent')")
    monkeypatch.setenv("PYTHONPATH" if "PyTorch" in cause else "WAVEFUZZ_PYTHON", str(tmp_path))
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", cases=1)
    assert ran.status == 3
    assert cause in ran.text


def test_a_second_runtime_is_the_machines_fault_and_both_are_named(tmp_path, monkeypatch):
    """Mapped files of these names stand in for two releases of ROCm."""
    monkeypatch.syspath_prepend(BUILD / "share/wavefuzz/python")
    from wavefuzz._worker.engine import Engine
    from wavefuzz._worker.errors import Stop

    def load(name):
        (tmp_path / name).write_text("x")
        with open(tmp_path / name, "r+b") as file:
            return mmap.mmap(file.fileno(), 1)

    with load("libamdhip64.so.6"), load("libamdhip64.so.7"), pytest.raises(Stop) as stop:
        Engine.check_runtime(SimpleNamespace(emulated=False))
    assert stop.value.status == 3
    assert "libamdhip64.so.6" in str(stop.value) and "libamdhip64.so.7" in str(stop.value)
