"""A campaign that someone starts and walks away from."""

import os
import pty
import signal
from pathlib import Path

import pytest
from support import DEVICE, faulty, read, result, start, wait_until, wavefuzz, write_case


def progress():
    path = Path("wavefuzz-out/progress/local.json")
    return read(path) if path.exists() else {"targets": {}}


def passed():
    return sum(target["counts"]["passed"] for target in progress()["targets"].values())


def test_one_bug_is_one_finding_with_a_count_and_two_are_two():
    done = result("run", faulty("two_bugs"), "--cases", 4000, "--seed", 1, status=1)
    modes = [read(Path(f["path"], "minimized.json"))["calls"][0]["mode"] for f in done["findings"]]
    assert sorted(modes) == ["left", "right"]
    assert sum(finding["hits"] for finding in done["findings"]) == done["failed"] > 20
    assert done["failed"] < done["cases"] / 5, "it should steer away from what it knows"


def test_a_kernel_that_never_ends_is_a_hang_and_the_campaign_goes_on():
    if DEVICE != "emulator":
        pytest.skip("a GPU is never hung on purpose")
    write_case(Path("case.json"), "square_plus", {"n": 4})
    targets = faulty("spins"), faulty("correct")
    done = result("run", *targets, "--corpus", "case.json", "--cases", 60, "--seed", 1, status=1)
    assert [finding["kind"] for finding in done["findings"]] == ["hang"]
    assert done["cases"] == 60


def test_a_hang_is_told_from_much_work_on_few_elements():
    if DEVICE != "emulator":
        pytest.skip("a GPU is never hung on purpose")
    write_case(Path("case.json"), "churn", {})
    source = Path(__file__).with_name("endless.hip")
    assert result("replay", "case.json", "--target", f"{source}:ends", status=0)["passed"] == 1
    done = result("replay", "case.json", "--target", f"{source}:endless", status=1)
    assert [finding["kind"] for finding in done["findings"]] == ["hang"]


def test_a_seed_gives_the_same_campaign():
    for out, seed in ("a", 7), ("b", 7), ("c", 8):
        wavefuzz(
            "run",
            faulty("correct"),
            "--cases",
            500,
            "--seed",
            seed,
            "--jobs",
            1,
            "--out",
            out,
            status=0,
        )
    a, b, c = (sorted(path.name for path in Path(out).glob("corpus/*/*")) for out in "abc")
    assert a == b != c


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_the_same_command_resumes(number):
    for resumed in False, True:
        before = passed()
        with start("run", faulty("correct"), "--time", "8h") as run:
            wait_until(lambda before=before: passed() > before)
            run.send_signal(number)
            output = run.communicate()[0]
        assert run.returncode == 0, output
        assert ("resuming after" in output) == resumed
        assert not progress()["running"]
        assert list(Path().glob("wavefuzz-out/corpus/*/*.json"))
    assert "stopped early" in wavefuzz("status", "wavefuzz-out", status=0).stdout


def test_a_terminal_gets_one_live_table(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    with start("run", faulty("correct"), "--time", "8h", stdout=theirs) as run:
        shown = b""
        while shown.count(b"\x1b[J") < 2:
            shown += os.read(ours, 4096)
        run.terminate()
    for words in b"left", b"cases/s", b"coverage", b"last new", b"findings":
        assert words in shown


def test_a_damaged_file_is_named_and_set_aside():
    run = "run", faulty("two_bugs"), "--cases", 1000, "--seed", 1
    wavefuzz(*run, status=1)
    out = Path("wavefuzz-out")
    damaged = [
        min(out.glob(files))
        for files in ("corpus/*/*", "progress/*.json", "findings/*/finding.json")
    ]
    for number, path in enumerate(damaged):
        path.write_text(f'{{"cut short {number}')
    assert "finding.json" in wavefuzz("status", out, status=1).stdout
    output = wavefuzz(*run, status=1).stdout
    assert all(str(path) in output for path in damaged)
    kept = {path.read_text() for path in (out / "damaged").rglob("*.json")}
    assert kept >= {f'{{"cut short {number}' for number in range(3)}


def test_a_damaged_finding_is_not_a_green_report():
    wavefuzz("run", faulty("withholds"), "--cases", 100, "--seed", 1, status=1)
    min(Path().glob("wavefuzz-out/findings/*/finding.json")).write_text("{")
    wavefuzz("report", "wavefuzz-out", status=2)
    junit = Path("wavefuzz-out/junit.xml").read_text()
    assert 'errors="2"' in junit and "finding.json" in junit and "no finding holds it" in junit


def test_a_folder_with_other_uses_is_left_alone():
    Path("findings/mine").mkdir(parents=True)
    assert "another --out" in wavefuzz("run", faulty("correct"), "--out", ".", status=2).stderr
    assert Path("findings/mine").exists()


def test_a_campaign_from_a_later_release_is_left_alone():
    Path("later").mkdir()
    Path("later/campaign.json").write_text('{"format": 2}')
    assert "upgrade" in wavefuzz("run", faulty("correct"), "--out", "later", status=2).stderr
    assert read("later/campaign.json") == {"format": 2}


def test_two_runs_do_not_share_a_node_name():
    with start("run", faulty("correct"), "--time", "8h", "--jobs", 1) as run:
        try:
            wait_until(lambda: "node" in progress())
            assert "--node" in wavefuzz("run", faulty("correct"), status=2).stderr
            wavefuzz("run", faulty("correct"), "--node", "second", "--cases", 200, status=0)
        finally:
            run.terminate()
    assert len(result("status", "wavefuzz-out", status=0)["nodes"]) == 2


def test_a_timed_run_can_be_run_again_from_its_record():
    def recorded(out):
        files = sorted(Path(out, "record/scale_swizzle").iterdir())
        return [line for file in files for line in file.read_text().splitlines()]

    first = result(
        "run", "scale_swizzle", "--time", "1s", "--jobs", 1, "--record", "--out", "a", status=0
    )
    cases = recorded("a")
    assert len(cases) >= first["cases"] > 0
    again = "--corpus", "a/record", "--cases", 1, "--jobs", 1, "--record", "--out", "b"
    result("run", "scale_swizzle", *again, status=0)
    assert recorded("b")[: len(cases)] == cases
