"""Runs kernels that Triton's AMD back end compiled for CDNA, and compares them with NumPy.

AMD's compiler chose the lanes, DPP patterns and matrix layouts here, so this checks the emulator
against someone else's reading of the hardware. Usage: triton_kernels.py EMULATOR_FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from runtime import EMULATOR, launch

try:
    import numpy as np
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

random = np.random.default_rng(0)
TYPES = {"float16": "fp16", "float32": "fp32", "float64": "fp64", "int8": "i8", "int32": "i32"}
TYPES |= {"uint8": "u8"}


def run(kernel, grid, *arguments, expect="", chip="gfx942", options=None, **constants):
    """Launches on NumPy arrays and ints, once each word of `expect` is seen in the kernel's IR."""
    signature, hints = dict.fromkeys(kernel.arg_names, "constexpr"), {}
    for index, (name, argument) in enumerate(zip(kernel.arg_names, arguments, strict=False)):
        if isinstance(argument, int):
            signature[name] = "i32"
        else:
            signature[name] = "*" + TYPES[argument.dtype.name]
            hints[(index,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
    source = triton.compiler.ASTSource(kernel, signature, constants, hints)
    compiled = triton.compile(source, target=GPUTarget("hip", chip, 64), options=options)
    for word in expect.split():
        assert word in compiled.asm["llir"], f"{kernel.__name__} does not use {word}"

    with tempfile.TemporaryDirectory() as folder:
        ir, image = Path(folder, "kernel.ll"), Path(folder, "kernel.co")
        ir.write_text(compiled.asm["llir"])
        command = [EMULATOR / "hipemu-cc", "--chip", chip, "--genco", ir, "-o", image]
        subprocess.run(command, check=True)
        about = compiled.metadata
        scratch = None, None  # Triton adds two such pointers.
        launch(image, about.name, [*arguments, *scratch], grid, 64 * about.num_warps, about.shared)


def integers(*shape, dtype="float32"):
    return random.integers(-4, 5, shape).astype(dtype)


@triton.jit
def tile(rows: tl.constexpr, columns: tl.constexpr):
    return tl.arange(0, rows)[:, None] * columns + tl.arange(0, columns)[None, :]


@triton.jit
def reduce_and_scan(x, sums, places, scans, n, WIDTH: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, WIDTH)
    values = tl.load(x + row * n + i, mask=i < n, other=-9)
    tl.store(sums + row, tl.sum(tl.where(i < n, values, 0)))
    tl.store(places + row, tl.argmax(values, 0))
    tl.store(scans + row * n + i, tl.cumsum(values), mask=i < n)


def test_reductions_and_scans():
    for dtype in "float32", "float64", "int32":
        x = integers(3, 1000, dtype=dtype)
        sums, places, scans = np.zeros(3, dtype), np.zeros(3, "int32"), np.zeros_like(x)
        run(reduce_and_scan, 3, x, sums, places, scans, 1000, WIDTH=1024, expect="update.dpp")
        assert (sums == x.sum(1)).all() and (places == x.argmax(1)).all()
        assert (scans == x.cumsum(1)).all()


@triton.jit
def transpose_and_sort(x, transposed, ordered):
    values = tl.load(x + tile(32, 64))
    tl.store(transposed + tile(64, 32), tl.trans(values))
    tl.store(ordered + tile(32, 64), tl.sort(values))


def test_transpose_and_sort():
    x = random.permutation(2048).reshape(32, 64).astype("float16")
    transposed, ordered = np.zeros((64, 32), "float16"), np.zeros_like(x)
    run(transpose_and_sort, 1, x, transposed, ordered)
    assert (transposed == x.T).all() and (ordered == np.sort(x)).all()


@triton.jit
def gather_and_add(table, ids, total, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    rows = tl.load(ids + i, mask=i < n, other=0)
    tl.atomic_add(total + i % 32, tl.load(table + rows), mask=i < n)


def test_gather_and_atomics():
    for dtype in "float32", "float16", "int32":
        table, total = integers(50, dtype=dtype), np.zeros(32, dtype)
        ids = random.integers(0, 50, 960).astype("int32")
        run(gather_and_add, 4, table, ids, total, 960, expect="raw.ptr.buffer.load")
        assert (total == table[ids].reshape(-1, 32).sum(0)).all()


@triton.jit
def product(a, b, c, TYPE: tl.constexpr):
    total = tl.load(c + tile(64, 64))
    for step in range(2):
        left = tl.load(a + step * 4096 + tile(64, 64)).to(TYPE)
        right = tl.load(b + step * 4096 + tile(64, 64)).to(TYPE)
        total = tl.dot(left, right, total, input_precision="ieee", out_dtype=total.dtype)
    tl.store(c + tile(64, 64), total)


def test_dot():
    floats = tl.float16, tl.bfloat16, tl.float32, tl.float8e4b8, tl.float8e5b16
    cases = [(t, "float32", "float32", side) for t in floats for side in (16, 32)]
    cases += [(tl.int8, "int8", "int32", 16), (tl.int8, "int8", "int32", 32)]
    cases += [(tl.float64, "float64", "float64", 16)]
    for element, stored, summed, side in cases:
        a, b = integers(2, 64, 64, dtype=stored), integers(2, 64, 64, dtype=stored)
        c = integers(64, 64, dtype=summed)
        expected = c + (a.astype(summed) @ b.astype(summed)).sum(0)
        options = {"matrix_instr_nonkdim": side, "num_stages": 1}
        run(product, 1, a, b, c, TYPE=element, expect=f".{side}x{side}x", options=options)
        assert (c == expected).all(), (element, side)


def test_longer_dots_of_gfx950():
    cases = [(t, "float32", "float32", 512) for t in (tl.float16, tl.bfloat16)]
    cases += [(tl.int8, "int8", "int32", 1024), (tl.float8e4nv, "float32", "float32", 0)]
    for element, stored, summed, area in cases:
        for side in 16, 32:
            a, b = integers(2, 64, 64, dtype=stored), integers(2, 64, 64, dtype=stored)
            c = integers(64, 64, dtype=summed)
            expected = c + (a.astype(summed) @ b.astype(summed)).sum(0)
            shape = f".{side}x{side}x{area // side or ''}"
            options = {"matrix_instr_nonkdim": side, "num_stages": 1}
            run(product, 1, a, b, c, TYPE=element, expect=shape, chip="gfx950", options=options)
            assert (c == expected).all(), (element, side)


@triton.jit
def scaled_product(a, a_scales, b, b_scales, c, A: tl.constexpr, B: tl.constexpr):
    left = tl.load(a + tile(32, 64 if A == "e2m1" else 128))
    right = tl.load(b + tile(64 if B == "e2m1" else 128, 32))
    left_scales, right_scales = tl.load(a_scales + tile(32, 4)), tl.load(b_scales + tile(32, 4))
    tl.store(c + tile(32, 32), tl.dot_scaled(left, left_scales, A, right, right_scales, B))


def scaled_operand(kind):
    """The codes and scales of 32 rows of 128, and the numbers that they stand for."""
    # These are the codes of 0.5, 1, 2 and -1.
    codes = {"e2m1": [1, 2, 4, 10], "e4m3": [48, 56, 64, 184], "e5m2": [56, 60, 64, 188]}[kind]
    choices, powers = random.integers(0, 4, (32, 128)), random.integers(-2, 3, (32, 4))
    packed = np.array(codes, "uint8")[choices]
    if kind == "e2m1":
        packed = packed[:, ::2] | packed[:, 1::2] << 4
    values = np.array([0.5, 1, 2, -1])[choices] * 2.0 ** powers.repeat(32, 1)
    return packed, (powers + 127).astype("uint8"), values


def test_scaled_dots_of_gfx950():
    for A, B, side in ("e4m3", "e2m1", 16), ("e2m1", "e5m2", 32), ("e2m1", "e2m1", 16):
        (a, a_scales, left), (b, b_scales, right) = scaled_operand(A), scaled_operand(B)
        c = np.zeros((32, 32), "float32")
        arguments = a, a_scales, b.T.copy(), b_scales, c
        expect, options = f"mfma.scale.f32.{side}x", {"matrix_instr_nonkdim": side}
        run(scaled_product, 1, *arguments, A=A, B=B, expect=expect, chip="gfx950", options=options)
        assert (c == left @ right.T).all(), (A, B, side)


@triton.jit
def product_packed_across(a, a_scales, b, b_scales, c):
    left, right = tl.load(a + tile(32, 128)), tl.load(b + tile(128, 16))
    left_scales, right_scales = tl.load(a_scales + tile(32, 4)), tl.load(b_scales + tile(32, 4))
    total = tl.dot_scaled(left, left_scales, "e4m3", right, right_scales, "e2m1", rhs_k_pack=False)
    tl.store(c + tile(32, 32), total)


def test_transposed_reads_of_fp4():
    (a, a_scales, left), (b, b_scales, right) = scaled_operand("e4m3"), scaled_operand("e2m1")
    codes = np.stack([b & 15, b >> 4], -1).reshape(32, 128).T
    b = np.ascontiguousarray(codes[:, ::2] | codes[:, 1::2] << 4)
    c = np.zeros((32, 32), "float32")
    run(product_packed_across, 1, a, a_scales, b, b_scales, c, expect="read.tr4", chip="gfx950")
    assert (c == left @ right.T).all()


@triton.jit
def pipelined_product(a, b, c, steps):
    total = tl.load(c + tile(64, 64))
    for step in range(steps):
        at = step * 4096 + tile(64, 64)
        total = tl.dot(tl.load(a + at), tl.load(b + at), total, out_dtype=total.dtype)
    tl.store(c + tile(64, 64), total)


def test_loads_into_lds_and_transposed_reads():
    for stored, summed, bits in ("float16", "float32", 16), ("int8", "int32", 8):
        a, b = integers(5, 64, 64, dtype=stored), integers(5, 64, 64, dtype=stored)
        c = np.zeros((64, 64), summed)
        expect, options = f"load.lds ds.read.tr{bits}", {"num_stages": 3}
        with triton.knobs.amd.scope():
            triton.knobs.amd.use_async_copy = True
            run(pipelined_product, 1, a, b, c, 5, expect=expect, chip="gfx950", options=options)
        assert (c == (a.astype(summed) @ b.astype(summed)).sum(0)).all(), stored


@triton.jit
def attend(q, k, v, out):
    scores = tl.dot(tl.load(q + tile(64, 32)), tl.trans(tl.load(k + tile(64, 32)))) / 16
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    weights /= tl.sum(weights, 1)[:, None]
    mixed = tl.dot(weights.to(tl.float16), tl.load(v + tile(64, 32)))
    tl.store(out + tile(64, 32), mixed * tl.rsqrt(tl.sum(mixed * mixed, 1))[:, None])


def test_attention_and_norm():
    q, k, v = (integers(64, 32, dtype="float16") for _ in range(3))
    weights = np.exp(q.astype(float) @ k.T / 16)
    mixed = weights / weights.sum(1, keepdims=True) @ v
    for chip, expect in ("gfx942", "mfma"), ("gfx950", "mfma permlane32.swap"):
        out = np.zeros((64, 32), "float32")
        run(attend, 1, q, k, v, out, expect=expect, chip=chip)
        assert np.abs(out - mixed / np.linalg.norm(mixed, axis=1, keepdims=True)).max() < 1e-3


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
        print("passed", name, flush=True)
