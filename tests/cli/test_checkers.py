"""The emulator's checkers and chips, as a campaign uses them."""

from pathlib import Path

import pytest
from support import DEVICE, read, result, wavefuzz, write_case

SOURCE = Path(__file__).with_name("checkers.hip")
pytestmark = pytest.mark.skipif(DEVICE != "emulator", reason="only the emulator has these")


def run(name, *words, status):
    words = "--cases", 300, "--seed", 1, "--jobs", 1, "--stop-on-finding", *words
    return result("run", f"{SOURCE}:{name}", *words, status=status)


def replay(name, *words, status):
    case = write_case(Path("case.json"), "total", {"n": 9})
    done = result("replay", case, "--target", f"{SOURCE}:{name}", *words, status=status)
    return [finding["kind"] for finding in done["findings"]]


def test_a_default_run_finds_a_race_that_changes_no_result():
    assert run("fenced", status=0)["passed"] > 250
    (finding,) = run("unfenced", status=1)["findings"]
    assert (finding["kind"], finding["flaky"]) == ("global-race", False)
    assert finding["reproducer_verified"]
    assert read(Path(finding["path"], "minimized.json"))["calls"] == [
        {"n": 2, "values": {"x": "zeros"}}
    ]
    # Switching its checker off mends nothing.
    wavefuzz("replay", finding["path"], "--checkers", "none", status=1)
    assert run("unfenced", "--checkers", "none", status=1)["findings"]


def test_checkers_are_chosen_by_name_and_a_line_is_suppressed():
    lines = SOURCE.read_text().splitlines()
    (line,) = (i for i, text in enumerate(lines, 1) if "The racing read" in text)
    assert replay("unfenced", status=1) == ["global-race"]
    assert replay("unfenced", "--checkers", "uninitialized,global-race", status=1)
    replay("unfenced", "--checkers", "shared-race", status=0)
    replay("unfenced", "--suppress", f"checkers.hip:{line}", status=0)
    replay("unfenced", "--suppress", f"checkers.hip:{line // 10}", status=1)
    replay("unfenced", "--suppress", f"eckers.hip:{line}", status=1)
    assert "global-race" in wavefuzz("run", "--checkers", "races", status=2).stderr
    assert "a file and a line" in wavefuzz("run", "--suppress", "a.hip", status=2).stderr


def test_an_early_return_before_a_barrier_fails_only_on_request():
    replay("returns_early", status=0)
    assert replay("returns_early", "--all-checkers", status=1) == ["barrier-divergence"]


def test_a_finding_keeps_its_chip(monkeypatch):
    done = run("wrong_on_gfx950", "--chip", "gfx950", status=1)
    (finding,) = done["findings"]
    assert "gfx950" in done["device"]
    assert finding["reproducer_verified"]
    wavefuzz("replay", finding["path"], status=1)
    wavefuzz("replay", finding["path"], "--chip", "gfx942", status=0)
    assert run("wrong_on_gfx950", status=1)["findings"]
    monkeypatch.setenv("WAVEFUZZ_FLAGS", "--offload-arch=gfx950")
    assert (
        "gfx950" in result("run", "scale_swizzle", "--cases", 50, "--jobs", 1, status=0)["device"]
    )


def test_a_chip_that_is_not_modelled_is_refused():
    assert "gfx950" in wavefuzz("run", "--chip", "gfx90a", status=2).stderr
    assert "emulator" in wavefuzz("run", "--chip", "gfx950", "--device", "gpu", status=2).stderr
