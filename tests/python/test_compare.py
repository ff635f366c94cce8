"""wf.compare from end to end: run, draft, stored findings, pytest and record."""

import os
import subprocess
import sys
from pathlib import Path

from running import BUILD, EXAMPLES, minimized, wavefuzz

LIBRARY = """
def row_max(x, floor=None):
    return x.amax(1).clamp(min=0) if x.shape[1] % 4 else x.amax(1)

def reference(x, floor=None):
    return x.max(1).values
"""

OWN_TUNER = """
import torch, triton, triton.language as tl, wavefuzz as wf

class Tuner(triton.runtime.Autotuner):
    def run(self, *args, **kwargs):
        (config,) = self.configs
        return self.fn.run(*args, **kwargs, **config.all_kwargs())

class Pointer:
    def __init__(self, tensor):
        self.held, self.dtype, self.data_ptr = tensor, tensor.dtype, tensor.data_ptr

@triton.jit
def negate_kernel(x, out, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK == 1)
    tl.store(out + tl.program_id(0), -tl.load(x + tl.program_id(0)))

triton.runtime.driver.active.get_benchmarker()
configs = [triton.Config({"BLOCK": block}) for block in (2, 1)]
tuned = Tuner(negate_kernel, negate_kernel.arg_names, configs, [], None, None)

def negate(x):
    out = torch.empty_like(x)
    tuned[(len(x),)](Pointer(x), out)
    return out

wf.compare(negate, torch.neg, (torch.arange(3, 11) * 5,))
"""


def run(folder, *command):
    path = {"PYTHONPATH": str(BUILD / "share/wavefuzz/python"), "TMPDIR": str(folder)}
    return subprocess.run(
        command, cwd=folder, env=os.environ | path, capture_output=True, text=True, check=False
    )


def test_a_finding_keeps_its_draft_and_sees_the_fix(tmp_path):
    file, source = tmp_path / "check.py", (EXAMPLES / "compare_softmax.py").read_text()
    file.write_text(source)
    options = ["--seed", 1, "--jobs", 1, "--cases", 40, "--out", tmp_path / "out"]
    ran = wavefuzz("run", file, *options, "--stop-on-finding")
    # Where the padding has a tiny share of the sum, the same bug is first met as imprecise.
    (found,) = [each for each in ran.json["findings"] if each["kind"] == "mismatch"]
    finding = Path(found["path"])
    assert minimized(finding)["cols"] % 256 != 0
    assert found["reproducer_verified"], ran.text
    assert "from check import softmax as kernel" in (finding / "draft.py").read_text()

    # The new names would be another draft's, which could not read the stored case.
    source = source.replace("rows, cols", "height, cols").replace("(rows,)", "(height,)")
    file.write_text(source.replace("other=0", 'other=-float("inf")'))
    assert wavefuzz("replay", finding).status == 0
    ran = wavefuzz("run", file, *options)
    assert (ran.status, "fixed: " in ran.text) == (0, True), ran.text


def test_a_draft_is_a_file_that_runs(tmp_path):
    (tmp_path / "check.py").write_text(
        "import torch, wavefuzz as wf\n"
        "wf.compare(lambda x, k: x.topk(k), torch.topk, (torch.randn(4, 9), 3), on_host=True)\n"
    )
    (tmp_path / "edited.py").write_text(wavefuzz("draft", tmp_path / "check.py").json["draft"])
    ran = wavefuzz(
        "run",
        tmp_path / "edited.py",
        "--cases",
        40,
        "--jobs",
        1,
        "--seed",
        1,
        "--out",
        tmp_path / "o",
    )
    assert ran.status == 0, ran.text
    assert "has no target that wf.compare defines" in wavefuzz("draft", tmp_path / "edited.py").text


def test_one_line_in_pytest(tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "test_rows.py").write_text(
        "import torch, wavefuzz as wf, library\n"
        "def test_rows():\n"
        "    axis, args = 1, (torch.randn(4, 8),)\n"
        "    compared = wf.compare(library.row_max, lambda x: x.amax(axis), args, on_host=True)\n"
        "    wf.fuzz(compared, seconds=1e-6, seed=1, device='emulator')\n"
    )
    plugin = ["-p", "wavefuzz.pytest_plugin", "--wavefuzz-time", "1m"]
    ran = run(tmp_path, sys.executable, "-m", "pytest", *plugin)
    assert "AssertionError" in ran.stdout
    assert "row_max: mismatch" in ran.stdout


def test_record_keeps_shapes_and_no_data(tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "model.py").write_text(
        "import torch\nfrom library import row_max\n"
        "for rows in (3, 5, 3):\n"
        "    row_max(torch.full((rows, 8), 0.8125, device='cuda'))\n"
    )
    record = [BUILD / "bin/wavefuzz", "record", "--device", "emulator", "--out", "calls.py"]
    record += ["--reference", "library:reference", "--kernel"]
    ran = run(tmp_path, *record, "library:row_max", "--", sys.executable, "model.py")
    assert "kept 2 of 2 different calls" in ran.stdout, ran.stderr
    assert "8125" not in (tmp_path / "calls.py").read_text()
    draft = wavefuzz("draft", tmp_path / "calls.py").json["draft"]
    assert all(f"example(rows={rows}, cols=8" in draft for rows in (3, 5))

    ran = run(tmp_path, *record, "library:absent", "--", sys.executable, "-c", "import library")
    assert (ran.returncode, "no call of library:absent" in ran.stderr) == (2, True)


def test_a_librarys_own_tuner_and_pointer_work_on_the_emulator(tmp_path):
    (tmp_path / "check.py").write_text(OWN_TUNER)
    drafted = wavefuzz("draft", tmp_path / "check.py")
    assert drafted.status == 0, drafted.text
