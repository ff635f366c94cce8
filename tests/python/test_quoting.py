"""However a file imports wavefuzz, what a reproducer quotes of it runs without."""

import sys

import pytest
from running import BUILD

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
def test_imports(quote, imports, prefix):
    text = quote({"op": imports + TARGET.format(prefix=prefix)})
    assert "wavefuzz" not in text and "bundled" not in text
    quoted = {}
    exec(text, quoted)
    assert quoted["mine"](2.5) == 2


def test_a_file_that_imports_wavefuzz_is_quoted_and_only_as_far_as_needed(quote):
    theirs = """
import fractions, math
import wavefuzz as wf
UNUSED, SCALE = fractions.Fraction(1), None
TABLE = {}
TABLE["step"] = 3
def unused(): return UNUSED
def mine(x): return math.floor(x) * TABLE["step"]  # Its name is taken.
"""
    ours = """
import theirs, wavefuzz as wf
from theirs import mine as other
@wf.bundled("moe_permute").target
def mine(x):
    return other(x) + theirs.mine(x)
"""
    text = quote({"theirs": theirs, "op": ours})
    assert "wavefuzz" not in text and "unused" not in text and "fractions" not in text
    assert "# Its name is taken." in text
    quoted = {}
    exec(text, quoted)
    assert quoted["mine"](2.5) == 12


@pytest.mark.parametrize(
    ("imports", "operator"), [("import theirs", "theirs.OP"), ("from theirs import OP", "OP")]
)
def test_an_operator_that_a_helper_makes_in_another_file_is_left_out(quote, imports, operator):
    theirs = """
import wavefuzz as wf
Made = list[wf.Operator]
def define() -> Made: return wf.bundled("moe_permute")
OP = define()
"""
    ours = f"{imports}\nimport wavefuzz\n@{operator}.target()\ndef mine(x): return x\n"
    assert quote({"theirs": theirs, "op": ours}).strip() == "def mine(x): return x"


@pytest.fixture
def quote(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "share/wavefuzz/python")
    from wavefuzz._worker.repro.quoting import Quotation

    def quote(files):
        for name, text in files.items():
            (path := tmp_path / f"{name}.py").write_text(text)
            module = type(sys)(name)
            module.__file__ = str(path)
            monkeypatch.setitem(sys.modules, name, module)
            exec(compile(text, path, "exec"), vars(module))
        quotation = Quotation()
        quotation.name(quotation.function(module.mine).file, "mine")
        return "\n".join([*quotation.imports, *quotation.text()])

    return quote
