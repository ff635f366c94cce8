"""A target for a bundled operator is held to the accumulator and rounding that it declares."""

import pytest
from running import TARGETS, fuzz, wavefuzz, write_case

FILE = TARGETS / "arithmetic.py"


def test_declared_arithmetic_matches_bit_for_bit(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:wide", f"{FILE}:truncates", cases=200)
    assert (ran.status, ran.json["passed"]) == (0, 200), ran.text


def test_finding_names_the_arithmetic_that_would_match(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:wide_unsaid", "--stop-on-finding", cases=200)
    assert 'every element would match with accumulator="fp32"\n' in ran.text


@pytest.mark.parametrize(
    ("target", "notes"),
    [("cut_unsaid", ['accumulator="fp32", rounding="toward_zero"']), ("negated", [])],
)
def test_replay_names_it_only_if_it_would(tmp_path, target, notes):
    case = write_case(tmp_path / "case.json", "moe_permute_bwd", tokens=9, hidden=9, top_k=5)
    failure = wavefuzz("replay", case, "--target", f"{FILE}:{target}").failure()
    assert [note.split("match with ")[1] for note in failure["notes"] if "match" in note] == notes
