"""Notes which process does each step, in the file that NOTES names."""

import os

import triton
import triton.language as tl

import wavefuzz as wf


def note(step):
    with open(os.environ["NOTES"], "a") as notes:
        print(step, os.getpid(), file=notes)


def after_compiling(*, cache_hit, **_):
    if not cache_hit:
        note("compiled")


triton.knobs.compilation.listener = after_compiling


@wf.operator(n=wf.size(2, 15), block=wf.one_of(16, 32, 64, 128, 256, 512, 1024))
def negate(p):
    return {"x": wf.input((p.n,), "int32"), "out": wf.output((p.n,), "int32")}


@negate.reference
def expected(x):
    note("expected")
    return ~x


@triton.jit(do_not_specialize=["x", "out"])
def kernel(x, out, n, slip, block: tl.constexpr):
    at = tl.arange(0, block)
    tl.store(out + at, ~tl.load(x + at, at < n) + slip, at < n)


@negate.target
def right(x, out, n, block):
    note("launched")
    kernel[(1,)](x, out, n, 0, block)


@negate.target
def wrong_when_wide(x, out, n, block):
    """The bug waits until some other process has compiled, so that the search cannot end before."""
    note("launched")
    with open(os.environ["NOTES"]) as notes:
        steps = [line.split() for line in notes]
    compilers = {process for step, process in steps if step == "compiled"}
    is_due = compilers - {process for step, process in steps if step == "launched"}
    kernel[(1,)](x, out, n, 16 if block == 512 and is_due else 0, block)
