"""The shapes and types that a kernel's docstring gives its tensors."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from wavefuzz._compare.example import Example, Slot

#: As in `q, k: ...`, `q (Tensor): ...` and `:param q: ...`, with the lines indented under it.
_ENTRY = re.compile(
    r"(?m)^( *)(?::param |[-*] )?(\w+(?: *, *\w+)*) *(?:\([^:\n]*\))? *:(.*(?:\n\1 +\S.*)*)"
)
_SHAPE = re.compile(r"\[([^][()]+)\]|\(([^][()]*,[^][()]*)\)")
_TYPES = {
    torch.float32: re.compile(r"\b(fp|float)32\b", re.IGNORECASE),
    torch.float16: re.compile(r"\b(fp|float)16\b", re.IGNORECASE),
    torch.bfloat16: re.compile(r"\b(bf|bfloat)16\b", re.IGNORECASE),
}


@dataclass
class Documented:
    """Only what the example bears out, since a docstring may be stale."""

    symbols: dict[Slot, str] = field(default_factory=dict)
    #: Axes whose length is given as a number.
    constants: set[Slot] = field(default_factory=set)
    #: For a tensor whose entry names floating-point types, those.
    types: dict[str, list[torch.dtype]] = field(default_factory=dict)

    def ties(self) -> list[tuple[Slot, ...]]:
        """The axes that share each symbol."""
        return [
            tuple(slot for slot, other in self.symbols.items() if other == symbol)
            for symbol in dict.fromkeys(self.symbols.values())
        ]


def read_docstring(kernel: Any, example: Example) -> Documented:
    documented = Documented()
    for name, text in _entries(kernel, example):
        tensor = example.tensors[name]
        types = [dtype for dtype, pattern in _TYPES.items() if pattern.search(text)]
        if tensor.dtype in types:
            documented.types[name] = types
        shapes = {shape for shape in _shapes(text, tensor.ndim) if _describes(shape, tensor)}
        for axis, word in enumerate(shapes.pop() if len(shapes) == 1 else ()):
            if word.isdecimal():
                documented.constants.add((name, axis))
            elif word.isidentifier():
                documented.symbols[name, axis] = word
    slots = example.slots()
    for tie in documented.ties():
        if len({slots[slot] for slot in tie}) > 1:
            documented.symbols = {k: v for k, v in documented.symbols.items() if k not in tie}
    return documented


def _entries(kernel: Any, example: Example) -> Iterator[tuple[str, str]]:
    """Each tensor of the example that has an entry, and its text."""
    owner = getattr(kernel, "__self__", None)
    is_apply = inspect.isclass(owner) and issubclass(owner, torch.autograd.Function)
    function = getattr(owner if is_apply else kernel, "forward", kernel)
    docstring, leaves = inspect.cleandoc(function.__doc__ or ""), example.leaves_for(kernel)
    place = 0
    while found := _ENTRY.search(docstring, place):
        names = [leaves[word] for word in re.split(r" *, *", found[2]) if word in leaves]
        yield from ((name, found[3]) for name in names if name in example.tensors)
        place = found.end() if names else found.start(3)  # A heading holds further entries.


def _shapes(text: str, rank: int) -> Iterator[tuple[str, ...]]:
    for square, round_ in _SHAPE.findall(text):
        words = [word.strip() for word in (square or round_).split(",") if word.strip()]
        if words[:1] in (["..."], ["*"]):
            words[:1] = [""] * (rank + 1 - len(words))
        yield tuple(words)


def _describes(shape: tuple[str, ...], tensor: torch.Tensor) -> bool:
    if len(shape) != tensor.ndim or any(word.startswith(("*", "..")) for word in shape):
        return False
    pairs = zip(shape, tensor.shape, strict=True)
    return all(int(word) == length for word, length in pairs if word.isdecimal())
