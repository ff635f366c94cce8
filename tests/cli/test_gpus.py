"""Campaigns on several GPUs."""

from pathlib import Path

import pytest
from mock_node import findings, finish, run_until, start
from support import read


def gpus_that(job):
    lines = Path("jobs").read_text().splitlines() if Path("jobs").exists() else []
    return sorted({line.split(" ")[0] for line in lines if line.endswith(" " + job)})


def has_checked_cases():
    path = Path("wavefuzz-out/progress/local.json")
    return path.exists() and any(t["counts"]["passed"] for t in read(path)["targets"].values())


@pytest.mark.parametrize(
    ("device", "variables", "used"),
    [("gpu", {}, ["0", "1", "2"]), ("gpu:0,2", {"HIP_VISIBLE_DEVICES": "7,5,3"}, ["3", "7"])],
)
def test_every_visible_gpu_is_used(node, device, variables, used):
    def is_done():
        return gpus_that("fuzz") == used and has_checked_cases()

    run_until(is_done, 0, node, "correct", "--device", device, **variables)
    assert gpus_that("fuzz") == used
    assert len(gpus_that("warm")) == 1


def test_a_failure_on_every_gpu_is_one_finding_and_no_gpus_own(node):
    finish(start(node, "wrong_everywhere", "--cases", 300), 1)
    assert [finding["only_on"] for finding in findings()] == [""]


def test_a_failure_on_one_gpu_is_marked_as_such(node):
    _, text = run_until(findings, 1, node, "wrong_on_1")
    (finding,) = findings()
    assert (finding["only_on"], finding["environment"]["gpu"]) == ("gpu:1 of local", 1)
    assert "suspect the hardware" in text


def test_it_does_not_hide_a_failure_on_all_that_looks_alike(node):
    def has_both():
        if findings():
            Path("wrong-on-all").touch()
        return len(findings()) == 2

    run_until(has_both, 1, node, "wrong_on_1")
    assert sorted(finding["only_on"] for finding in findings()) == ["", "gpu:1 of local"]


@pytest.mark.parametrize("kind", ["fault", "hang"])
def test_a_gpu_that_breaks_is_retired_and_the_others_finish_its_work(node, kind):
    if kind == "hang":
        Path("by-hanging").touch()
    _, text = run_until(findings, 1, node, "breaks_1", "--hang-timeout", 3)
    assert "gpu:1 fails its health check, and is retired" in text
    assert [(f["kind"], f["only_on"]) for f in findings()] == [(kind, "gpu:1 of local")]
    assert "no longer fuzzed" not in text


def test_the_cases_of_a_broken_gpu_go_to_the_others(node):
    Path("broken-0").touch()
    done, _ = finish(start(node, "correct", "--cases", 300), 0)
    assert done["passed"] == 300


def test_with_no_gpu_left_the_run_ends(node):
    for gpu in range(3):
        Path(f"broken-{gpu}").touch()
    done, _ = finish(start(node, "correct", "--time", "8h"), 3)
    assert "none is left" in done["error"]
