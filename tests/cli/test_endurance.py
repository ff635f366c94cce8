"""Kills, full disks, long runs and large campaigns. scripts/endurance.sh runs them in full."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import (
    FULL,
    command,
    faulty,
    is_complete,
    lacks,
    read,
    result,
    start,
    wait_until,
    wavefuzz,
)


def marked_processes(mark):
    """Those that this test started: they inherit the mark in their environment."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if mark.encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "comm").read_text().strip()
        except OSError:
            continue
    return found


def kill_a_worker(mark, chance):
    """False if the one that was chosen had just ended by itself."""
    workers = wait_until(
        lambda: [p for p, name in marked_processes(mark).items() if name == "worker"]
    )
    try:
        os.kill(chance.choice(workers), signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def mark(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEFUZZ_TEST_MARK", f"{tmp_path}:{os.getpid()}")
    return f"WAVEFUZZ_TEST_MARK={tmp_path}:{os.getpid()}\0"


def test_kills_at_random_moments_lose_nothing(mark, monkeypatch):
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("tmp").resolve()))
    chance = random.Random(1)
    targets = [faulty(name) for name in ("correct", "two_bugs", "aborts", "writes_input")]
    wavefuzz("run", targets[0], "--cases", 200, "--out", "warm", status=0)
    kills, reported, rounds = 0, {}, 0
    while kills < (200 if FULL else 10):
        # A new campaign now and then, so that kills keep landing in triage too.
        out = Path(f"night{rounds // 12}")
        rounds += 1
        with start("run", *targets, "--time", "8h", "--out", out) as run:
            if rounds % 6 == 2:
                wait_until(lambda out=out: any(map(is_complete, out.glob("findings/[!.]*"))))
            for _ in range(chance.randrange(3)):
                time.sleep(chance.uniform(0, 1))
                kills += kill_a_worker(mark, chance)
            time.sleep(chance.uniform(0, 2.5))
            run.kill()
            output = run.communicate()[0]
        kills += 1
        assert run.returncode == -signal.SIGKILL, output
        assert "set aside" not in output
        assert "no longer fuzzed" not in output
        wait_until(lambda: not marked_processes(mark))
        for folder in re.findall(r"wavefuzz replay (\S+)", output):
            reported[folder] = read(Path(folder, "minimized.json"))
        for folder, case in reported.items():
            assert is_complete(Path(folder)) and read(Path(folder, "minimized.json")) == case
        for path in out.rglob("*.json"):
            if not any(part.startswith(".") for part in path.parts):
                read(path)
    assert reported or not FULL
    assert not list(Path("tmp").iterdir())
    done = result("run", *targets, "--cases", 2000, "--out", out, status=1)
    kinds = sorted(finding["kind"] for finding in done["findings"])
    assert kinds == ["crash", "input-modified", "mismatch", "mismatch"]
    print(f"{kills} kills in {rounds} runs; {len(reported)} findings reported, none lost")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [("cat /dev/zero > disk/filler", "No space left"), ("mount -o remount,ro disk", "Read-only")],
)
def test_a_disk_that_takes_no_more_gives_an_error_and_keeps_what_it_has(spoil, words):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=8m none disk"
    Path("disk").mkdir()
    if subprocess.run([*private, mount]).returncode != 0:
        lacks("this machine allows no private mount to fill")
    wavefuzz("run", faulty("unwritten"), "--cases", 300, "--out", "before", status=1)
    script = f'{mount} && cp -r before disk/out; {spoil}; "$@"; status=$?; '
    script += "cp -r disk/out after; exit $status"
    run = command("run", faulty("correct"), "--time", "8h", "--out", "disk/out")
    done = subprocess.run([*private, script, "sh", *run], capture_output=True, text=True)
    assert done.returncode == 3
    assert re.search(f"wavefuzz: .*disk/out.*{words}", done.stderr), done.stderr
    for path in Path("before").rglob("*.json"):
        assert Path("after", *path.parts[1:]).read_bytes() == path.read_bytes()


def memory_kib(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_the_supervisor_does_not_grow_with_the_corpus():
    """Workers end with their turns, so only the supervisor could grow."""
    heaps = {}
    for out, entries in ("few", 10), ("many", 3000):
        wavefuzz("run", faulty("correct"), "--cases", 50, "--jobs", 1, "--out", out, status=0)
        (corpus,) = Path(out).glob("corpus/*")
        text = min(corpus.iterdir()).read_text()
        for number in range(entries):
            (corpus / f"{number:040x}.json").write_text(text)
        with start("run", faulty("correct"), "--time", "8h", "--jobs", 1, "--out", out) as run:
            wait_until(lambda out=out: list(Path(out).glob(".wavefuzz-work/*/*/kept/*")))
            heaps[out] = memory_kib(run.pid, "RssAnon")
            run.terminate()
            run.communicate()
    assert heaps["many"] < heaps["few"] + 256


@pytest.mark.skipif(not FULL, reason="it takes 30 minutes; scripts/endurance.sh runs it")
def test_memory_and_corpus_level_off():
    targets = "moe_permute", "scale_swizzle@stride-order"
    resident, entries = {}, {}
    with start("run", *targets, "--time", "8h", "--jobs", 1) as run:
        try:
            wait_until(lambda: list(Path().glob("wavefuzz-out/findings/*/repro.hip")))
            for minute in range(1, 31):
                time.sleep(60)
                resident[minute] = memory_kib(run.pid, "VmRSS")
                entries[minute] = len(list(Path().glob("wavefuzz-out/corpus/*/*")))
                heap = memory_kib(run.pid, "RssAnon")
                print(f"{minute} min: {resident[minute]} KiB, {heap} its own;", end=" ")
                print(f"{entries[minute]} entries", flush=True)
        finally:
            run.terminate()
            run.communicate()
    assert max(resident[minute] for minute in range(5, 31)) < 1.05 * resident[5]
    assert entries[30] - entries[25] < 0.05 * entries[25]


def test_status_and_report_on_a_large_campaign():
    findings, entries = (1000, 100000) if FULL else (50, 500)
    (finding,) = result("run", faulty("unwritten"), "--cases", 300, status=1)["findings"]
    stored = read(Path(finding["path"], "finding.json"))
    for number in range(1, findings):
        stored["minimization"]["cause"]["location"] = f"kernel.hip:{number}"
        copy = shutil.copytree(finding["path"], f"{finding['path']}-{number}")
        Path(copy, "finding.json").write_text(json.dumps(stored))
    (corpus,) = Path().glob("wavefuzz-out/corpus/*")
    text = min(corpus.iterdir()).read_text()
    for number in range(entries):
        (corpus / f"{number:040x}.json").write_text(text)
    for verb in "status", "report":
        began = time.monotonic()
        assert len(result(verb, "wavefuzz-out", status=1)["findings"]) == findings
        print(
            f"{verb}: {time.monotonic() - began:.2f} s with {findings} findings, {entries} entries"
        )
