"""A run is green only if device code ran, and something was compared. Each twin stays green."""

import signal
from pathlib import Path

import pytest
from support import DEVICE, read, result, start, wait_until, wavefuzz, write_case

SOURCE = Path(__file__).with_name("verdicts.hip")
on_emulator = pytest.mark.skipif(DEVICE != "emulator", reason="a GPU is never hung on purpose")


def run(name, *words, status, cases=600):
    return result(
        "run", f"{SOURCE}:{name}", "--cases", cases, "--seed", 1, "--jobs", 1, *words, status=status
    )


def replay(name, n, *words, status, operator="successor"):
    case = write_case(Path("case.json"), operator, {"n": n})
    return result("replay", case, "--target", f"{SOURCE}:{name}", *words, status=status)


@pytest.mark.parametrize(
    ("name", "status", "why"),
    [
        ("host_unsaid", 3, "launched no device code"),
        ("host_but_for_one", 3, "checked only at 1"),
        ("takes_one", 3, "checked only at 1"),
        ("takes_tiny", 3, "checked only from 1 to 16"),
        ("workspace_great", 3, "most cases were skipped: the target needs more memory"),
        ("against_nothing", 3, "the reference gave no element a value"),
        ("adds_nothing", 2, "the reference changes its input x"),
    ],
)
def test_a_run_that_checked_next_to_nothing_says_why(name, status, why):
    assert why in run(name, status=status)["error"]
    assert why in result("status", "wavefuzz-out", status=status)["error"]


@pytest.mark.parametrize(
    "name",
    [
        "plain",
        "host_said",
        "host_for_few",
        "takes_even",
        "takes_tiles",
        "takes_short",
        "workspace_wished",
        "one_off",
    ],
)
def test_a_sound_target_passes(name):
    done = run(name, status=0)
    assert (done["cases"], done["skipped"]) == (600, 0)


@pytest.mark.parametrize(
    ("name", "kind", "n"), [("workspace_wraps", "allocation", 512), ("two_off", "mismatch", 1)]
)
def test_its_faulty_twin_is_found(name, kind, n):
    (finding,) = run(name, "--stop-on-finding", status=1)["findings"]
    assert (finding["kind"], finding["reproducer_verified"]) == (kind, True)
    assert read(Path(finding["path"], "minimized.json"))["calls"][0]["n"] == n


def test_a_stored_case_that_was_not_checked_is_no_pass():
    assert "went unchecked" in replay("takes_even", 3, status=3)["error"]
    assert "went unchecked" in run("takes_even", "--corpus", "case.json", status=3)["error"]
    replay("takes_even", 4, status=0)
    replay("workspace_great", 4, status=3)
    replay("against_nothing", 4, status=3, operator="accumulates")
    assert "no device code" in replay("host_unsaid", 4, status=3)["error"]
    replay("host_for_few", 4, status=0)
    sequence = write_case(Path("two.json"), "successor", {"n": 4}, {"n": 3})
    wavefuzz("replay", sequence, "--target", f"{SOURCE}:takes_even", status=3)


def test_a_corpus_holds_no_declined_case():
    run("takes_even", status=0)
    wavefuzz("replay", "wavefuzz-out/corpus", "--target", f"{SOURCE}:takes_even", status=0)


def test_each_reason_is_counted_with_its_smallest_case():
    done = run("takes_even", status=0)
    (omission,) = done["omissions"]
    assert omission["count"] == done["declined"]
    assert omission["smallest"]["calls"] == [{"n": 1}]
    line = f"declined {done['declined']} cases: no kernel for n=1; the smallest is n=1"
    assert line in wavefuzz("report", "wavefuzz-out", status=0).stdout
    assert line in Path("wavefuzz-out/report.html").read_text()


def test_a_handful_of_cases_is_no_pass_unless_it_was_asked_for():
    assert (
        "a run needs 20"
        in result("run", f"{SOURCE}:dawdles", "--time", 1, "--jobs", 1, status=3)["error"]
    )
    run("dawdles", status=0, cases=2)


def test_a_memory_limit_hides_no_overflow():
    done = run("wide_index", "--memory-limit", "1G", status=0)
    if DEVICE == "emulator":
        assert done["huge"] > 0
        run("narrow_index", "--memory-limit", "1G", "--stop-on-finding", status=1, cases=20000)
    else:
        assert "2^31 elements of x, y are out of reach" in str(done["warnings"])
        assert "the memory limit is 1 GiB" in str(done["warnings"])


@on_emulator
def test_an_endless_loop_is_a_hang_at_any_size():
    for n in 65536, 1000000:
        assert replay("counter_wraps", n, status=1)["findings"][0]["kind"] == "hang"
    replay("counter_fits", 1000000, status=0)


@on_emulator
@pytest.mark.parametrize("name", ["quadratic", "quadratic_when_large"])
def test_a_slow_kernel_is_no_hang(name):
    write_case(Path("case.json"), "successor", {"n": 100000})
    done = run(name, "--corpus", "case.json", status=3, cases=1)
    assert [omission["limit"] for omission in done["omissions"]] == ["emulator-time"]


def test_a_timeout_is_a_hang_unless_smaller_cases_predict_it():
    write_case(Path("case.json"), "successor", {"n": 100000})
    words = "--corpus", "case.json", "--hang-timeout", 2
    done = run("sleeps_by_size", *words, status=3, cases=1)
    assert [omission["limit"] for omission in done["omissions"]] == ["hang-timeout"]
    done = replay(
        "sleeps_for_ever", 100000, "--hang-timeout", 0.1 if DEVICE == "emulator" else 2, status=1
    )
    assert done["findings"][0]["kind"] == "hang"


def test_a_call_that_is_stuck_at_a_signal_is_named_stored_and_tried_again():
    Path("cases").mkdir()
    for n in [*range(1, 30), 5000]:
        write_case(Path(f"cases/{n:04}.json"), "successor", {"n": n})
    target = f"{SOURCE}:sleeps_for_ever"
    with start("run", target, "--corpus", "cases", "--jobs", 1, "--time", "8h") as running:
        wait_until(Path("wavefuzz-out/progress/local.json").exists)
        wait_until(Path("asleep").exists)
        running.send_signal(signal.SIGTERM)
        output = running.communicate()[0]
    assert running.returncode == 3
    assert "had been running for" in output
    (stored,) = Path().glob("wavefuzz-out/unfinished/*.json")
    assert max(call["n"] for call in read(stored)["calls"]) >= 5000
    assert "was stuck" in result("report", "wavefuzz-out", status=3)["error"]
    assert "<error" in Path("wavefuzz-out/junit.xml").read_text()

    Path("asleep").unlink()
    with start("run", target, "--hang-timeout", 1, "--time", "8h") as running:
        wait_until(
            lambda: list(Path().glob("wavefuzz-out/findings/*-hang-*")) and not stored.exists()
        )
        running.terminate()
        running.communicate()
    assert running.returncode == 1


def test_a_header_that_only_device_code_reads_is_a_dependency():
    source = Path("mine.hip")
    device_only = (
        '#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)\n#include "term.h"\n'
    )
    text = SOURCE.with_name("regions.hip").read_text().replace("~x[i] +", "~x[i] + TERM +")
    source.write_text(device_only + "#else\n#define TERM 0\n#endif\n" + text)
    for term in 0, 1:
        Path("term.h").write_text(f"#define TERM {term}\n")
        wavefuzz(
            "replay", write_case(Path("case.json"), "negate", {}), "--target", source, status=term
        )
