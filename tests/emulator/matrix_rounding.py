"""Compares gfx942's matrix instructions, bit for bit, with the model in the package mmasim.

Usage: matrix_rounding.py EMULATOR_FOLDER MATRIX_KERNELS
"""

import re
import sys
import types
from pathlib import Path

from runtime import launch

try:
    # That module would compile C++ for the fp32 and fp64 instructions, which are not asked about.
    sys.modules["mmasim.arithmetic.fma"] = types.ModuleType("fma")
    import torch
    from mmasim.amd.sim import MFMA
except ModuleNotFoundError as error:
    print(f"skipped: {error}")
    sys.exit(77)

torch.manual_seed(0)
torch.set_num_threads(1)
SHAPE = r"SHAPE\((\w+), float, (\d+), (\d+), (\d+), (\w+), (\w+)\)"


def numbers(kind, shape, dtype):
    """Floats that `dtype` holds exactly. Each kind leads into another part of the rule."""
    if kind == "any bits":
        raw = torch.randint(256, (*shape[:-1], shape[-1] * dtype.itemsize), dtype=torch.uint8)
        return raw.view(dtype).float()
    values = {
        "normal": torch.randn(shape),
        "spread": torch.randn(shape) * 2.0 ** torch.randint(-12, 6, shape),
        "tiny": torch.randn(shape) * torch.finfo(dtype).tiny,
        "sparse": torch.randn(shape) * (torch.rand(shape) < 0.2),
        "small integers": torch.randint(-3, 4, shape).float(),
        # Sums of these are near 2^24, where the emulator must leave its exact path.
        "large integers": torch.randint(-1, 2, shape) * 2.0 ** torch.randint(0, 14, shape),
    }[kind]
    return values.clamp(torch.finfo(dtype).min, torch.finfo(dtype).max).to(dtype).float()


def check(name, n, k, blocks, types_of_inputs):
    """Returns how many results were compared, and how many a chain of FMAs would get wrong."""
    suffix = "_".join(["f32", f"{n}x{n}x{k}", *[f"{blocks}b"][: blocks - 1], *types_of_inputs])
    model = MFMA("CDNA3", suffix)
    kinds = "any bits", "normal", "spread", "tiny", "sparse", "small integers", "large integers"
    mixes = [(kind, kind, kind) for kind in kinds] + [("tiny", "spread", "tiny")]
    mixes += [("small integers", "small integers", "spread"), ("tiny", "normal", "sparse")]
    compared = told_apart = 0
    for mix in mixes * 2:
        a = numbers(mix[0], (blocks, n, k), model.a_type)
        b = numbers(mix[1], (blocks, k, n), model.b_type)
        c = numbers(mix[2], (blocks, n, n), torch.float32)
        # The kernel cuts a float down to bf16, which could turn a signalling NaN into infinity.
        a, b = (torch.where(x.isnan(), torch.nan, x) for x in (a, b))
        rows = a.to(model.a_type)[:, :, None, :].expand(-1, -1, n, -1)
        columns = b.to(model.b_type).transpose(1, 2)[:, None, :, :].expand(-1, n, -1, -1)
        expected = model.dpa(rows, columns, c.clone())[..., :-1]
        chain = c
        for i in range(k):
            chain = (chain.double() + a[:, :, i, None].double() * b[:, None, i, :].double()).float()
        if model.a_type.itemsize == 1:
            # For these the model reads a running sum that is NaN or infinite as a small number, and
            # may drop it. Such results are held to IEEE's rules instead.
            expected = torch.where(chain[..., :-1].isfinite(), expected, chain[..., :-1])

        launch(Path(sys.argv[2]), name, [a.numpy(), b.numpy(), c.numpy()])
        actual = c[..., :-1]  # The kernel does not store its last column.
        same = actual.view(torch.int32) == expected.view(torch.int32)
        same |= actual.isnan() & expected.isnan()
        assert same.all(), (name, mix, actual[~same][:3], expected[~same][:3])
        compared += same.numel()
        told_apart += int(((chain[..., :-1] != expected) & expected.isfinite()).sum())
    return compared, told_apart


definitions = (Path(__file__).parent / "kernels/matrix_shapes.def").read_text()
checked = 0
for name, n, k, blocks, a_type, b_type in re.findall(SHAPE, definitions):
    if a_type == "f32" and "xf32" not in name:
        continue
    inputs = ["xf32"] if a_type == "f32" else [a_type, b_type] if "8" in a_type else [a_type]
    compared, told_apart = check(name, int(n), int(k), int(blocks), inputs)
    assert told_apart > 0, f"the inputs for {name} do not tell the rule from IEEE sums"
    print(f"passed {name}: {compared} results, {told_apart} of them unlike IEEE sums")
    checked += 1
assert checked == 20
