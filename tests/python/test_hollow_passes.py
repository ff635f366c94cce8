"""A Python target passes only if its own code ran, and something was compared."""

import sys

import pytest
from running import BUILD, TARGETS, fuzz, minimized, read, wavefuzz, write

FILE = TARGETS / "hollow.py"
SOUND = ["launches", "does_without", "finite", "by_reciprocal", "loses_the_free_sign", "one_off"]
UNPROVEN = {
    "takes_the_cpu_path": "launched no device code",
    "nan_on_both_sides": "it was NaN or infinite throughout",
    "all_zeros": "zeros or its old contents would have met its bound",
    "zeros_when_long": "zeros would always have met the bound",
    "zeros_when_coarse": "next to nothing was checked with coarse=true",
}
WRONG = {
    "cannot_do_without": "allocation",
    "loses_the_strict_sign": "mismatch",
    "two_off_at_the_end": "mismatch",
}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    names = [*SOUND, *UNPROVEN, *WRONG]
    return fuzz(
        tmp_path_factory.mktemp("out"), *(f"{FILE}:{n}" for n in names), cases=200 * len(names)
    )


def problems_of(ran, name):
    return [p["text"] for p in ran.json["problems"] if p["target"].endswith(":" + name)]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_target_passes(campaign, name):
    assert campaign.json["targets"][f"{FILE}:{name}"]["passed"] == 200
    assert problems_of(campaign, name) == []


@pytest.mark.parametrize("name", UNPROVEN)
def test_a_hollow_pass_is_none(campaign, name):
    (problem,) = problems_of(campaign, name)
    assert UNPROVEN[name] in problem


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_target_is_found(campaign, name):
    assert read(campaign.finding(name) / "finding.json")["kind"] == WRONG[name]


def test_a_reproducer_keeps_an_integer_bound(campaign):
    reproducer = read(campaign.finding("two_off_at_the_end") / "finding.json")["reproducer"]
    assert reproducer["verified"] and "(up to 1.0 allowed)" in reproducer["note"]


@pytest.mark.parametrize(("n", "status"), [(30, 0), (50, 3)])
def test_a_row_that_the_host_computes_is_unchecked(tmp_path, n, status):
    (tmp_path / "rows.csv").write_text(f"n\n{n}\n")
    words = f"{FILE}:host_when_long", "--shapes", tmp_path / "rows.csv", "--jobs", 1
    ran = fuzz(tmp_path / "out", *words, cases=150)
    assert ran.status == status, ran.text
    assert ("rows.csv:2" in ran.text) == (status == 3)
    assert any("launched no device code" in warning for warning in ran.json["warnings"])


def test_torch_compile_keeps_compiling(tmp_path, monkeypatch):
    calls = [{"n": n} for n in range(2, 16)]
    case = write(tmp_path / "case.json", {"format": 1, "operator": "negate", "calls": calls})
    assert wavefuzz("replay", case, "--target", f"{FILE}:miscompiled").failure()["call"] == 11
    assert wavefuzz("replay", case, "--target", f"{FILE}:compiled").status == 0
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    ran = wavefuzz("replay", case, "--target", f"{FILE}:miscompiled")
    assert ran.status == 3 and "TORCHDYNAMO_DISABLE" in ran.text


def test_minimizing_compiles_each_case_as_a_fresh_process_would(tmp_path):
    case = write(tmp_path / "case.json", {"format": 1, "operator": "negate", "calls": [{"n": 13}]})
    out = tmp_path / "minimized.json"
    wavefuzz("minimize", case, "--target", f"{FILE}:miscompiled_when_static", "--out", out)
    assert minimized(tmp_path) == {"n": 6}


def test_the_helper_passes_warnings_on_and_fails_a_hollow_run(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "share/wavefuzz/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in [name for name in sys.modules if name.startswith("wavefuzz")]:
        monkeypatch.delitem(sys.modules, name)
    import wavefuzz as wf

    with pytest.warns(UserWarning) as warnings:
        wf.fuzz(f"{FILE}:small_only", seconds=1, device="emulator")
    said = [str(warning.message) for warning in warnings]
    assert any(
        "2^31 elements of out, x are out of reach: no size is independent" in s for s in said
    )
    with pytest.raises(RuntimeError, match="on_host=True"):
        wf.fuzz(f"{FILE}:takes_the_cpu_path", seconds=1, device="emulator")
