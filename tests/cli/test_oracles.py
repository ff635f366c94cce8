"""Each oracle objects to a faulty target, and is silent on its correct twin."""

from pathlib import Path

import pytest
from support import DEVICE, faulty, read, result, wavefuzz, write_case

ON_EMULATOR = DEVICE == "emulator"


def find(name, *words):
    found = result(
        "run", faulty(name), "--cases", 20000, "--seed", 1, "--stop-on-finding", *words, status=1
    )
    (finding,) = found["findings"]
    return finding, read(Path(finding["path"], "minimized.json"))


def test_the_correct_twin_is_silent():
    done = result("run", faulty("correct"), "--cases", 3000, "--seed", 1, status=0)
    assert done["cases"] == 3000
    assert done["passed"] > 2000
    assert done["declined"] > 0


def test_a_target_gets_only_what_its_own_rules_allow():
    done = result("run", faulty("short_only"), "--cases", 500, "--seed", 1, status=0)
    assert done["passed"] == 500
    case = write_case(Path("case.json"), "square_plus", {"n": 71})
    refusal = wavefuzz("replay", case, "--target", faulty("short_only"), status=2).stderr
    assert "71 must be at most 70 (it has no code for more)" in refusal


@pytest.mark.parametrize(
    ("name", "kind", "needs"),
    [
        ("fused", "mismatch", {}),
        ("loses_negative_zero", "mismatch", {}),
        ("unwritten", "mismatch", {"n": 71}),
        ("reads_past", "out-of-bounds" if ON_EMULATOR else "fault", {"n": 1}),
        ("overruns_its_own", "out-of-bounds", {"n": 2}),
        ("writes_input", "input-modified", {"n": 1}),
        ("trusts_scratch", "nondeterministic", {"n": 1}),
        ("empty_grid", "launch-geometry", {"n": 0}),
        ("errs", "launch-error", {"n": 10}),
        ("refuses", "refused", {"n": 10}),
        ("refuses_offer", "refused", {"block": 256}),
        ("withholds", "withheld", {"block": 128}),
        ("aborts", "crash", {"n": 10}),
        ("throws", "exception", {"n": 0}),
    ],
)
def test_a_fault_is_found_minimized_and_reproduced(name, kind, needs):
    finding, minimized = find(name)
    assert finding["kind"] == kind
    (call,) = minimized["calls"]
    assert call | needs == call
    assert finding["reproducer_verified"], read(Path(finding["path"], "finding.json"))["reproducer"]
    wavefuzz("replay", finding["path"], status=1)
    # The twin declines that block too, which its own tuner does not offer.
    twin = result(
        "replay",
        finding["path"],
        "--target",
        faulty("correct"),
        status=3 if name == "refuses_offer" else 0,
    )
    assert twin["findings"] == []


@pytest.mark.skipif(not ON_EMULATOR, reason="a GPU picks its own order of workgroups")
def test_a_stray_write_that_the_next_workgroup_covers_up_is_found():
    finding, minimized = find("clears_a_neighbours")
    assert finding["kind"] == "nondeterministic"
    assert minimized["calls"][0]["n"] == 65
    assert finding["reproducer_verified"]
    assert "reverse order" in wavefuzz("replay", finding["path"], status=1).stdout
    result("run", faulty("clears_its_own"), "--cases", 500, "--seed", 1, status=0)


def test_a_report_says_what_differs_and_what_to_type():
    finding, _ = find("unwritten")
    text = wavefuzz("replay", finding["path"], status=1).stdout
    for words in ("n=71", "y[70] of fp32 [71]", "0xcbcbcbcb", "1 of 71", "wavefuzz repro"):
        assert words in text
    assert read(Path(finding["path"], "passing.json"))["calls"][0]["n"] == 70


def test_state_in_a_static_is_found_through_the_calls_before():
    finding, minimized = find("remembers")
    assert [call["n"] for call in minimized["calls"]] == [0, 1]
    assert not finding["flaky"]


def test_a_flaky_failure_is_kept_and_labelled():
    finding, _ = find("flaky", "--jobs", 1)  # Two workers may each meet a kind of their own.
    assert finding["flaky"]


def test_a_broken_reference_is_not_blamed_on_the_kernel():
    done = result("run", faulty("innocent"), "--cases", 10, status=2)
    assert done["findings"] == []
    assert "reference" in done["error"]


def test_a_build_for_another_chip_and_a_misspelt_tensor_are_not_findings():
    assert "not built for" in wavefuzz("run", faulty("for_another_chip"), status=3).stderr
    error = wavefuzz("run", faulty("misspelt"), status=2).stderr
    assert 'no tensor "input", but has "scratch", "x", "y"' in error


def test_a_huge_case_is_judged_by_what_its_last_launch_wrote():
    case = write_case(Path("case.json"), "copy", {"n": 2**30})
    done = result("replay", case, "--target", faulty("clears_first"), status=0)
    assert done["partial" if ON_EMULATOR else "passed"] == 1
    assert result("repro", case, "--target", faulty("shifted"), "--out", ".", status=0)["verified"]


def test_a_reference_for_a_slice_checks_a_huge_case_in_part():
    for number, (n, rows) in enumerate([(100, 3), (400001, 3), (2**31 + 5000, 1)]):
        write_case(Path(f"{number}.json"), "ramp", {"n": n, "rows": rows})
    results = result("replay", ".", "--target", faulty("wide_ramp"), status=0)["results"]
    assert [entry["status"] for entry in results] == ["passed", "partial", "partial"]
    assert 0 < results[2]["checked_share"] < 1e-4 < results[1]["checked_share"] < 0.5

    made = result("repro", "2.json", "--target", faulty("narrow_ramp"), "--out", "r", status=0)
    assert made["findings"][0]["failure"]["difference"]["coordinate"] == [0, 2**31]
    assert made["verified"], made["note"]


def test_a_report_tells_the_targets_allocations_apart():
    case = write_case(Path("case.json"), "square_plus", {"n": 2})
    text = wavefuzz("replay", case, "--target", faulty("overruns_its_own"), status=1).stdout
    assert "allocation 2 of the target" in text
    assert "allocated 100, 4 bytes" in text


def test_work_on_other_streams_is_waited_for():
    done = result("run", Path(__file__).with_name("streams.hip"), "--cases", 900, status=0)
    assert done["passed"] == 900
