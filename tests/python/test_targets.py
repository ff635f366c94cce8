"""Each kind of fault in a Python target is found, and its correct twins are left alone."""

import subprocess
import sys
from importlib.metadata import version

import pytest
from running import TARGETS, fuzz, minimized, read, wavefuzz, write, write_case

FILE = TARGETS / "host_faults.py"
CORRECT = ["correct", "declines_some", "has_rules", "is_reset", "keeps_memory"]
SMALLEST = {
    "drops_the_tail": ("mismatch", {"rows": 9, "cols": 2, "pad": 0}),
    "ignores_strides": ("mismatch", {"rows": 2, "cols": 2, "pad": 1}),
    "raises": ("exception", {"rows": 5, "cols": 2, "pad": 0}),
    "has_variants@fast": ("mismatch", {"rows": 1, "cols": 2, "pad": 0}),
    "has_configs": ("mismatch", {"rows": 1, "cols": 2, "pad": 0, "config": 2}),
}
ON_ANY_CASE = {
    "changes_input": ("input-modified", "the input x was changed"),
    "wrong_shape": ("shape", "out is reported with shape [4], and must have [2, 2]"),
    "wrong_type": ("shape", "out is torch.float32 on cpu, and must be torch.bfloat16"),
    "short_storage": ("allocation", "out has 2 bytes, and needs 8"),
    "misspelt": ("shape", "out is reported with shape [1, 2]"),
    "aborts": ("crash", "the library's last words"),
    "reads_nothing": ("mismatch", "out differs from the reference"),
}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    names = [*CORRECT, *(name.split("@")[0] for name in SMALLEST)]
    return fuzz(tmp_path_factory.mktemp("out"), *(f"{FILE}:{n}" for n in names), cases=600)


@pytest.mark.parametrize("name", [*CORRECT, "has_variants@plain"])
def test_correct_target_is_silent(campaign, name):
    counts = campaign.json["targets"][f"{FILE}:{name}"]
    assert counts["passed"] > 0 and counts["failed"] == 0
    assert (counts["declined"] > 0) == (name == "declines_some")


@pytest.mark.parametrize("name", SMALLEST)
def test_fault_is_minimized_and_reproduced(campaign, name):
    finding = read(campaign.finding(name) / "finding.json")
    assert (finding["kind"], minimized(campaign.finding(name))) == SMALLEST[name]
    assert finding["reproducer"]["verified"], finding["reproducer"]["note"]


def test_finding_records_the_libraries_and_the_variant(campaign):
    environment = read(campaign.finding("has_variants@fast") / "finding.json")["environment"]
    assert f"torch {version('torch')}" in environment["compiler"]
    assert environment["flags"] == "HOST_FAULTS_FAST=1"


def test_exception_has_its_traceback(campaign):
    assert "return x * {True: 2}[rows < 5]" in campaign.text
    assert "KeyError: False" in campaign.text


def test_reproducer_carries_its_variant_and_passes_once_mended(campaign, tmp_path):
    text = (campaign.finding("has_variants@fast") / "test_repro.py").read_text()
    assert "import wavefuzz" not in text
    (tmp_path / "test_faulty.py").write_text(text)
    (tmp_path / "test_mended.py").write_text(text.replace("(3 if", "(2 if"))
    command = [sys.executable, "-m", "pytest", "-q"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "FAILED test_faulty.py::test_bug" in ran.stdout and "1 failed, " in ran.stdout


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """One case on many targets. A finding's folder is what names a target for each case."""
    root = tmp_path_factory.mktemp("findings")
    for name in ON_ANY_CASE:
        (root / name).mkdir()
        case = read(write_case(root / name / "minimized.json", "double", rows=2, cols=2))
        finding = {"format": 1, "target": f"{FILE}:{name}", "kind": "mismatch"}
        write(root / name / "finding.json", finding | {"minimization": {"minimized": case}})
    return wavefuzz("replay", root)


@pytest.mark.parametrize("name", ON_ANY_CASE)
def test_oracle(replayed, name):
    (failure,) = [f["failure"] for f in replayed.json["findings"] if f["target"].endswith(name)]
    assert failure["kind"] == ON_ANY_CASE[name][0]
    assert ON_ANY_CASE[name][1] in failure["message"]


def test_a_report_points_at_a_name_that_may_be_mistyped(replayed):
    assert replayed.text.count("which this call lacks") == 1
    assert "misspelt takes 'outt', which this call lacks, and not 'out'" in replayed.text


def test_sleeping_is_a_hang_and_compiling_is_not(tmp_path):
    case = write_case(tmp_path / "case.json", "double", rows=2, cols=2)
    replay = "replay", case, "--hang-timeout", "0.15s", "--target"  # The emulator gets 20 times it.
    assert wavefuzz(*replay, f"{FILE}:hangs").failure()["kind"] == "hang"
    assert wavefuzz(*replay, f"{FILE}:compiles_slowly").json["passed"] == 1


IGNORING = """
import torch
import wavefuzz as wf

@wf.operator(n=wf.size(1, 9))
def cancels(p):
    return dict(x=wf.input((p.n,), "int8"), out=wf.output((p.n,), "int8"))

cancels.reference(lambda x: x - x)

@cancels.target(on_host=True)
def agrees(x):
    return x ^ x
"""


def test_only_a_target_whose_output_ignores_its_input_gets_a_warning(campaign, tmp_path):
    (tmp_path / "op.py").write_text(IGNORING)
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", f"{FILE}:reads_nothing", cases=2)
    for name in "agrees", "reads_nothing":
        assert f":{name} ignores its inputs" in ran.text
    assert "ignores its inputs" not in campaign.text


def test_a_run_says_what_it_skips(tmp_path):
    (tmp_path / "op.py").write_text(IGNORING.replace("(1, 9)", "(1, 2**31)"))
    (tmp_path / "rows.csv").write_text("n\n5\n1000000000\n")
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", "--shapes", tmp_path / "rows.csv", cases=1)
    assert (ran.status, ran.json["skipped"]) == (3, 1)
    assert "cancels has no independent or sliced size" in ran.text
    assert "skipped n=1000000000: its reference needs" in ran.text


def test_list_takes_a_file():
    listed = wavefuzz("list", f"{FILE}:has_variants", f"{FILE}:has_configs").json
    names = [target["name"].split(":")[-1] for target in listed["targets"]]
    assert names == ["has_variants@plain", "has_variants@fast", "has_configs"]
    assert [op["parameters"][-1]["name"] for op in listed["operators"]] == ["pad", "config"]


LOGGING = """
import wavefuzz as wf

@wf.operator(slow=wf.size(1, 999, compile_time=True), quick=wf.size(1, 999))
def zero(p):
    return dict(out=wf.output((), "int8"))

zero.reference(lambda: 0)

@zero.target(on_host=True)
def logs(out, slow, quick):
    with open(__file__ + ".log", "a") as log:
        print(slow, quick, file=log)
    out.zero_()
"""


def test_compile_time_parameter_changes_rarely(tmp_path):
    (tmp_path / "op.py").write_text(LOGGING)
    assert fuzz(tmp_path / "out", tmp_path / "op.py", "--jobs", 1, cases=300).status == 0
    calls = [line.split() for line in (tmp_path / "op.py.log").read_text().splitlines()]
    slow, quick = (len(set(column)) for column in zip(*calls, strict=True))
    assert 3 < slow < quick / 4


def test_a_declined_case_is_never_shown_as_a_pass(tmp_path):
    case = write_case(tmp_path / "case.json", "double", rows=4, cols=2)
    target = f"{FILE}:declines_some"
    made = wavefuzz("repro", case, "--target", target, "--out", tmp_path / "repro")
    assert made.json["note"] == "this target declines the case: too many rows"
    assert "declines_some: declined" in (tmp_path / "repro/test_repro.py").read_text()
    ran = fuzz(tmp_path / "out", target, "--corpus", case, cases=20)
    assert "declined rows=4 cols=2" in ran.text


TABLES = """
import torch
import wavefuzz as wf

@wf.operator(n=wf.size(2, 9000))
def squares(p):
    return dict(x=wf.input((p.n,), "int64", formula=lambda i: i * i),
                out=wf.output((p.n,), "int64", padded=True))

squares.work(lambda p: 2.0**40 * (p.n == 7777))

@squares.reference
def expected(x, out):
    out[1:] = x.diff()

@squares.target(on_host=True)
def odd_numbers(n):
    return 2 * torch.arange(n) - 1

@squares.target(on_host=True)
def even_numbers(n):
    return 2 * torch.arange(n)
"""


@pytest.mark.quick
def test_formula_padded_and_work(tmp_path):
    (tmp_path / "op.py").write_text(TABLES)
    for n in 8999, 7777:
        write_case(tmp_path / f"{n}.json", "squares", n=n)
    right = wavefuzz("replay", tmp_path, "--target", f"{tmp_path}/op.py:odd_numbers")
    assert [entry["status"] for entry in right.json["results"]] == ["skipped", "passed"]
    wrong = wavefuzz("replay", tmp_path / "8999.json", "--target", f"{tmp_path}/op.py:even_numbers")
    assert wrong.failure()["difference"]["count"] == 8998
