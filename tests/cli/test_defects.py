"""The bundled targets: each defect fails where it should, and no correct target ever does."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import (
    BIN,
    DEFECTS,
    DEVICE,
    FULL,
    ROOT,
    corpus_case,
    listing,
    read,
    require_available,
    result,
    wavefuzz,
    write_case,
)


def permute(tokens):
    return [{"tokens": tokens, "top_k": 8, "hidden": 7168}]


def bags(dim, lengths):
    return [{"weight_types": ["int4"], "dims": [dim], "lengths": lengths * 4, "packed": True}]


def split(side):
    return [{"m": side, "n": side, "k": 256, "tile_m": 64, "tile_n": 64, "split_k": 2}]


def gemms(*rows):
    return [{"m": m, "n": 128, "k": 256, "tile_m": 16, "dtype": "fp8_e4m3fnuz"} for m in rows]


GROUPS = [{"group_rows": [100, 150, 262], "cols": 9}]


@pytest.mark.parametrize(
    ("defect", "calls", "fails"),
    [
        ("moe_permute_bwd@int32-read", permute(38000), True),
        ("moe_permute_bwd@int32-read", permute(37000), False),
        # Two such bags fit in 64 lanes, and not in 32.
        ("nbit_embedding_bag@shuffled-lengths", bags(160, [1, 64]), DEVICE == "emulator"),
        ("nbit_embedding_bag@shuffled-lengths", bags(56, [1, 64]), True),
        ("nbit_embedding_bag@shuffled-lengths", bags(160, [20, 20]), False),
        ("nbit_embedding_bag@divergent-loop", bags(160, [1, 64]), True),
        ("nbit_embedding_bag@divergent-loop", bags(160, [20, 20]), False),
        ("splitk_gemm@unchecked-grid", split(4096), True),
        ("splitk_gemm@unchecked-grid", split(2048), False),
        ("scale_swizzle@padded-shape", GROUPS, True),
        ("scale_swizzle@logical-allocation", GROUPS, True),
        ("preshuffle_gemm@stale-bound", gemms(16, 64), True),
        ("preshuffle_gemm@stale-bound", gemms(64, 16), False),
    ],
)
def test_published_triggers(defect, calls, fails):
    require_available(defect)
    case = write_case(Path("case.json"), defect.split("@")[0], *calls)
    wavefuzz("replay", case, "--target", defect, status=int(fails))
    assert result("replay", case, status=0)["declined"] == (calls == split(4096))


def test_a_declined_case_does_not_look_compared():
    case = write_case(Path("case.json"), "splitk_gemm", {"m": 16, "k": 128, "split_k": 4})
    (verdict,) = result("replay", case, status=0)["results"]
    assert (verdict["status"], verdict["checked_share"]) == ("declined", 0)
    assert "declines" in result("repro", case, "--out", "out", status=0)["note"]


def test_a_report_names_what_changes_between_two_calls():
    case = write_case(Path("case.json"), "preshuffle_gemm", *gemms(16, 64))
    report = wavefuzz("replay", case, "--target", "preshuffle_gemm@stale-bound", status=1).stdout
    assert "changes   m from 16 to 64\n" in report


def test_the_whole_corpus_passes_on_the_correct_targets():
    done = result("replay", ROOT / "corpus", status=0)
    assert done["cases"] == len(list(ROOT.glob("corpus/*/*.json")))


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_stored_failure_and_its_reproducer_tell_the_defect_from_the_fix(defect):
    require_available(defect)
    case = corpus_case(defect)
    made = result("repro", case, "--target", defect, "--out", "bad", status=0)
    assert made["findings"]
    assert made["verified"], made["note"]
    assert '#include "' not in Path("bad/repro.hip").read_text()

    assert not result("repro", case, "--out", "good", status=0)["verified"]
    wavefuzz("cc", "-O2", "good/repro.hip", "-o", "good/repro", status=0)
    ran = subprocess.run(["good/repro"], capture_output=True, text=True, check=True)
    assert ("declined" in ran.stdout + ran.stderr) == (defect == "splitk_gemm@unchecked-grid")


def test_one_campaign_reports_every_defect_as_few_findings():
    if not FULL:
        pytest.skip("takes ten minutes; scripts/endurance.sh runs it")
    defects = [defect["name"] for defect in listing()["defects"] if defect["available"]]
    done = result("run", *defects, "--time", "10m", "--seed", 1, status=1)
    counts = Counter(finding["target"] for finding in done["findings"])
    print(counts)
    assert set(counts) == set(defects)
    assert max(counts.values()) <= 3
    assert all(finding["reproducer_verified"] for finding in done["findings"])


@pytest.mark.parametrize(
    ("defect", "calls"),
    [
        ("moe_permute_bwd@int32-read", 1),
        ("nbit_embedding_bag@shuffled-lengths", 1),
        ("preshuffle_gemm@stale-bound", 2),
    ],
)
def test_a_defect_is_found_from_an_empty_corpus(defect, calls):
    done = result("run", defect, "--cases", 200000, "--seed", 1, "--stop-on-finding", status=1)
    folder = Path(done["findings"][0]["path"])
    assert len(read(folder / "minimized.json")["calls"]) == calls
    assert ("wraps in 32 bits" in (folder / "issue.md").read_text()) == ("int32" in defect)


@pytest.mark.parametrize("checkers", [[], ["--all-checkers"]])
def test_the_correct_targets_give_no_finding(checkers):
    done = result("run", "--cases", 500 if checkers else 5000, "--seed", 1, *checkers, status=0)
    assert len(done["targets"]) == len(listing()["targets"])


def test_minimize_names_the_boundary():
    case = write_case(Path("case.json"), "moe_permute_bwd", *permute(38000))
    target = ("--target", "moe_permute_bwd@int32-read")
    done = result("minimize", case, *target, "--out", "small.json", status=0)
    assert done["evaluations"] <= 150
    assert done["crossings"][0].endswith("reaches 2^31")
    small = read("small.json")
    assert small["calls"][0].pop("values") == {"grad_permuted": "zeros"}
    assert small == read(corpus_case(target[1]))


def test_plain_libfuzzer_leaves_an_artifact_that_replays(monkeypatch):
    defect = "scale_swizzle@stride-order"
    fuzzer = [BIN / "fuzz_scale_swizzle", "-runs=300", "-seed=1"]
    monkeypatch.setenv("WAVEFUZZ_DEVICE", DEVICE)
    assert "Done 300 runs" in subprocess.run(fuzzer, capture_output=True, text=True).stderr
    monkeypatch.setenv("WAVEFUZZ_TARGET", defect)
    assert subprocess.run(fuzzer, capture_output=True).returncode != 0
    (artifact,) = Path().glob("crash-*")
    assert (
        result("replay", artifact, "--target", defect, status=1)["findings"][0]["kind"] == "stride"
    )
