"""However a file imports wavefuzz, what a reproducer quotes of it runs without."""

import pytest
from running import ROOT

TARGET = """
@{prefix}bundled("moe_permute").target
def mine(x):
    with {prefix}compiling():
        return math.floor(x)
"""


@pytest.mark.parametrize(
    ("imports", "prefix"),
    [
        ("import math\nimport wavefuzz as wf", "wf."),
        ("import math, wavefuzz as wf", "wf."),
        ("import wavefuzz, math", "wavefuzz."),
        ("import math; import wavefuzz as wf; n = wf.size(1, 2)", "wf."),
        ("import math\nfrom wavefuzz import bundled, compiling", ""),
    ],
)
def test_imports(tmp_path, monkeypatch, imports, prefix):
    monkeypatch.syspath_prepend(ROOT / "fuzz/python")
    from wavefuzz._worker.quoting import Quotation

    (tmp_path / "op.py").write_text(imports + TARGET.format(prefix=prefix))
    text = Quotation(tmp_path / "op.py", "mine").text([])
    assert "import wavefuzz" not in text and "from wavefuzz" not in text and "bundled" not in text
    quoted = {}
    exec(text, quoted)
    assert quoted["mine"](2.5) == 2
