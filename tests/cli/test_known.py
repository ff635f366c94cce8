"""Known and fixed findings, and the runs that they must not turn green."""

import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from support import FAULTY, faulty, result, wavefuzz, write_case


def test_known_findings_do_not_fail_the_run():
    run = "run", faulty("unwritten"), "--cases", 300, "--seed", 1
    (finding,) = result(*run, "--out", "first", status=1)["findings"]
    assert len(result(*run, "--out", "second", "--known", "first", status=0)["known"]) == 1
    wavefuzz("status", "second", status=0)
    Path(finding["path"], "known").touch()
    assert result(*run, "--out", "first", status=0)["findings"] == []

    failing = "--corpus", Path(finding["path"], "minimized.json"), "--cases", 1
    done = result("run", faulty("unwritten"), *failing, "--out", "first", status=3)
    assert "fail in a known way" in done["error"]


def test_a_known_finding_excuses_neither_a_worse_bug_nor_its_own_return():
    source = Path(shutil.copy(FAULTY, "it's mine.hip"))
    run = "run", f"{source}:unwritten", "--cases", 300, "--seed", 1

    def fail_where(condition):
        source.write_text(FAULTY.read_text().replace("i == 70", condition))

    (finding,) = result(*run, status=1)["findings"]
    Path(finding["path"], "known").touch()

    fail_where("i == 20")
    assert "no longer counts as known" in wavefuzz(*run, status=1).stdout
    wavefuzz("status", "wavefuzz-out", status=1)
    wavefuzz(*run, "--out", "worse", "--known", finding["path"], status=1)

    fail_where("i < 0")
    assert "fixed:" in wavefuzz(*run, status=0).stdout
    assert len(result("status", "wavefuzz-out", status=0)["fixed"]) == 1

    fail_where("i == 70")
    wavefuzz(*run, "--out", "back", "--known", "wavefuzz-out", status=1)


def test_a_campaign_that_checked_nothing_is_not_green_in_any_report():
    declined = write_case(Path("case.json"), "square_plus", {"n": 4, "block": 256})
    wavefuzz("run", faulty("correct"), "--corpus", declined, "--cases", 1, status=3)
    wavefuzz("run", "scale_swizzle", "--cases", 10, status=0)
    for verb in "status", "report":
        assert "faulty.hip:correct" in result(verb, "wavefuzz-out", status=3)["error"]
    assert ElementTree.parse("wavefuzz-out/junit.xml").getroot().get("errors") == "1"
    title = Path("wavefuzz-out/report.html").read_text().split("<h1")[1].split("</h1>")[0]
    assert ">Some targets were not checked" in title
