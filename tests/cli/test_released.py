"""What release 0.1.0 stored. released/format-1 is its own output, less the two reproducers."""

import shutil
from pathlib import Path

import pytest
from support import read, result, wavefuzz

SHAPE = "scale_swizzle@padded-shape-shape-5251c1"
KNOWN = "scale_swizzle@stride-order-stride-2a197d"


@pytest.fixture
def campaign(tmp_path):
    return shutil.copytree(Path(__file__).with_name("released") / "format-1", tmp_path / "old")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hits(findings):
    return {Path(finding["path"]).name: finding["hits"] for finding in findings}


@pytest.mark.quick
def test_status_and_report_show_all_that_it_stored(campaign):
    before = contents(campaign)
    status = result("status", campaign, status=1)
    assert contents(campaign) == before
    assert status["damaged"] == []
    assert (hits(status["findings"]), hits(status["known"])) == ({SHAPE: 12}, {KNOWN: 5})
    counts = [status[name] for name in ("cases", "passed", "skipped", "failed", "huge")]
    assert counts == [36, 19, 1, 17, 1]
    permute = status["targets"][0]
    assert (permute["target"], permute["coverage"]) == ("moe_permute_bwd", 269)
    assert permute["options"]["dtype"] == {"bf16": 3, "fp16": 5, "fp32": 4}

    wavefuzz("report", campaign, status=1)
    assert "and must have (1, 1)" in (campaign / "report.html").read_text()


def test_its_cases_replay_as_they_did(campaign):
    corpus = campaign / "corpus" / "moe_permute_bwd"
    assert result("replay", corpus, status=0)["passed"] == 10
    message = read(campaign / "findings" / SHAPE / "finding.json")["minimization"]["failure"]
    assert message["message"] in wavefuzz("replay", campaign / "findings" / SHAPE, status=1).stdout


def test_its_findings_get_a_short_reproducer_and_a_bug_report(campaign):
    assert result("repro", campaign / "findings" / KNOWN, "--out", "out", status=0)["verified"]
    source = Path("out/repro.hip").read_text()
    assert source[source.index("==== The test") :].count("\n") <= 120
    assert source in Path("out/issue.md").read_text()


def test_a_run_goes_on_from_it(campaign):
    words = ["--cases", 40, "--jobs", 1, "--node", "night", "--out", campaign]
    run = result("run", "scale_swizzle@padded-shape", *words, status=1)
    assert not (campaign / "damaged").exists()
    assert list(hits(run["findings"])) == [SHAPE]
    status = result("status", campaign, status=1)
    assert status["cases"] > 36
    assert hits(status["known"]) == {KNOWN: 5}
