"""Runs kernels that Triton's AMD back end compiled for gfx942, and compares them with NumPy.

AMD's compiler chose the lanes, DPP patterns and matrix layouts here, so this checks the emulator
against someone else's reading of the hardware. Usage: triton_kernels.py EMULATOR_FOLDER
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

EMULATOR = Path(sys.argv[1])
hip = ctypes.CDLL(str(EMULATOR / "libhipemu.so"))
random = np.random.default_rng(0)
TYPES = {"float16": "fp16", "float32": "fp32", "float64": "fp64", "int8": "i8", "int32": "i32"}


def call(function, *arguments):
    status = getattr(hip, function)(*arguments)
    assert status == 0, f"{function} gave {status}"


def run(kernel, grid, *arguments, expect="", options=None, **constants):
    """Launches on NumPy arrays and ints, once `expect` has been seen in the kernel's IR."""
    signature, hints, values = dict.fromkeys(kernel.arg_names, "constexpr"), {}, []
    arrays = [a for a in arguments if isinstance(a, np.ndarray)]
    for index, (name, argument) in enumerate(zip(kernel.arg_names, arguments, strict=False)):
        if isinstance(argument, int):
            signature[name] = "i32"
            values.append(ctypes.c_int(argument))
        else:
            signature[name] = "*" + TYPES[argument.dtype.name]
            hints[(index,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
            values.append(ctypes.c_void_p(argument.ctypes.data))
    values += [ctypes.c_void_p(), ctypes.c_void_p()]  # Triton's two scratch pointers.
    source = triton.compiler.ASTSource(kernel, signature, constants, hints)
    compiled = triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options=options)
    assert expect in compiled.asm["llir"], f"{kernel.__name__} does not use {expect}"

    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    with tempfile.TemporaryDirectory() as folder:
        ir, image = Path(folder, "kernel.ll"), Path(folder, "kernel.co")
        ir.write_text(compiled.asm["llir"])
        subprocess.run([EMULATOR / "hipemu-cc", "--genco", ir, "-o", image], check=True)
        call("hipModuleLoad", ctypes.byref(module), bytes(image))
    call("hipModuleGetFunction", ctypes.byref(function), module, compiled.metadata.name.encode())
    for array in arrays:
        call(
            "hipHostRegister", ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes), 0
        )
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    threads, shared = 64 * compiled.metadata.num_warps, compiled.metadata.shared
    call("hipModuleLaunchKernel", function, grid, 1, 1, threads, 1, 1, shared, None, pointers, None)
    for array in arrays:
        call("hipHostUnregister", ctypes.c_void_p(array.ctypes.data))
    call("hipModuleUnload", module)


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


@triton.jit
def attend(q, k, v, out):
    scores = tl.dot(tl.load(q + tile(64, 32)), tl.trans(tl.load(k + tile(64, 32)))) / 16
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    weights /= tl.sum(weights, 1)[:, None]
    mixed = tl.dot(weights.to(tl.float16), tl.load(v + tile(64, 32)))
    tl.store(out + tile(64, 32), mixed * tl.rsqrt(tl.sum(mixed * mixed, 1))[:, None])


def test_attention_and_norm():
    q, k, v = (integers(64, 32, dtype="float16") for _ in range(3))
    out = np.zeros((64, 32), "float32")
    run(attend, 1, q, k, v, out, expect="mfma")
    weights = np.exp(q.astype(float) @ k.T / 16)
    mixed = weights / weights.sum(1, keepdims=True) @ v
    assert np.abs(out - mixed / np.linalg.norm(mixed, axis=1, keepdims=True)).max() < 1e-3


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
        print("passed", name, flush=True)
