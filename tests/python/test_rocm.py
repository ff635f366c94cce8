"""Code that expects PyTorch on ROCm, on the emulator."""

from running import EXAMPLES, TARGETS, fuzz, wavefuzz, write, write_case

FILE = TARGETS / "for_rocm.py"
FLYDSL = EXAMPLES / "flydsl_stale_bound.py"


def replay(tmp_path, name, *words):
    case = write_case(tmp_path / "case.json", "successor", n=9)
    return wavefuzz("replay", case, "--target", f"{FILE}:{name}", *words)


def test_a_library_takes_its_amd_path(tmp_path):
    names = "with_streams", "through_the_host", "in_a_backward_pass", "as_a_custom_operator"
    ran = fuzz(tmp_path, *(f"{FILE}:{name}" for name in names), "--jobs", 1, cases=4 * 40)
    assert ran.status == 0, ran.text
    assert [counts["passed"] > 30 for counts in ran.json["targets"].values()] == [True] * 4


def test_pytorch_and_triton_answer_as_the_chosen_chip(tmp_path):
    ran = replay(tmp_path, "on_gfx950", "--chip", "gfx950")
    assert ran.status == 0, ran.text
    assert replay(tmp_path, "on_gfx950").failure()["kind"] == "exception"


def test_what_only_a_gpu_has_gets_a_stand_in(tmp_path):
    ran = replay(tmp_path, "timed_and_widened")
    assert (ran.status, ran.json["passed"]) == (0, 1), ran.text


def test_a_temporary_is_named_by_the_line_that_made_it(tmp_path):
    (line,) = (i for i, text in enumerate(FILE.read_text().splitlines(), 1) if "Too short" in text)
    failure = replay(tmp_path, "overruns_a_temporary").failure()
    assert failure["kind"] == "out-of-bounds"
    assert f"made at for_rocm.py:{line}" in failure["message"]


def test_what_the_emulator_cannot_answer_is_no_finding(tmp_path):
    ran = replay(tmp_path, "asks_for_statistics")
    assert (ran.status, ran.json["findings"]) == (3, [])
    assert "get_rng_state" in ran.text


def test_flydsl_keeps_a_stale_bound_and_its_twin_does_not(tmp_path):
    calls = [{"n": 9}, {"n": 100}]
    case = write(tmp_path / "case.json", {"format": 1, "operator": "double", "calls": calls})
    failure = wavefuzz("replay", case, "--target", f"{FLYDSL}:stale_bound").failure()
    assert (failure["kind"], failure["call"]) == ("mismatch", 1)
    assert any("stale_bound.py:" in note and "dropped a write" in note for note in failure["notes"])
    ran = fuzz(tmp_path / "b", f"{FLYDSL}:mended", "--chip", "gfx950", "--jobs", 1, cases=100)
    assert ran.status == 0, ran.text
