"""Writes calls that were made in one process as `wf.compare` lines, for workers to import."""

import math
from collections.abc import Callable
from pathlib import Path

import torch

from wavefuzz._compare.calls import Comparison
from wavefuzz._compare.example import Example
from wavefuzz._compare.spelling import Speller

_MOST_LISTED, _MOST_DRAWN = 256, 1 << 24


def call_text(example: Example, speller: Speller, tensor_text: Callable[[str], str]) -> list[str]:
    """The source of `args`, and of `kwargs` if there are any."""
    passed: list[str] = []

    def leaf(name: str) -> str:
        if name not in example.tensors:
            return speller.constant(example.values[name])
        passed.append(name)
        if passed.count(name) > 1:
            return name
        text = tensor_text(name)
        return f"({name} := {text})" if name in example.repeated else text

    texts = example.arguments(leaf, speller.constant)
    args, kwargs = texts[: len(example.args)], texts[len(example.args) :]
    parts = ["(" + "".join(f"\n        {text}," for text in args) + "\n    )"]
    return parts + [f"dict({', '.join(kwargs)})"] * bool(kwargs)


def compare_text(arguments: list[str]) -> str:
    return "wf.compare(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")\n"


def save(comparison: Comparison, folder: Path) -> Path:
    """With the examples' own data, in a file beside it."""
    speller = Speller({"tensors", "torch", "pathlib"})
    speller.define_functions(comparison)
    tensors: list[torch.Tensor] = []
    options = [f"name={comparison.name!r}", f"on_host={comparison.on_host}"]
    options.append(f"gradients={speller.constant(comparison.gradients)}")
    options.append(f"precision={comparison.precision!r}")
    calls = []
    for call in comparison.examples:
        example = Example(call, (comparison.reference, comparison.kernel), speller.names())

        def stored(name: str, example: Example = example) -> str:
            tensors.append(example.tensors[name].clone())
            on_device = bool(example.on_host) and name not in example.on_host
            return f"tensors[{len(tensors) - 1}]" + (".cuda()" if on_device else ".cpu()")

        calls.append(
            compare_text(["kernel", "reference", *call_text(example, speller, stored), *options])
        )
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"compare_{comparison.name}.py"
    torch.save(tensors, file.with_suffix(".pt"))
    preamble = speller.preamble("import pathlib", "import torch", "import wavefuzz as wf")
    load = 'tensors = torch.load(pathlib.Path(__file__).with_suffix(".pt"), weights_only=True)\n'
    file.write_text("\n".join([preamble, load, *calls]), encoding="utf-8")
    return file


def described(example: Example, name: str) -> str:
    """Source for a tensor like it. Only a small table of integers keeps its values."""
    tensor = example.tensors[name]
    shape, dtype = list(tensor.shape), tensor.dtype
    is_table = not tensor.is_floating_point() and tensor.itemsize > 1
    if is_table and 0 < tensor.numel() <= _MOST_LISTED:
        return f"torch.tensor({tensor.tolist()}, dtype={dtype})"
    order = example.axis_order(name)
    stored = [shape[axis] for axis in order] if order else shape
    drawn = list(stored)
    for axis in range(len(drawn) - 1):
        drawn[axis] = 1 if math.prod(drawn) > _MOST_DRAWN else drawn[axis]
    text = _drawn(tensor, drawn) + f".expand({stored})" * (drawn != stored)
    return f"{text}.permute({sorted(range(len(order)), key=order.__getitem__)})" if order else text


def _drawn(tensor: torch.Tensor, shape: list[int]) -> str:
    dtype = tensor.dtype
    if tensor.numel() == 0:
        return f"torch.zeros({shape}, dtype={dtype})"
    if dtype == torch.bool:
        return f"(torch.rand({shape}) < 0.5)"
    if tensor.is_floating_point():
        sample = tensor.flatten()[: 1 << 16].float()
        is_positive, is_negative = bool((sample >= 0).all()), bool((sample < 0).all())
        if is_positive or is_negative:
            ends = (0.1, 1) if is_positive else (-1, -0.1)
            return f"torch.empty({shape}).uniform_{ends}.to({dtype})"
        return f"torch.randn({shape}).to({dtype})"
    data = tensor.flatten().long()
    low, high = int(data.min()), int(data.max())
    is_distinct = tensor.itemsize > 1 and len(data) == math.prod(shape) == len(data.unique())
    if is_distinct and low >= 0 and high < _MOST_DRAWN:
        return f"torch.randperm({high + 1}, dtype={dtype})[:{len(data)}].view({shape})"
    if tensor.ndim == 1 and low == 0 and bool((data.diff() >= 0).all()):
        return f"torch.linspace(0, {high}, {len(data)}, dtype=torch.float64).to({dtype})"
    return f"torch.randint({low}, {min(high + 1, 2**63 - 1)}, {shape}, dtype={dtype})"
