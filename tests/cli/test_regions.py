"""Findings across builds: which are fixed, which are known, and that every verb says the same."""

import functools
import json
import random
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import BIN, DEVICE, ROOT, read, result, wavefuzz, write_case

SOURCE = Path("regions.so")
LARGE, BAND, TAIL = "n>4096", "(n>=100&&n<200)", "(n>128&&n%128!=0)"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Puts a module in place. It has no list of sources, so no time goes into reproducers."""

    @functools.cache
    def compiled(*flags):
        module = tmp_path_factory.mktemp("module") / SOURCE
        words = "-std=c++20", "-fPIC", "-shared", "--coverage", f"-I{ROOT}/fuzz/include", *flags
        wavefuzz("cc", *words, Path(__file__).with_name("regions.hip"), "-o", module, status=0)
        return module

    def use(to=SOURCE, **conditions):
        shutil.copy(compiled(*(f"-D{name}={value}" for name, value in conditions.items())), to)

    return use


def run(*words, status, source=SOURCE, cases=800):
    return result("run", source, "--cases", cases, "--seed", 1, "--jobs", 1, *words, status=status)


def sizes(findings):
    return sorted(read(Path(f["path"], "minimized.json"))["calls"][0]["n"] for f in findings)


def mark_known(findings):
    for finding in findings:
        Path(finding["path"], "known").touch()


@pytest.mark.quick
def test_two_bugs_that_differ_in_sizes_are_two_findings_and_a_tail_is_one(build):
    build(WRONG=f"{BAND}||{LARGE}")
    assert sizes(run("--out", "two", status=1, cases=3000)["findings"]) == [100, 4097]
    build(WRONG=TAIL)
    assert len(run("--out", "one", status=1, cases=3000)["findings"]) == 1


@pytest.mark.parametrize(
    ("known", "more"), [(LARGE, BAND), (BAND, LARGE), (TAIL, LARGE), (LARGE, "n==77")]
)
def test_a_known_finding_excuses_only_its_own_region(build, known, more):
    build(WRONG=known)
    mark_known(run("--out", "first", "--stop-on-finding", status=1, cases=3000)["findings"])
    with SOURCE.open("ab") as module:
        module.write(b"another build")
    assert run("--known", "first", "--out", "same", status=0, cases=3000)["known"]

    build(WRONG="||".join(sorted([known, more])))
    given = "--corpus", write_case(Path("case.json"), "negate", {"n": 77})
    run(*given, "--known", "first", "--out", "worse", status=1)
    run(*given, "--out", "first", status=1)


def test_known_lasts_only_as_long_as_it_is_asked_for(build):
    build(WRONG=BAND)
    run("--out", "first", status=1)
    run("--known", "first", status=0)
    run(status=1)
    wavefuzz("status", "wavefuzz-out", status=1)


@pytest.mark.quick
def test_declining_or_skipping_a_case_does_not_fix_it(build):
    build(WRONG=BAND)
    run(status=1)
    for dodge in "DECLINED", "STARVED":
        build(WRONG=BAND, **{dodge: BAND})
        assert len(run(status=1)["findings"]) == 1
        wavefuzz("replay", "wavefuzz-out", status=3)
    build()
    run(status=0)
    assert len(result("status", "wavefuzz-out", status=0)["fixed"]) == 1
    wavefuzz("replay", "wavefuzz-out", status=0)


@pytest.mark.skipif(DEVICE != "emulator", reason="only the emulator has further checkers")
def test_fixed_takes_a_pass_under_the_findings_own_checkers(build):
    build(RETURNS_EARLY="true")
    run("--all-checkers", "--stop-on-finding", status=1)
    with SOURCE.open("ab") as module:
        module.write(b"another build")
    run(status=1)
    plain = write_case(Path("case.json"), "negate", {})
    done = result("replay", plain, "wavefuzz-out", "--target", SOURCE, status=1)
    assert [entry["status"] for entry in done["results"]] == ["passed", "failed"]
    build()
    run(status=0)


@pytest.mark.parametrize("campaign", ["outside", "old/inside"])
def test_findings_survive_a_moved_checkout(build, campaign):
    build(WRONG=BAND)
    Path("old/src").mkdir(parents=True)
    shutil.copy(SOURCE, "old/src")
    run("--out", campaign, status=1, source="old/src/regions.so")
    Path("old").rename("new")
    campaign, source = campaign.replace("old", "new"), "new/src/regions.so"

    wavefuzz("replay", campaign, status=1)
    run("--known", campaign, "--out", "next", status=0, source=source)
    since = result("report", "next", "--since", campaign, status=0)
    assert [finding["new"] for finding in since["known"]] == [False]
    build(to=source)
    run("--out", campaign, status=0, source=source)
    after = result("status", campaign, status=0)
    assert (len(after["fixed"]), len(after["targets"])) == (1, 1)


def test_a_known_entry_for_another_file_is_named_and_excuses_nothing(build):
    build(WRONG=BAND)
    Path("other").mkdir()
    run("--out", "first", status=1)
    done = run("--known", "first", status=1, source=shutil.copy(SOURCE, "other"))
    assert "matches no target" in done["warnings"][0]


def verdict_of_helper(monkeypatch):
    """What `wf.fuzz` makes of the campaign, as an exit status."""
    monkeypatch.syspath_prepend(BIN.parent / "share/wavefuzz/python")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    import wavefuzz as wf

    try:
        wf.fuzz(SOURCE, seconds=0.5, seed=1, device=DEVICE, out="helper")
    except AssertionError:
        return 1
    except RuntimeError:
        return 3
    return 0


#: Each build's flags, and what it does with a case in BAND.
BUILDS = [
    ({}, "passes"),
    ({"WRONG": BAND}, "fails"),
    ({"WRONG": BAND, "DECLINED": BAND}, "dodges"),
    ({"WRONG": BAND, "STARVED": BAND}, "dodges"),
    ({"DECLINED": "true"}, "checks nothing"),
    ({"STARVED": "true"}, "checks nothing"),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(4))
def test_all_verbs_agree_over_a_random_history(build, monkeypatch, seed):
    chance = random.Random(seed)
    case = write_case(Path("case.json"), "negate", {"n": 150})
    has_finding = is_known = False
    for _ in range(6):
        flags, behaviour = chance.choice(BUILDS)
        asks = chance.random() < 0.5
        build(**flags)
        has_finding |= behaviour == "fails"
        is_open = has_finding and behaviour != "passes"
        is_unchecked = behaviour == "checks nothing" or (behaviour == "dodges" and asks)
        status = 1 if is_open and not is_known else 3 if is_unchecked else 0

        words = ["--corpus", case] if asks else []
        done = run(*words, "--node", "local", status=status)
        for verb in "status", "report":
            again = result(verb, "wavefuzz-out", status=status)
            assert again.get("error") == done.get("error")
        assert read("wavefuzz-out/report.json")["exit_status"] == status
        suite = ElementTree.parse("wavefuzz-out/junit.xml").getroot()
        assert (suite.get("failures") != "0", suite.get("errors") != "0") == (
            status == 1,
            status == 3,
        )
        title = Path("wavefuzz-out/report.html").read_text().split("<h1")[1].split("</h1>")[0]
        assert (">No findings" in title or ">Only known" in title) == (status == 0)
        replayed = {"passes": 0, "fails": 1}.get(behaviour, 3)
        wavefuzz(
            "replay", "wavefuzz-out" if has_finding else case, "--target", SOURCE, status=replayed
        )
        if not asks:
            shutil.rmtree("helper", ignore_errors=True)
            shutil.copytree("wavefuzz-out", "helper")
            assert verdict_of_helper(monkeypatch) == status
        if done["findings"] and chance.random() < 0.5:
            mark_known(done["findings"])
            is_known = True


def test_another_nodes_earlier_build_lends_no_passes(build):
    build()
    run("--node", "monday", status=0)
    build(DECLINED="true")
    run("--node", "tuesday", status=3)
    assert (
        json.loads(wavefuzz("status", "wavefuzz-out", "--json", status=3).stdout)["passed"] == 800
    )
