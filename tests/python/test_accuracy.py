"""The error budget, checks, layouts and gradients: each fails a faulty target, and not its twin."""

from pathlib import Path

import pytest
from running import TARGETS, fuzz, minimized, read, wavefuzz, write, write_case

FILE = TARGETS / "approximate.py"
CORRECT = [
    "norm",
    "softmax",
    "product",
    "quantize",
    "top_two",
    "centre",
    "tables",
    "stored_softmax",
    "rms",
]


def test_correct_targets_pass_with_no_tolerance(tmp_path):
    ran = fuzz(tmp_path, *(f"{FILE}:good_{name}" for name in CORRECT), cases=900)
    assert ran.status == 0, ran.text
    (norm,) = [t for t in wavefuzz("status", tmp_path).json["targets"] if "norm" in t["target"]]
    assert 0 < max(norm["worst_error"]["fp32"].values()) <= 1
    assert 0 < norm["ill_posed"] < norm["compared"] / 4


@pytest.mark.parametrize(
    ("target", "operator", "data", "call", "kind", "words"),
    [
        (
            "epsilon_outside",
            "norm",
            "ordinary",
            {"cols": 9, "eps": 0.01, "values": {"x": [0.01] + [0] * 8}},
            "mismatch",
            "",
        ),
        (
            "variance_in_fp16",
            "norm",
            "ordinary",
            {"rows": 9, "cols": 9},
            "imprecise",
            'precision="tf32"',
        ),
        ("narrow_accumulator", "product", "integers", {"n": 8, "k": 512}, "imprecise", "bf16"),
        (
            "dense_output",
            "product",
            "ordinary",
            {"n": 2, "out_layout": "padded"},
            "out-of-bounds",
            "gap",
        ),
        ("rounds_late", "quantize", "ordinary", {"values": {"x": [7.51]}}, "imprecise", "tf32"),
        (
            "repeats_an_index",
            "top_two",
            "ordinary",
            {"values": {"x": [1, "0xff800000"]}},
            "mismatch",
            "the check fails",
        ),
        (
            "ignores_the_mask",
            "tables",
            "ordinary",
            {"slots": 9, "values": {"keep": "zeros"}},
            "mismatch",
            "",
        ),
        (
            "spreads_infinity",
            "rms",
            "ordinary",
            {"rows": 2, "cols": 2, "values": {"x": ["0xff800000", 0, 1, 2]}},
            "mismatch",
            "out[1, 0]",
        ),
        ("unsigned_shift", "centre", "ordinary", {"n": 2**21 - 1, "shift": -3}, "mismatch", ""),
    ],
)
def test_fault_and_its_twin(tmp_path, target, operator, data, call, kind, words):
    case = {"format": 1, "operator": operator, "data": data, "calls": [call]}
    case = write(tmp_path / "case.json", case)
    ran = wavefuzz("replay", case, "--target", f"{FILE}:{target}")
    assert ran.failure()["kind"] == kind and words in ran.text
    assert wavefuzz("replay", case, "--target", f"{FILE}:good_{operator}").status == 0


def test_a_row_that_infinity_turns_partly_to_nan_is_ill_posed(tmp_path):
    case = write_case(tmp_path / "case.json", "rms", cols=2, values={"x": ["0xff800000", 0]})
    assert wavefuzz("replay", case, "--target", f"{FILE}:good_rms").json["findings"] == []


def test_scores_that_tie_in_fp32_are_no_finding(tmp_path):
    values = {
        "q": {"rest": "zeros", "runs": [[384, 6, -20480], [446, 1, 8]]},
        "k": {"rest": "zeros", "runs": [[128, 966, "drawn"]]},
        "v": {"rest": "zeros", "runs": [[128, 1, -2.5]]},
    }
    case = {"format": 1, "operator": "attention", "seed": 53551, "data": "depths"}
    case = write(tmp_path / "case.json", case | {"calls": [{"values": values}]})
    assert wavefuzz("replay", case, "--target", f"{FILE}:good_attention").json["passed"] == 1
    assert wavefuzz("replay", case, "--target", f"{FILE}:unscaled_values").status == 1


def test_a_reference_may_pass_its_floats_through_bytes(tmp_path):
    case = write_case(tmp_path / "case.json", "halve", n=5)
    assert wavefuzz("replay", case, "--target", f"{FILE}:doubles_first").json["passed"] == 1


def test_a_result_near_the_end_of_fp32_is_ill_posed(tmp_path):
    case = write_case(tmp_path / "case.json", "halve", n=2, values={"x": [2e38, 1]})
    assert wavefuzz("replay", case, "--target", f"{FILE}:doubles_first").json["passed"] == 1


def test_a_call_with_more_temporaries_than_buffers_is_checked(tmp_path):
    case = write_case(tmp_path / "case.json", "rms", cols=2)
    assert wavefuzz("replay", case, "--target", f"{FILE}:many_temporaries").json["passed"] == 1


def test_a_masked_prefix_is_found_and_named(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:masked_prefix", "--stop-on-finding", cases=2000)
    assert "x[0, 0] to [0, 15] = -inf, the rest 0" in ran.text
    assert "only when x holds -inf" in ran.text and "finite=True" in ran.text


def test_a_maximum_that_starts_from_a_floor_is_found(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:maximum_from_a_floor", "--stop-on-finding", cases=400)
    assert read(ran.finding("maximum_from_a_floor") / "case.json")["data"] == "depths"


def test_a_backward_that_assumes_a_dense_gradient_is_one_finding(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:dense_gradient", cases=150)
    found = read(ran.finding("dense_gradient") / "finding.json")["minimization"]
    assert found["condition"].startswith("grad_out is not contiguous")
    assert found["precondition"] == 'r.one_of("grad_out_layout", ["contiguous"])'


def test_a_negative_size_shrinks_towards_zero(tmp_path):
    case = write_case(tmp_path / "case.json", "centre", n=9, shift=-8)
    out = tmp_path / "minimized.json"
    wavefuzz("minimize", case, "--target", f"{FILE}:unsigned_shift", "--out", out)
    assert minimized(tmp_path) == {"n": 1, "shift": -3}


def test_a_check_that_accepts_anything_is_no_pass(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:never_checked", cases=40)
    assert ran.status == 3 and "or its check" in ran.text


def test_refusals_are_learnt_and_one_bug_does_not_hide_another(tmp_path):
    ran = fuzz(tmp_path, f"{FILE}:picky", cases=1200)
    assert "refuses a call when cols is over 256" in ran.text
    conditions = {
        read(Path(f["path"], "finding.json"))["minimization"]["condition"]
        for f in ran.json["findings"]
    }
    assert conditions == {"cols is not a power of two", "rows is over 40"}
