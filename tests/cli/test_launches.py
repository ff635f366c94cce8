"""A worker sees every launch and allocation, and a finding names the kernels of its call."""

import re
from pathlib import Path

import pytest
from support import DEVICE, result, wavefuzz, write_case

SOURCE = Path(__file__).with_name("launches.hip")
on_emulator = pytest.mark.skipif(DEVICE != "emulator", reason="NVIDIA's runtime has other rules")


def replay(name, status):
    case = write_case(Path("case.json"), "count", {"n": 5})
    return result("replay", case, "--target", f"{SOURCE}:{name}", status=status)


def failure_of(name):
    (finding,) = replay(name, 1)["findings"]
    return finding["failure"]


@pytest.mark.parametrize("name", ["plain", "on_a_thread", "cooperative", "looked_up"])
def test_a_finding_names_its_kernel(name):
    notes = failure_of(name)["notes"]
    assert "launched count_up with (1, 1, 1) blocks of (64, 1, 1) threads" in notes


@pytest.mark.skipif(not Path("/dev/nvidiactl").exists() or DEVICE == "emulator", reason="no CUDA")
def test_a_graph_gives_its_kernels_and_nvidia_has_its_own_limits():
    notes = failure_of("in_a_graph")["notes"]
    assert "launched count_up with (1, 1, 1) blocks of (64, 1, 1) threads" in notes
    assert failure_of("tall")["message"].endswith("has over 65535 blocks along y")


def test_a_call_that_kills_its_worker_names_its_kernels_too():
    failure = failure_of("then_aborts")
    assert (failure["kind"], failure["notes"]) == ("crash", ["launched count_up"])


@on_emulator
def test_a_failed_launch_is_a_finding_unless_the_target_has_read_its_error():
    failure = failure_of("loses_an_error")
    assert failure["kind"] == "launch-error"
    assert failure["notes"][0].endswith("(128, 1, 1) threads, which gave hipErrorLaunchFailure")
    assert replay("handles_an_error", 0)["passed"] == 1


@on_emulator
def test_a_launch_that_only_nvidia_refuses_is_a_note():
    said = wavefuzz("run", f"{SOURCE}:tall", "--cases", 2, "--jobs", 1, status=0).stdout
    assert said.count("note: NVIDIA would refuse count_up: a launch of (1, 65536, 1) blocks") == 1


def test_memory_that_is_allocated_in_stream_order_is_guarded():
    failure = failure_of("allocates_too_little")
    assert (failure["kind"], failure["tensor"]) == ("out-of-bounds", "the target's allocation")
    assert replay("allocates_in_order", 0)["passed"] == 1


@pytest.mark.skipif(DEVICE == "emulator", reason="PyTorch launches its kernels only on a GPU")
@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("layer_norm", "LayerNorm|layer_norm"),
        ("extension", "extension_zeros"),
        ("blas", "gem[mv]|Cijk"),
        ("in_triton", "triton_zeros"),
    ],
)
def test_launches_in_python_are_named(name, kernel):
    target = f"{SOURCE.with_name('torch_launches.py')}:{name}"
    case = write_case(Path("case.json"), "zeros", {"n": 5})
    (finding,) = result("replay", case, "--target", target, status=1)["findings"]
    assert any(re.match(f"launched .*({kernel})", note) for note in finding["failure"]["notes"])
