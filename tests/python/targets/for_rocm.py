"""Targets as a library for PyTorch on ROCm has them, with no thought for the emulator."""

import subprocess

import torch
import triton
import triton.language as tl

import wavefuzz as wf

assert torch.cuda.is_available()
ONES = torch.ones(64, device="cuda")
CHIP = torch.cuda.get_device_properties(torch.cuda.current_device())


@triton.jit(do_not_specialize=["n"])
def add_kernel(x, y, out, n):
    at = tl.arange(0, 64)
    tl.store(out + at, tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n), mask=at < n)


def add(x, y):
    assert x.is_cuda and y.device == x.device == torch.device("cuda:0")
    out = torch.empty(x.shape, device="cuda")
    add_kernel[(1,)](x, y, out, len(x), num_warps=1 if torch.version.hip else 32)
    return out


@wf.operator(n=wf.size(1, 64))
def successor(p):
    return {"x": wf.input((p.n,), "fp32"), "out": wf.output((p.n,), "fp32")}


@successor.reference
def expected(x):
    assert x.is_cpu
    return x + 1


@successor.target
def with_streams(x):
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream(x.device))
    with torch.cuda.device(x.device.index), torch.cuda.stream(stream):
        out = add(x, ONES)
    stream.record_event().synchronize()
    return out


@successor.target
def through_the_host(x, n):
    ones = torch.ones(n, pin_memory=True) * 1
    assert not ones.is_cuda and not x.cpu().is_cuda and x.is_cuda
    assert ones.to(x.device, torch.float64).is_cuda and ones.to(x).is_cuda and not ones.is_cuda
    return add(x.to("cpu").cuda(), ones.to(device=0))


class AddsBackwards(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x.clone()

    @staticmethod
    def backward(_, gradient):
        return add(gradient, ONES)


@successor.target
def in_a_backward_pass(x):
    leaf = x.clone().requires_grad_()
    AddsBackwards.apply(leaf).backward(x)
    return leaf.grad


LIBRARY = torch.library.Library("for_rocm", "DEF")
LIBRARY.define("next(Tensor x) -> Tensor")
LIBRARY.impl("next", lambda x: x - 1, "CPU")
LIBRARY.impl("next", lambda x: add(x, ONES), "CUDA")


@successor.target
def timed_and_widened(x):
    assert triton.testing.do_bench(lambda: add(x, ONES)) > 0
    halves = torch.full((1, 2), 0.5, dtype=torch.bfloat16, device="cuda")
    one = torch.mm(halves, 2 * halves.T, out_dtype=torch.float32)
    return add(x, one[0].repeat(64))


@successor.target
def as_a_custom_operator(x):
    return torch.ops.for_rocm.next(x)


@successor.target
def on_gfx950(x):
    compiler = triton.runtime.driver.active.get_current_target()
    assert (CHIP.gcnArchName, CHIP.multi_processor_count, compiler.arch) == (
        "gfx950",
        256,
        "gfx950",
    )
    listed = subprocess.check_output(["rocminfo"], text=True).split()
    assert b"gfx950" in subprocess.check_output(["rocm-smi"])
    assert {"gfx950", "256"} <= set(listed)
    assert subprocess.check_output(["hipconfig", "--version"], text=True) == torch.version.hip
    return add(x, ONES)


@successor.target
def overruns_a_temporary(x, n):
    short = torch.ones(n - 1, device=x.device)  # Too short.
    return add(x, short)


@successor.target
def asks_for_statistics(x):
    torch.cuda.get_rng_state()
