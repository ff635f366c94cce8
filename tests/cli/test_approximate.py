"""Approximate outputs, layouts and checks in C++."""

import json
from pathlib import Path

import pytest
from support import result

FILE = Path(__file__).with_name("approximate.hip")


def test_correct_targets_pass_with_no_tolerance():
    targets = [f"{FILE}:good_{name}" for name in ("softmax", "as_before", "argmax")]
    assert result("run", *targets, "--cases", 600, "--seed", 1, status=0)["passed"] > 300


@pytest.mark.parametrize(
    ("target", "operator", "call", "kind"),
    [
        ("dense_rows", "softmax", {"rows": 3, "cols": 5, "x_layout": "padded"}, "mismatch"),
        ("dense_rows", "softmax", {"rows": 3, "cols": 5, "x_layout": "huge_stride"}, "mismatch"),
        ("overflows", "softmax", {"cols": 2, "scale": 1.7, "values": {"x": [90, 0]}}, "mismatch"),
        ("coarse_sum", "softmax", {"rows": 20001, "cols": 61}, "imprecise"),
        ("regressed", "as_before", {"cols": 2, "values": {"x": [90, 0]}}, "mismatch"),
        ("stops_early", "argmax", {"n": 2, "values": {"x": [0, 1]}}, "mismatch"),
    ],
)
def test_fault_and_its_twin(target, operator, call, kind):
    Path("c.json").write_text(json.dumps({"format": 1, "operator": operator, "calls": [call]}))
    (finding,) = result("replay", "c.json", "--target", f"{FILE}:{target}", status=1)["findings"]
    assert finding["kind"] == kind
    result("replay", "c.json", "--target", f"{FILE}:good_{operator}", status=0)


def test_like_terms_that_are_added_in_order_are_no_finding():
    call = {"cols": 31, "scale": 2, "values": {"x": [7.752513] + 30 * [0]}}
    Path("c.json").write_text(json.dumps({"format": 1, "operator": "softmax", "calls": [call]}))
    result("replay", "c.json", "--target", f"{FILE}:good_softmax", status=0)
    result("replay", "c.json", "--target", f"{FILE}:coarse_sum", status=1)
