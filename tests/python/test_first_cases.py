"""What a short run from one example finds, and what it calls it."""

import pytest
from running import TARGETS, fuzz, wavefuzz, write_case

FILE = TARGETS / "first_cases.py"


@pytest.mark.parametrize(
    ("faulty", "twin"), [("one_pass", "two_passes"), ("narrow_accumulator", "wide_accumulator")]
)
def test_a_few_cases_are_enough(tmp_path, faulty, twin):
    ran = fuzz(tmp_path, f"{FILE}:{faulty}", f"{FILE}:{twin}", "--jobs", 1, cases=24)
    assert {finding["target"].rpartition(":")[2] for finding in ran.json["findings"]} == {faulty}


def test_a_wrong_formula_is_not_taken_for_a_lack_of_precision(tmp_path):
    target = f"{FILE}:counts_padding"
    case = write_case(tmp_path / "case.json", "counts_padding_op", rows=8, cols=200, dtype="fp32")
    assert wavefuzz("replay", case, "--target", target).failure()["kind"] == "imprecise"
    ran = fuzz(tmp_path / "out", target, "--corpus", case, "--stop-on-finding", cases=10)
    assert [finding["kind"] for finding in ran.json["findings"]] == ["mismatch"]
    assert "-mismatch-" in ran.finding("counts_padding").name
    assert "precision=" not in ran.text and "dtype is fp32" not in ran.text
