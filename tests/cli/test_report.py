"""The morning's page, in a real browser, and its companions for programs."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import FAULTY, faulty, lacks, read, wavefuzz

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaigns")
    for out, names in ("earlier", ["unwritten"]), ("night", ["unwritten", "throws", "correct"]):
        targets = map(faulty, names)
        wavefuzz("run", *targets, "--cases", 900, "--seed", 1, "--out", folder / out, status=1)
    wavefuzz("report", folder / "night", "--since", folder / "earlier", status=1)
    return folder / "night"


def test_the_page_shows_findings_first_and_keeps_text_as_text(night, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        lacks("Chromium is not installed")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    page = (night / "report.html").as_uri()
    dom = subprocess.run(
        [browser, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", page],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert dom.index(" UTC") < dom.index("<h1") < dom.index("<table") < dom.index("<h2>Findings")
    assert dom.index("<h2>Findings") < dom.index("<h2>What was tested")
    for words in "2 findings", "n=71", "with n=70", "0xcbcbcbcb", "wavefuzz replay", "not reached":
        assert words in dom
    assert "&lt;img src=x" in dom
    tags = set(re.findall(r"<(\w+)", dom))
    assert {"rect", "polyline"} <= tags
    assert not tags & {"img", "script", "link", "iframe"}


def test_junit_has_a_failure_for_each_finding_and_a_pass_for_the_rest(night):
    suite = ElementTree.parse(night / "junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert any(MARKUP in failure.get("message") for failure in suite.iter("failure"))


def test_sarif_puts_each_finding_at_a_line_and_the_summary_keeps_text_as_text(night):
    (run,) = read(night / "report.sarif")["runs"]
    results = {result["ruleId"]: result for result in run["results"]}
    assert {kind: r["baselineState"] for kind, r in results.items()} == {
        "mismatch": "unchanged",
        "exception": "new",
    }
    place = results["exception"]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].endswith("faulty.hip")
    assert "throws" in FAULTY.read_text().split("\n")[place["region"]["startLine"] - 1]

    issues = [file.read_text() for file in night.glob("findings/*/issue.md")]
    summary = (night / "summary.md").read_text()
    assert "| faulty.hip:throws | failed |" in summary and len(issues) == 2
    for text in summary, *issues:
        assert not re.search(r"(?<!\\)<img", re.sub(r"(?s)(`{3,}).*?\1", "", text))


def test_time_is_accounted_for_by_activity(night):
    (target,) = (t for t in read(night / "report.json")["targets"] if "correct" in t["target"])
    small = target["timing"]["small"]
    assert small["checked"] == target["passed"]
    assert small["seconds"].pop("compiling") == 0
    assert len(small["seconds"]) == 6
    assert all(seconds > 0 for seconds in small["seconds"].values())
    assert "Time, small cases" in (night / "report.html").read_text()


def test_it_says_what_is_new_and_what_is_gone(night):
    new = {finding["kind"]: finding["new"] for finding in read(night / "report.json")["findings"]}
    assert new == {"mismatch": False, "exception": True}

    later = Path(shutil.copytree(night, "later"))
    shutil.rmtree(min(later.glob("findings/*-exception-*")))
    wavefuzz("report", later, "--since", night, status=1)
    assert read(later / "report.json")["gone"] == []  # Its cases still failed.

    progress = later / "progress/local.json"
    progress.write_text(re.sub(r'"failed":\d+', '"failed":0', progress.read_text()))
    wavefuzz("report", later, "--since", night, status=1)
    assert [finding["kind"] for finding in read(later / "report.json")["gone"]] == ["exception"]
