"""The examples, on PyTorch's and FBGEMM's CPU code, and the guide as a new user would follow it."""

import re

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
