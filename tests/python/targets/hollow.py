"""Targets that a run could pass without having checked them, each beside a sound twin."""

import torch
import triton
import triton.language as tl

import wavefuzz as wf


@wf.operator(n=wf.size(1, 64))
def negate(p):
    return {"x": wf.input((p.n,), "fp32"), "out": wf.output((p.n,), "fp32")}


@negate.reference
def negated(x):
    return -x


@triton.jit(do_not_specialize=["n"])
def negate_kernel(x, out, n):
    at = tl.arange(0, 64)
    tl.store(out + at, tl.load(x + at, mask=at < n) * -1, mask=at < n)


@negate.target
def takes_the_cpu_path(x, out, n):
    torch.neg(x, out=out) if torch.version.cuda is None else negate_kernel[(1,)](x, out, n)


@negate.target
def launches(x, out, n):
    negate_kernel[(1,)](x, out, n)


def wish(x, elements):
    return torch.empty(elements, dtype=torch.uint8, device=x.device)


@negate.target
def does_without(x, out, n):
    try:
        wish(x, 2**45)
    except torch.OutOfMemoryError:
        negate_kernel[(1,)](x, out, n)


@negate.target
def cannot_do_without(x, out, n):
    wish(x, 2**45 if n > 9 else 1)
    negate_kernel[(1,)](x, out, n)


def compiled_with_a_bug_from(variant):
    """A back end that is wrong from its `variant`-th graph on."""
    made = []

    def backend(graph, _inputs):
        made.append(graph)
        is_wrong = len(made) >= variant
        return lambda *inputs: [value + 1 if is_wrong else value for value in graph(*inputs)]

    return torch.compile(lambda x: -x, backend=backend, dynamic=False)


late_bug, no_bug = compiled_with_a_bug_from(12), compiled_with_a_bug_from(1000)


def wrong_if_static_and_long(graph, examples):
    is_wrong = len(examples) == 1 and len(examples[0]) > 5
    return lambda *inputs: [value + is_wrong for value in graph(*inputs)]


static_bug = torch.compile(lambda x: -x, backend=wrong_if_static_and_long)


@negate.target(on_host=True)
def miscompiled_when_static(x):
    return static_bug(x)


@negate.target(on_host=True)
def miscompiled(x):
    return late_bug(x)


@negate.target(on_host=True)
def compiled(x):
    return no_bug(x)


def summed_logarithms(name, integers):
    def declare(p):
        x = wf.input((p.n,), "fp32", integers=integers)
        return {"x": x, "out": wf.output((), "fp32", within=(1e-3, 1e-4))}

    declare.__name__ = name
    operator = wf.operator(n=wf.size(200, 999))(declare)
    operator.reference(lambda x: x.log().sum())
    return operator


@summed_logarithms("of_any", (-9, 9)).target(on_host=True)
def nan_on_both_sides(x):
    return x.log2().sum()


@summed_logarithms("of_positive", (1, 9)).target(on_host=True)
def finite(x):
    return x.double().log().sum().float()


def shares(name, least, bound):
    def declare(p):
        x = wf.input((p.n,), "fp32", integers=(1, 2))
        return {"x": x, "out": wf.output((p.n,), "fp32", within=(bound, 0))}

    declare.__name__ = name
    operator = wf.operator(n=wf.size(least, 4096))(declare)
    operator.reference(lambda x: x / x.sum())
    return operator


@shares("long_and_loose", 512, 1e-2).target(on_host=True)
def all_zeros(x):
    return torch.zeros_like(x)


@shares("loose", 1, 1e-2).target(on_host=True)
def zeros_when_long(x, n):
    return torch.zeros_like(x) if n > 512 else x / x.sum()


@shares("tight", 1, 1e-6).target(on_host=True)
def by_reciprocal(x):
    return x * x.sum().reciprocal()


@wf.operator(n=wf.size(1, 64))
def two_outputs(p):
    x = wf.input((p.n,), "fp32", integers=(-1, 1))
    return {
        "x": x,
        "free": wf.output((p.n,), "fp32", exact=True),
        "strict": wf.output((p.n,), "fp32"),
    }


@two_outputs.reference
def both_negated(x):
    return -x, -x


@two_outputs.target(on_host=True)
def loses_the_strict_sign(x):
    return -x, 0 - x


@two_outputs.target(on_host=True)
def loses_the_free_sign(x):
    return 0 - x, -x


@wf.operator(n=wf.size(1, 64))
def quantized(p):
    x = wf.input((p.n,), "int8", integers=(-9, 9))
    return {"x": x, "out": wf.output((p.n,), "int8", within=(1, 0))}


@quantized.reference
def same(x):
    return x


@quantized.target(on_host=True)
def one_off(x):
    return x - 1


@quantized.target(on_host=True)
def two_off_at_the_end(x, n):
    out = x - 1
    out[-1] += 3 if n > 5 else 0
    return out


@wf.operator(n=wf.size(1, 2**32))
def unfolded(p):
    return {"x": wf.input((p.n,), "int8"), "out": wf.output((p.n,), "int8")}


unfolded.reference(lambda x: x)


@unfolded.target(on_host=True)
def small_only(x):
    return x.clone()


@wf.operator(n=wf.size(1, 64), coarse=wf.flag())
def halve(p):
    x = wf.input((p.n,), "fp32", integers=(1, 2))
    return {"x": x, "out": wf.output((p.n,), "fp32", within=(1 if p.coarse else 1e-6, 0))}


halve.reference(lambda x: x / 2)


@halve.target(on_host=True)
def zeros_when_coarse(x, coarse):
    return x * (0 if coarse else 0.5)


@negate.target
def host_when_long(x, out, n):
    torch.neg(x, out=out) if n > 40 else negate_kernel[(1,)](x, out, n)
