"""An example call, taken apart into named tensors, numbers and words."""

import inspect
import keyword
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from wavefuzz._calls import emulated
from wavefuzz._compare.calls import Call, CannotCompare
from wavefuzz._parameters import Rules
from wavefuzz._tensors import TORCH_NAMES

#: An axis of a tensor, or with None an integer argument.
Slot = tuple[str, int | None]
#: In place of an axis, the sum of a tensor's segments, where no input is that long.
TOTAL = -1
Values = dict[str, Any]
#: The keys that lead to a tensor in what a function returns.
Path = tuple[int | str, ...]

_TAKEN = {"config", "start", "total", "dtype", "p", "r", "wf", "torch", "math", "op", "result"}
_TAKEN |= {"kernel", "reference", "expected", "valid", "wanted", "picked", "limits", "work"}
_TAKEN |= {"gradients", "exact", "counts", "tensors"}
_TAKEN |= {"len", "sum", "max", "min"}
_TYPE_NAMES = {torch_name: name for name, torch_name in TORCH_NAMES.items()}


@dataclass(frozen=True)
class Leaf:
    name: str


def type_name(dtype: torch.dtype) -> str:
    if name := _TYPE_NAMES.get(str(dtype).removeprefix("torch.")):
        return name
    raise CannotCompare(f"tensors of {dtype} are not supported; view them as another type")


def is_real(value: object) -> bool:
    """Whether it is a tensor of a floating-point type that PyTorch computes in."""
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.itemsize > 1


def is_whole(value: object) -> bool:
    if not isinstance(value, torch.Tensor):
        return False
    return not value.is_floating_point() and value.dtype != torch.bool


def same_bits(a: torch.Tensor, b: torch.Tensor) -> bool:
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    a, b = (t.detach().contiguous().view(-1).view(torch.uint8) for t in (a, b))
    return bool(torch.equal(a, b))


def tensors_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        yield path, value
    elif type(value).__module__ == "numpy":
        yield path, torch.tensor(value.copy())
    elif isinstance(value, tuple | list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from tensors_in(item, (*path, key))


def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    """Empty where it has no signature, as PyTorch's built-in functions have not."""
    owner: Any = getattr(function, "__self__", None)
    is_class: bool = inspect.isclass(owner)
    try:
        if is_class and issubclass(owner, torch.autograd.Function):
            found = inspect.signature(owner.forward).parameters
            return {name: p for name, p in found.items() if name != "ctx"}
        is_module = isinstance(function, torch.nn.Module)
        return inspect.signature(function.forward if is_module else function).parameters
    except (TypeError, ValueError):
        return {}


def positional(function: Any) -> list[inspect.Parameter]:
    found = parameters_of(function).values()
    return [p for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


class Example:
    def __init__(self, call: Call, functions: tuple[Any, ...], taken: set[str]) -> None:
        """Arguments are named as by the first of `functions` that names them."""
        self.values: Values = {}
        self._strides: dict[str, tuple[int, ...]] = {}
        self._in_host_memory: set[str] = set()
        self.repeated: set[str] = set()  #: Tensors that are passed more than once.
        self.totals: dict[Slot, int] = {}
        self.taken = taken | _TAKEN
        self._seen: dict[int, Leaf] = {}
        args, kwargs = call
        signatures = [positional(function) for function in functions]
        self.args = []
        for place, value in enumerate(args):
            names = [signature[place].name for signature in signatures if place < len(signature)]
            unnamed = "xyzuvw"[place % 6] if isinstance(value, torch.Tensor) else f"arg{place}"
            self.args.append(self._split(value, names[0] if names else unnamed))
        self.kwargs = {key: self._split(value, key) for key, value in kwargs.items()}
        self.tensors = {k: v for k, v in self.values.items() if isinstance(v, torch.Tensor)}
        #: Integers that stay on the host, though other tensors of the example are on the device.
        self.on_host = [
            name
            for name, tensor in self.tensors.items()
            if name in self._in_host_memory < self.tensors.keys() and is_whole(tensor)
        ]

    def axis_order(self, name: str) -> list[int] | None:
        """How the axes lie in memory, if the tensor is a dense one that has been transposed."""
        shape, strides = self.tensors[name].shape, self._strides[name]
        order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
        layout = torch.empty_strided(shape, strides, device="meta")
        return (
            order if not layout.is_contiguous() and layout.permute(order).is_contiguous() else None
        )

    def new_name(self, wanted: str) -> str:
        wanted = wanted.lstrip("_") if wanted.lstrip("_").isidentifier() else "value"
        name, count = wanted, 1
        while name in self.taken or keyword.iskeyword(name) or hasattr(Rules, name):
            count += 1
            name = f"{wanted}{count}"
        self.taken.add(name)
        return name

    def slots(self) -> dict[Slot, int]:
        slots: dict[Slot, int] = {}
        for name, value in self.values.items():
            if isinstance(value, torch.Tensor):
                slots |= {(name, axis): length for axis, length in enumerate(value.shape)}
            elif type(value) is int:
                slots[name, None] = value
        return slots | self.totals

    def leaves_for(self, function: Any) -> dict[str, str]:
        """The name here of each tensor and number, by the function's name for it."""
        given = dict(zip((p.name for p in positional(function)), self.args, strict=False))
        nodes = given | self.kwargs
        return {key: node.name for key, node in nodes.items() if isinstance(node, Leaf)}

    def call(self, function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
        return function(*_joined(self.args, values), **_joined(self.kwargs, values))

    def arguments(self, leaf: Callable[[str], str], constant: Callable[[Any], str]) -> list[str]:
        """The source of each argument of the call."""

        def text(node: Any) -> str:
            if isinstance(node, Leaf):
                return leaf(node.name)
            if type(node) is dict:
                return "{" + ", ".join(f"{constant(k)}: {text(v)}" for k, v in node.items()) + "}"
            if type(node) not in (tuple, list):
                return constant(node)
            items = ", ".join(map(text, node))
            return f"[{items}]" if type(node) is list else f"({items}{',' * (len(node) == 1)})"

        named = [
            f"{key}={text(node)}"
            if key.isidentifier() and not keyword.iskeyword(key)
            else f"**{text({key: node})}"
            for key, node in self.kwargs.items()
        ]
        return [*map(text, self.args), *named]

    def form(self) -> list[str]:
        """Equal for examples that differ only in sizes, numbers and floating-point types."""

        def leaf(name: str) -> str:
            value = self.values[name]
            if not isinstance(value, torch.Tensor):
                return f"{name} {value if type(value) is str else type(value)}"
            return f"{name} {value.ndim} {is_real(value) or value.dtype}"

        return self.arguments(leaf, repr)

    def _split(self, value: Any, name: str) -> Any:
        if type(value) in (tuple, list, torch.Size):
            items = [self._split(item, f"{name}_{i}") for i, item in enumerate(value)]
            return items if type(value) is list else tuple(items)
        if type(value) is dict:
            return {key: self._split(item, str(key)) for key, item in value.items()}
        if type(value).__module__ == "numpy":
            if value.ndim > 0:
                raise CannotCompare(f"{name} is a NumPy array; give a PyTorch tensor")
            value = value.item()
        is_scalar = type(value) in (int, float, bool, str)
        if not is_scalar and not isinstance(value, torch.Tensor | torch.dtype):
            return value
        if id(value) in self._seen:
            self.repeated.add(self._seen[id(value)].name)
            return self._seen[id(value)]
        leaf = Leaf(self.new_name(name))
        if isinstance(value, torch.Tensor):
            if value.layout != torch.strided or value.is_meta:
                raise CannotCompare(f"{name} must be a dense tensor that holds data")
            type_name(value.dtype)
            self._seen[id(value)] = leaf
            self._strides[leaf.name] = value.stride()
            if value.is_cpu and getattr(value, "_is_on_host", not emulated()):
                self._in_host_memory.add(leaf.name)
            value = value.detach().cpu()
        self.values[leaf.name] = value
        return leaf


def _joined(node: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(node, Leaf):
        return values[node.name]
    if type(node) is dict:
        return {key: _joined(item, values) for key, item in node.items()}
    if type(node) in (tuple, list):
        return type(node)(_joined(item, values) for item in node)
    return node
