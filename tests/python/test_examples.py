"""The examples, on PyTorch's and FBGEMM's CPU code, and the guide as a new user would follow it."""

import re
import subprocess
import sys

from running import EXAMPLES, ROOT, fuzz, minimized, read


def test_pytorch_and_fbgemm_agree_with_their_references(tmp_path):
    files = [*EXAMPLES.glob("torch_*.py"), EXAMPLES / "fbgemm_embedding.py"]
    ran = fuzz(tmp_path, *files, EXAMPLES / "row_sum.hip", "--jobs", 1, cases=9 * 30)
    assert ran.status == 0, ran.text
    assert [counts["passed"] > 0 for counts in ran.json["targets"].values()] == [True] * 9


def test_guide_finds_minimizes_and_reproduces_its_two_bugs(tmp_path):
    guide = (ROOT / "docs/own-kernel.md").read_text()
    files = re.findall(r"```\w+\n((?://|#) (\w+\.(?:hip|py))\n.*?)```", guide, re.DOTALL)
    for text, name in files:
        (tmp_path / name).write_text(text)
    ran = fuzz(tmp_path / "out", tmp_path / "scale.hip", tmp_path / "row_max.py", cases=100)
    assert minimized(ran.finding("rounded_down"))["n"] % 256 == 1
    assert minimized(ran.finding("with_triton")) == {"rows": 1, "cols": 1}
    assert [f["reproducer_verified"] for f in ran.json["findings"]] == [True, True], ran.text
    assert read(ran.finding("with_triton") / "finding.json")["kind"] == "mismatch"

    assert (ran.finding("rounded_down") / "repro.hip").read_text().count("\n") <= 100
    folder = ran.finding("with_triton")
    script = (folder / "test_repro.py").read_text()
    assert script.count("\n") <= 35 and "unpack(" not in script
    issue = (folder / "issue.md").read_text()
    assert script in issue and "A fuzzer" in issue and str(tmp_path) not in issue

    # With no GPU, its conftest.py brings the emulator.
    (folder / "test_mended.py").write_text(script.replace("other=0", 'other=-float("inf")'))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    tested = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "FAILED test_repro.py::test_bug" in tested.stdout, tested.stdout
    assert "1 failed, 3 passed" in tested.stdout
