"""`mutate`, and the edges of device code in a report. Both need the emulator."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, ROOT, faulty, read, result, start, wavefuzz, write_case

SOURCE = Path(__file__).with_name("mutable.hip")
RIGHT = f"{SOURCE}:right"
EMULATOR = ["--device", "emulator", "--seed", 1]
KINDS = {"narrow", "compare", "bound", "guard", "barrier", "shuffle", "reorder", "rounding"}


def remark(place):
    return SOURCE.read_text().splitlines()[place["line"] - 1].partition("// ")[2]


def only(mutants):
    return [f"--only={mutant['mutant']}" for mutant in mutants]


@pytest.fixture(scope="module")
def mutants():
    return result("mutate", RIGHT, *EMULATOR, "--list", "--sample", "all", status=0)["mutants"]


def test_a_place_is_one_mutant_and_a_seed_fixes_the_sample(mutants):
    assert len({mutant["mutant"] for mutant in mutants}) == len(mutants)
    assert {Path(mutant["file"]).name for mutant in mutants} == {SOURCE.name}
    words = ["mutate", RIGHT, *EMULATOR[:2], "--list", "--sample", 6, "--seed"]
    assert only(result(*words, 1, status=0)["mutants"]) == only(mutants[:6])
    assert only(result(*words, 2, status=0)["mutants"]) != only(mutants[:6])


def test_a_mutant_of_each_kind_dies(mutants):
    chosen = [mutant for mutant in mutants if mutant["kind"] in remark(mutant).split()]
    assert {mutant["kind"] for mutant in chosen} == KINDS
    scored = result("mutate", RIGHT, *EMULATOR, *only(chosen), "--time", "10m", status=0)
    assert (scored["killed"], scored["score"]) == (len(chosen), 1)
    assert all(mutant["case"]["operator"] == "tripled_sums" for mutant in scored["mutants"])


def test_a_conversion_by_hips_headers_is_mutated_where_it_is_called():
    source = SOURCE.with_name("conversions.hip")
    lines = enumerate(source.read_text().splitlines(), 1)
    scored = result("mutate", source, *EMULATOR, "--time", "10m", status=0)["mutants"]
    assert sorted((m["line"], m["kind"], m["fate"]) for m in scored) == [
        (number, "rounding", "killed") for number, line in lines if line.endswith("// rounds")
    ]


def test_survivors_are_told_from_equivalents_and_shown_by_line(mutants):
    (unreached,) = (m for m in mutants if m["kind"] == "rounding" and "Never" in remark(m))
    (same,) = (m for m in mutants if m["kind"] == "compare" and "Odd" in remark(m))
    words = ["mutate", RIGHT, *EMULATOR, *only([unreached, same]), "--time", "0.5s"]
    text = wavefuzz(*words, status=0).stdout
    assert f"{same['mutant']} in mutable.hip:right: equivalent" in text
    assert f"mutable.hip:{unreached['line']}: ties round away from zero (never reached)" in text
    assert "rintf(sum)" in text
    assert "score: 0 of 2 killed (0%); 1 survived, 1 equivalent, 0 untested" in text


def test_an_interrupted_run_keeps_what_it_had_decided(mutants):
    (unreached,) = (m for m in mutants if m["kind"] == "rounding" and "Never" in remark(m))
    (barrier,) = (m for m in mutants if m["kind"] == "barrier" and "barrier" in remark(m))
    words = [*only([unreached, barrier]), "--time", "10m", "--jobs", 2, "--json"]
    with start("mutate", RIGHT, *EMULATOR, *words, stderr=subprocess.PIPE) as running:
        assert any("killed by case" in line for line in running.stderr)
        running.terminate()
        scored = json.loads(running.communicate()[0])
    assert (running.returncode, scored["error"]) == (3, "interrupted")
    fates = {m["kind"]: m["fate"] for m in scored["mutants"]}
    assert fates == {"barrier": "killed", "rounding": "untested"}


def test_a_survivor_that_the_contract_hides_says_so():
    words = ["mutate", ROOT / "examples/row_sum.hip", *EMULATOR]
    listed = result(*words, "--list", status=0)["mutants"]
    reordered = only(mutant for mutant in listed if mutant["kind"] == "reorder")[:1]
    (mutant,) = result(*words, *reordered, "--time", "0.2s", status=0)["mutants"]
    assert (mutant["fate"], mutant["reached"]) == ("survived", True)
    assert "compared bit for bit" in mutant["reason"]


def test_an_addition_that_moves_out_of_a_branch_is_listed_as_it_is_built():
    words = ["mutate", "moe_unpermute", *EMULATOR]
    listed = result(*words, "--list", "--sample", "all", status=0)["mutants"]
    reordered = only(mutant for mutant in listed if mutant["kind"] == "reorder")
    scored = result(*words, *reordered, status=0)
    assert {mutant["fate"] for mutant in scored["mutants"]} == {"killed"}


def test_a_target_that_fails_as_it_is_has_a_finding_and_no_score(tmp_path):
    scored = result("mutate", f"{SOURCE}:wrong", *EMULATOR, "--out", tmp_path, status=1)
    assert "score" not in scored
    assert Path(scored["findings"][0]["path"], "minimized.json").exists()


def test_a_mutant_that_does_not_build_is_not_killed(tmp_path):
    result("mutate", "moe_permute", *EMULATOR, "--list", status=0)  # Builds the parts.
    (tmp_path / "share").symlink_to(BIN.parent / "share")
    (tmp_path / "bin").mkdir()
    shutil.copy(BIN / "wavefuzz", tmp_path / "bin")
    real, tools = BIN.parent / "lib/wavefuzz/emulator", tmp_path / "lib/wavefuzz/emulator"
    shutil.copytree(real, tools, copy_function=os.symlink)
    broken = tools / "hipemu-mutate"
    broken.unlink()
    broken.write_text(
        f'#!/bin/sh\ncase "$3" in *:*) exit 1;; esac\nexec "{real / broken.name}" "$@"\n'
    )
    broken.chmod(0o755)
    words = ["mutate", "moe_permute", *EMULATOR, "--sample", 2, "--time", "0.2s"]
    text = wavefuzz(*words, status=3, executable=tmp_path / "bin/wavefuzz").stdout
    assert "0 of 2 killed" in text
    assert "2 untested" in text


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["moe_permute", "--device", "gpu"], "only on the emulator"),
        (["moe_permute", *EMULATOR, "--sample", 0], "--sample 0"),
        (["moe_permute", *EMULATOR, "--only", "nothing"], "no such mutant"),
    ],
)
def test_bad_input_is_refused(words, complaint):
    assert complaint in wavefuzz("mutate", *words, status=2).stderr


def test_the_report_names_the_lines_that_no_case_took(tmp_path):
    wavefuzz("run", RIGHT, *EMULATOR, "--cases", 100, "--jobs", 1, "--out", tmp_path, status=0)
    wavefuzz("report", tmp_path, status=0)
    edges = read(tmp_path / "report.json")["targets"][0]["edges"]
    assert {remark(line) for line in edges["missed"]} == {
        "Never reached.",
        "Odd, so <= is the same.",
    }
    assert edges["taken"] == edges["total"] - sum(line["missed"] for line in edges["missed"])
    page = (tmp_path / "report.html").read_text()
    assert f"{edges['taken']} of {edges['total']} edges" in page
    assert re.search(r"<mark>.*Never reached\.</mark>", page)


def test_the_switches_of_the_benchmarks_weaken_nothing():
    case = write_case(Path("case.json"), "square_plus", {"n": 500})
    switches = os.environ | {"WAVEFUZZ_WITHOUT": "oracles", "HIPEMU_SLACK": "4096"}
    for target in "fused", "reads_past":
        wavefuzz("replay", case, "--target", faulty(target), status=1, env=switches)
