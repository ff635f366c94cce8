"""Triton's gfx942 code on the emulator."""

import re

import pytest
from running import EXAMPLES, TARGETS, fuzz, minimized, read, wavefuzz, write_case

FAULTS = TARGETS / "triton_faults.py"


def line_with(words):
    (number,) = [n for n, line in enumerate(FAULTS.read_text().split("\n"), 1) if words in line]
    return number


def test_usual_kernels_agree_with_numpy_under_every_checker(tmp_path):
    table = tmp_path / "types.csv"
    types = ["fp16", "bf16", "fp32", "int8", "fp8_e4m3fnuz", "fp8_e5m2fnuz"]
    table.write_text("groups,cols,depth,dtype\n" + "".join(f"33 0 5,40,70,{t}\n" for t in types))
    files = [TARGETS / "triton_kernels.py", EXAMPLES / "triton_gather.py"]
    ran = fuzz(tmp_path / "out", *files, "--all-checkers", "--shapes", table, cases=84)
    assert ran.status == 0, ran.text
    assert [c["passed"] > 0 for c in ran.json["targets"].values()] == [True] * 7


def test_spare_cores_compile_ahead_and_a_second_campaign_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEFUZZ_SPARE_CORES", "1")
    monkeypatch.setenv("WAVEFUZZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    target = TARGETS / "spare_cores.py"

    def processes(step):
        lines = (tmp_path / "notes").read_text().splitlines()
        return {line.split()[1] for line in lines if line.split()[0] == step}

    options = "--jobs", 1, "--time", "200s", "--stop-on-finding"
    ran = wavefuzz("run", f"{target}:wrong_when_wide", *options, "--out", tmp_path / "first")
    assert minimized(ran.finding("wrong_when_wide"))["block"] == 512
    assert processes("compiled") - processes("launched")
    assert processes("expected") - processes("launched")

    assert fuzz(tmp_path / "second", f"{target}:right", cases=30).status == 0
    (tmp_path / "notes").write_text("")
    assert fuzz(tmp_path / "third", f"{target}:right", cases=30).status == 0
    assert processes("launched")
    assert not processes("compiled")


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    names = ["overruns", "one_bad_config"]
    return fuzz(tmp_path_factory.mktemp("out"), *(f"{FAULTS}:{n}" for n in names), cases=40)


def test_overrun_has_its_python_line_and_a_reproducer(campaign):
    finding = read(campaign.finding("overruns") / "finding.json")
    assert finding["kind"] == "out-of-bounds"
    assert finding["failure"]["location"].endswith(f"triton_faults.py:{line_with('stray store')}")
    assert minimized(campaign.finding("overruns"))["n"] == 1
    assert re.search(
        r"a write outside a tensor made at line \d+: out =", finding["reproducer"]["note"]
    )


def test_every_autotuned_configuration_is_fuzzed(campaign):
    folder = campaign.finding("one_bad_config")
    assert minimized(folder) == {"n": 1, "config": 1}
    assert read(folder / "finding.json")["reproducer"]["verified"]
    assert "SLACK: -1" in campaign.text


@pytest.mark.parametrize(
    ("target", "n", "kind"),
    [
        ("overruns_its_own", 5, "out-of-bounds"),
        ("long_grid", 65536, "launch-geometry"),
        ("wraps", 2**31 + 5000, "out-of-bounds"),
    ],
)
def test_fault(tmp_path, target, n, kind):
    case = write_case(tmp_path / "case.json", "negate", n=n)
    assert wavefuzz("replay", case, "--target", f"{FAULTS}:{target}").failure()["kind"] == kind


def test_correct_twin_passes_those_cases(tmp_path):
    for i, n in enumerate([5, 65536, 2**31 + 5000]):
        write_case(tmp_path / f"{i}.json", "negate", n=n)
    ran = wavefuzz("replay", tmp_path, "--target", f"{FAULTS}:correct")
    assert [result["status"] for result in ran.json["results"]] == ["passed", "passed", "partial"]


def test_reference_for_a_slice(tmp_path):
    case = write_case(tmp_path / "case.json", "ramp", n=2**19 + 5000)
    (result,) = wavefuzz("replay", case, "--target", f"{FAULTS}:wide_ramp").json["results"]
    assert result["status"] == "partial"
    made = wavefuzz("repro", case, "--target", f"{FAULTS}:narrow_ramp", "--out", tmp_path).json
    assert made["findings"][0]["failure"]["difference"]["coordinate"] == [2**19]
    assert made["verified"], made["note"]


def test_a_mutant_of_a_triton_kernel_is_killed():
    target = f"{FAULTS}:correct"
    listed = wavefuzz("mutate", target, "--list", "--sample", "all").json["mutants"]
    unmasked = next(mutant["mutant"] for mutant in listed if mutant["kind"] == "guard")
    ran = wavefuzz("mutate", target, "--only", unmasked, "--seed", 1)
    assert [(m["fate"], m["kind"]) for m in ran.json["mutants"]] == [("killed", "guard")], ran.text
