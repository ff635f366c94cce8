"""Operators with no tolerance, each with a correct target and faulty ones. All run on the host."""

import math

import torch
import torch.nn.functional as F

import wavefuzz as wf

TYPES = ("fp32", "fp16", "bf16")


@wf.operator(
    rows=wf.size(1, 64, independent=True),
    cols=wf.size(1, 2048),
    dtype=wf.one_of(*TYPES),
    eps=wf.real(1e-6, 1e-2),
)
def norm(p):
    shape = (p.rows, p.cols)
    return {"x": wf.input(shape, p.dtype), "out": wf.output(shape, p.dtype, approximate=True)}


@norm.reference
def normalized(x, cols, eps):
    return F.layer_norm(x.float(), (cols,), eps=eps).to(x.dtype)


def norm_with(x, variance, root):
    wide = x.float()
    centred = wide - wide.mean(1, keepdim=True)
    return (centred / root(variance(wide, centred))).to(x.dtype)


def mean_square(_, centred):
    return (centred * centred).mean(1, keepdim=True)


@norm.target(on_host=True)
def good_norm(x, eps):
    return norm_with(x, mean_square, lambda v: (v + eps).sqrt())


@norm.target(on_host=True)
def epsilon_outside(x, eps):
    return norm_with(x, mean_square, lambda v: v.sqrt() + eps)


@norm.target(on_host=True)
def variance_in_fp16(x, eps):
    def root(v):
        digits, exponent = (v + eps).frexp()
        return digits.half().float().ldexp(exponent).sqrt()

    return norm_with(x, mean_square, root)


@wf.operator(rows=wf.size(1, 8), cols=wf.size(1, 300), dtype=wf.one_of(*TYPES), gradients=True)
def softmax(p):
    shape = (p.rows, p.cols)
    x = wf.input(shape, p.dtype, layout="any")
    return {"x": x, "out": wf.output(shape, p.dtype, approximate=True)}


@softmax.reference
def probabilities(x):
    return x.softmax(1)


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(context, x, fault):
        wide = x.float()
        terms = torch.exp2((wide - wide.amax(1, keepdim=True)) * math.log2(math.e))
        if fault == "prefix" and x.shape[1] > 16:
            terms = terms + 0 * wide[:, :16].amax(1, keepdim=True)
        if fault == "floor":
            terms = (wide - wide.amax(1, keepdim=True).clamp(min=-1e4)).exp()
        context.p, context.fault = terms * terms.sum(1, keepdim=True).reciprocal(), fault
        return context.p.to(x.dtype, copy=True)

    @staticmethod
    def backward(context, gradient):
        p, (rows, cols) = context.p, gradient.shape
        if context.fault == "dense" and gradient.untyped_storage().nbytes() >= gradient.nbytes:
            gradient = gradient.as_strided((rows, cols), (cols, 1))
        return (p * (gradient - (gradient * p).sum(1, keepdim=True))).to(gradient.dtype), None


@softmax.target(on_host=True)
def good_stored_softmax(x):
    """PyTorch's backward pass reads the output, rounded to its type."""
    return x.softmax(1)


@softmax.target(on_host=True)
def good_softmax(x):
    return Softmax.apply(x, "")


@softmax.target(on_host=True)
def masked_prefix(x):
    return Softmax.apply(x, "prefix")


@softmax.target(on_host=True)
def maximum_from_a_floor(x):
    return Softmax.apply(x, "floor")


@softmax.target(on_host=True)
def dense_gradient(x):
    return Softmax.apply(x, "dense")


@wf.operator(n=wf.size(1, 8), k=wf.size(1, 512))
def product(p):
    a, b = wf.input((p.n, p.k), "bf16"), wf.input((p.k, p.n), "bf16")
    return {"a": a, "b": b, "out": wf.output((p.n, p.n), "bf16", approximate=True, layout="any")}


@product.reference
def matmul(a, b):
    return a @ b


@product.target(on_host=True)
def good_product(a, b, out):
    out.copy_(a.float() @ b.float())


@product.target(on_host=True)
def narrow_accumulator(a, b, out, k):
    out.zero_()
    for i in range(0, k, 32):
        out += (a[:, i : i + 32].float() @ b[i : i + 32].float()).bfloat16()


@product.target(on_host=True)
def dense_output(a, b, out, n):
    out.as_strided((n, n), (n, 1)).copy_(a.float() @ b.float())


@wf.operator(n=wf.size(1, 256))
def quantize(p):
    x = wf.input((p.n,), "fp32", range=(-100, 100))
    return {"x": x, "out": wf.output((p.n,), "int8", approximate=True)}


@quantize.reference
def rounded(x):
    return (x / 3).round()


@quantize.target(on_host=True)
def good_quantize(x):
    return (x * (1 / 3)).round().to(torch.int8)


@quantize.target(on_host=True)
def rounds_late(x):
    return (x / 3 + 0.49).floor().to(torch.int8)


@wf.operator(rows=wf.size(1, 4), cols=wf.size(2, 4))
def top_two(p):
    x = wf.input((p.rows, p.cols), "fp32", range=(-math.inf, 100))
    return {"x": x, "indices": wf.output((p.rows, 2), "int64")}


@top_two.check
def are_the_largest(x, indices):
    assert (x.gather(1, indices) == x.topk(2).values).all()
    assert (indices[:, 0] != indices[:, 1]).all()


@top_two.target(on_host=True)
def good_top_two(x):
    return x.shape[1] - 1 - x.flip(1).topk(2).indices


@top_two.target(on_host=True)
def repeats_an_index(x):
    first = x.argmax(1, keepdim=True)
    return torch.cat([first, x.scatter(1, first, -math.inf).argmax(1, keepdim=True)], 1)


@wf.operator(n=wf.size(1, 40))
def lenient(p):
    return {"x": wf.input((p.n,), "fp32"), "out": wf.output((p.n,), "fp32")}


@lenient.check
def has_the_shape(x, out):
    assert out.shape == x.shape


@lenient.target(on_host=True)
def never_checked(x):
    return x.clone()


@wf.operator(n=wf.size(1, 2**21, reduced=True), shift=wf.size(-8, 8))
def centre(p):
    return {"x": wf.input((p.n,), "fp32"), "out": wf.output((p.n,), "fp32", approximate=True)}


@centre.reference
def centred(x, shift, counts):
    return x - (x * counts).sum() / counts.sum() + shift


@centre.target(on_host=True)
def good_centre(x, shift):
    return x - x.mean() + shift


@centre.target(on_host=True)
def unsigned_shift(x, shift):
    return x - x.mean() + max(shift, -2)


@wf.operator(q=wf.size(0, 9, items=(1, 5)), kv=wf.size(0, 40, items=(1, 5)), slots=wf.size(4, 9))
def tables(p):
    return {
        "pages": wf.page_table(p.kv, page_size=4, pages=64, unused=-1),
        "experts": wf.indices((len(p.q), 3), below=p.slots, unique=True, sentinel=-1),
        "order": wf.permutation(p.slots),
        "keep": wf.input((p.slots,), "bool"),
        "out": wf.output((2 * p.slots,), "int64", view=lambda out: out[::2]),
    }


@tables.rules
def go_together(r):
    r.at_least("kv", r.q)


@tables.reference(on_device=True)
def kept(order, keep):
    return order * keep


@tables.target(on_host=True)
def good_tables(q, kv, slots, pages, experts, order, keep, out):
    assert all(a <= b for a, b in zip(q, kv, strict=True))
    assert (pages >= 0).sum(1).tolist() == [-(-n // 4) for n in kv]
    for row in [pages.flatten(), *experts]:
        assert len(row[row >= 0].unique()) == (row >= 0).sum()
    assert experts.max() < slots and sorted(order.tolist()) == list(range(slots))
    out.copy_(torch.where(keep, order, 0))


@tables.target(on_host=True)
def ignores_the_mask(order, out):
    out.copy_(order)


@wf.operator(rows=wf.size(1, 64), cols=wf.size(1, 512))
def negate(p):
    shape = (p.rows, p.cols)
    return {"x": wf.input(shape, "int32", range=(1, 9)), "out": wf.output(shape, "int32")}


negate.example(rows=4, cols=64)


@negate.reference
def negated(x):
    return -x


@negate.target(on_host=True, declines=True)
def picky(x, rows, cols):
    assert cols <= 256, "rows are too long"
    out = -x
    out[:, 1 << cols.bit_length() - 1 :] = 0
    out[40:] = 0
    return out


@wf.operator(rows=wf.size(1, 4), cols=wf.size(1, 9))
def rms(p):
    shape = (p.rows, p.cols)
    return {"x": wf.input(shape, "fp32"), "out": wf.output(shape, "fp32", approximate=True)}


@rms.reference
def by_root_mean_square(x):
    return x * (x.square().mean(1, keepdim=True) + 1e-5).rsqrt()


@rms.target(on_host=True)
def good_rms(x):
    """Beside -inf this gives NaN, where the reference happens to give 0."""
    mean = x.mean(1, keepdim=True).double()
    return (x * ((x - mean).square().mean(1, keepdim=True) + mean**2 + 1e-5).rsqrt()).float()


@rms.target(on_host=True)
def spreads_infinity(x):
    """One scale serves all rows, so -inf in one spoils the others."""
    return good_rms(x) + 0 * x.min()


@rms.target(on_host=True)
def many_temporaries(x):
    for _ in range(300):
        x = torch.empty_like(x).copy_(x)
    return good_rms(x)


@wf.operator(rows=wf.size(22, 64))
def attention(p):
    inputs = {name: wf.input((p.rows, 64), "fp16") for name in "qkv"}
    return inputs | {"out": wf.output((p.rows, 64), "fp16", approximate=True)}


@attention.reference
def attended(q, k, v):
    return (q @ k.T / 8).softmax(1) @ v


@attention.target(on_host=True)
def good_attention(q, k, v):
    return attended(q.float(), k.float(), v.float()).half()


@attention.target(on_host=True)
def unscaled_values(q, k, v):
    return good_attention(q, k, v) * 8


@wf.operator(n=wf.size(1, 64))
def halve(p):
    return {"x": wf.input((p.n,), "bf16"), "out": wf.output((p.n,), "bf16", approximate=True)}


@halve.reference
def halved_through_bytes(x):
    return x.view(torch.int8).clone().view(x.dtype) / 2


@halve.target(on_host=True)
def doubles_first(x):
    return x * 2 / 4
