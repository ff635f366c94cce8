"""Bad input is exit 2 and names its cause; what was not checked is never a pass."""

import json
from pathlib import Path

import pytest
from support import FAULTY, result, wavefuzz, write_case

GOOD = '{"format": 1, "operator": "moe_permute",\n "calls": [{"tokens": 3}]}\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD[:-12], "cut short"),
        ("", "is empty"),
        ("[1]", "a case is an object"),
        (GOOD.replace('"format": 1', '"format": 2'), "upgrade"),
        (GOOD.replace("3", "-3"), '"calls[0].tokens" is -3; give a whole number from'),
        (GOOD.replace("moe_permute", "../x"), "wavefuzz list"),
        ("[" * 100000, "16 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_case_file(text, words):
    Path("bad.json").write_text(text)
    for verb in (["replay"], ["minimize"], ["repro", "--out", "repro"]):
        error = wavefuzz(verb[0], "bad.json", *verb[1:], status=2).stderr
        assert "bad.json" in error
        assert words in error
    assert [path.name for path in Path().iterdir()] == ["bad.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(encoding):
    Path("case.json").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert result("replay", "case.json", status=0)["passed"] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "moe_permut"], "Choose from"),
        (["run", "scale_swizzle@nothing"], "scale_swizzle@padded-shape"),
        (["run", f"{FAULTY}:nothing"], "it has correct"),
        (["run", "--time", "soon"], "--time soon"),
        (["run", "--cases", "0"], "--cases 0"),
        (["run", "--device", "tpu"], "--device tpu"),
        (["run", "--node", "../up"], "--node"),
        (["run", "--frobnicate"], "--frobnicate"),
        (["replay", "missing.json"], "missing.json"),
        (["replay", "."], "holds no case"),
        (["replay", FAULTY], "is source, not a case"),
        (["status", "."], "not a campaign"),
        (["status", "nigth"], "nigth does not exist"),
        (["stauts", "night"], 'no command "stauts"'),
        (["cc"], "cc needs a file"),
    ],
)
def test_bad_usage(arguments, words):
    assert words in wavefuzz(*arguments, status=2).stderr


def test_an_error_is_still_one_json_object():
    assert "unknown target" in json.loads(wavefuzz("run", "x", "--json", status=2).stdout)["error"]


def test_a_passing_case_is_not_minimized():
    Path("good.json").write_text(GOOD)
    assert "nothing to minimize" in wavefuzz("minimize", "good.json", status=2).stderr


def test_a_case_too_large_for_the_device_is_skipped():
    write_case(Path("large.json"), "moe_permute", {"tokens": 2**20, "hidden": 2**18})
    done = result("replay", "large.json", "--memory-limit", "1G", status=3)
    assert (done["cases"], done["skipped"], done["findings"]) == (0, 1, [])


def test_a_hidden_gpu_is_exit_3_and_not_a_fallback(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "")
    assert "no GPU" in wavefuzz("run", "--device", "gpu", status=3).stderr
