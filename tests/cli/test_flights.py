"""With several cases in flight on a GPU, a failure still goes to the case that caused it."""

from pathlib import Path

import pytest
from mock_node import findings, finish, start
from support import read


def run(node, target, status, *words):
    words = "--device", "gpu:0", "--cases", 1500, "--seed", 1, *words
    return finish(start(node, target, *words), status)[0]


def sizes(path):
    return [call["n"] for call in read(path)["calls"]]


def test_every_case_gets_a_verdict(node):
    assert run(node, "correct", 0)["passed"] == 1500


@pytest.mark.parametrize(
    ("target", "kind"),
    [("wrong_rarely", "mismatch"), ("faults_rarely", "fault"), ("aborts_late", "fault")],
)
def test_a_failure_is_traced_to_its_case(node, target, kind):
    (finding,) = run(node, target, 1, "--stop-on-finding")["findings"]
    assert (finding["kind"], finding["flaky"]) == (kind, False)
    assert 37 in sizes(Path(finding["path"], "case.json"))
    assert sizes(Path(finding["path"], "minimized.json")) == [37]
    corpus = [sizes(path) for path in Path().glob("wavefuzz-out/corpus/*/*")]
    assert corpus and not any(37 in calls for calls in corpus)


def test_a_fault_that_cannot_be_traced_says_so_and_ends_the_overlap(node):
    done = run(node, "aborts_only_in_flight", 1)
    assert done["failed"] == 1
    (finding,) = findings()
    assert "none of them failed when they were run again" in str(finding)
