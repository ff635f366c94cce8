"""The short forms of a Python reproducer."""

import sys

import pytest
import torch
from running import BUILD, wavefuzz, write

sys.path.insert(0, str(BUILD / "share/wavefuzz/python"))

from wavefuzz._worker.refusals import reason_in
from wavefuzz._worker.repro.data import literal
from wavefuzz._worker.repro.merging import Merged

TARGETS = """\
import torch, triton, triton.language as tl
import wavefuzz as wf

@triton.jit
def copy_kernel(x, out):
    tl.store(out + tl.program_id(0), tl.load(x + tl.program_id(0)))

@triton.autotune([triton.Config({}, num_warps=n) for n in (1, 2)], key=[])
@triton.jit
def far_kernel(x, out, cols):
    tl.store(out, tl.load(x + (tl.program_id(0) + 1) * cols))

@wf.operator(n=wf.size(1, 2**32, independent=True))
def copy(p):
    return {"x": wf.input((p.n,), "fp16"), "out": wf.output((p.n,), "fp16")}

@copy.reference
def expected(x):
    return x

@copy.target
def unwritten(x, n):
    out = torch.empty_like(x)
    copy_kernel[(n - 1,)](x, out)
    return out

@copy.target
def tuned(x, out, n):
    far_kernel[(2,)](x, out, n // 2)

@wf.operator(n=wf.size(1, 8))
def place(p):
    return {"x": wf.input((p.n,), "fp16"), "at": wf.output((1,), "int64")}

@place.check
def is_largest(x, at):
    assert x[at] == x.max()

@place.target
def stray(x, at, n):
    copy_kernel[(1,)](torch.full_like(at, n), at)
"""


@pytest.mark.parametrize(
    ("operator", "target", "n", "absent"),
    [
        ("copy", "unwritten", 2, "Guards"),
        ("copy", "tuned", 2**25, "Autotuner"),
        ("place", "stray", 2, "randn"),
    ],
)
def test_a_failure_gets_no_more_than_it_needs(tmp_path, operator, target, n, absent):
    (tmp_path / "targets.py").write_text(TARGETS)
    calls = [{"n": n, "values": {"x": "zeros"}}]
    case = write(tmp_path / "case.json", {"format": 1, "operator": operator, "calls": calls})
    made = wavefuzz("repro", case, "--target", f"{tmp_path}/targets.py:{target}", "--out", tmp_path)
    assert made.json["verified"], made.text
    assert absent not in (tmp_path / "test_repro.py").read_text()


def test_a_check_takes_whole_tensors_under_their_names_and_never_a_method():
    body = "x = torch.{}\ny = torch.empty_strided(({n},), (2,)).copy_(torch.ones({n}))\nf(x, y)"
    bug, control = body.format("arange(3)", n=3), body.format("ones(2)", n=2)
    merged = Merged(bug, control, {"n": (3, 2)}, set())
    assert merged.parameters == {"x": ("torch.arange(3)", "torch.ones(2)"), "n": ("3", "2")}
    assert merged.body.startswith("y = torch.empty_strided((n,), (2,)).copy_(torch.ones(n))")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_the_ends_of_a_type_are_written_as_numbers_that_fit(dtype):
    for end in torch.finfo(dtype).min, torch.finfo(dtype).max:
        text = literal(torch.tensor(end, dtype=dtype))
        assert torch.full((1,), float(text), dtype=dtype).item() == end


def test_a_gradient_that_autograd_rejects_is_no_refusal():
    class Flattens(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x.clone())
        backward = staticmethod(lambda _, gradient: gradient.flatten())

    with pytest.raises(RuntimeError) as raised:
        Flattens.apply(torch.ones(2, 3, requires_grad=True)).sum().backward()
    assert reason_in(raised.value) is None
