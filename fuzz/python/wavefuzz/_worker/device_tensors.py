"""On the emulator every tensor is on the CPU, and a target sees them as a GPU's.

A tensor counts as the device's unless it is marked as the host's: one that was made with no device
or moved to the CPU, or computed from only such tensors.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device
from torch.utils._pytree import tree_leaves

from wavefuzz._worker.rocm import DEVICE

_Tensor = torch.Tensor
_ANSWERS = {
    _Tensor.device.__get__: DEVICE,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
    _Tensor.record_stream: None,
}
#: These read memory without going through PyTorch's dispatcher.
_READS = {_Tensor.tolist, _Tensor.numpy, _Tensor.__array__, _Tensor.__repr__, _Tensor.__format__}
#: Their CPU code takes no `out_dtype`.
_PRODUCTS = {torch.mm, torch.bmm, torch.addmm, torch.baddbmm}
_MOVES = {_Tensor.cuda: "cuda", _Tensor.cpu: "cpu", _Tensor.pin_memory: "cpu"}


class DeviceTensors(TorchFunctionMode):
    """In force while a user's file is imported, and during each call of its target."""

    def __init__(self) -> None:
        super().__init__()
        #: Memory whose address the target has asked for, and so may pass to a kernel.
        self.addressed: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        self.before_reading: Callable[[torch.Tensor], None] = lambda _: None
        self._is_suspended = False

    def __torch_function__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling():
            return func(*args, **kwargs)
        if func in _ANSWERS and _is_on_device(args[0]):
            return _ANSWERS[func]
        if func is _Tensor.data_ptr or func is _Tensor.__dlpack__:
            self.addressed.add(args[0].untyped_storage())
            kwargs.pop("stream", None)
        if func in _READS:
            self.before_reading(args[0])
        if func is torch.device and args and isinstance(args[0], int):
            return DEVICE
        self._is_suspended = True
        try:
            if func in _MOVES:
                return _move(args[0], _MOVES[func])
            return _convert(args, kwargs) if func is _Tensor.to else _compute(func, args, kwargs)
        finally:
            self._is_suspended = False

    def resuming(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """PyTorch suspends a mode inside an operator, where a library's own Python may run."""

        @functools.wraps(function)
        def resumed(*args: Any, **kwargs: Any) -> Any:
            if not self._is_suspended:
                return function(*args, **kwargs)
            self._is_suspended = False
            try:
                with self:
                    return function(*args, **kwargs)
            finally:
                self._is_suspended = True

        return resumed

    def reach_into_operators(self) -> None:
        """Covers the backward passes and the custom operators that libraries write in Python."""
        backward = torch.autograd.function.BackwardCFunction
        backward.apply = self.resuming(backward.apply)
        register = torch.library.Library.impl
        has_gpu_code: set[tuple[str, str]] = set()

        def impl(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **rest: Any) -> None:
            module = getattr(fn, "__module__", None) or "torch."
            if module.startswith("torch.") and module != "torch._library.custom_ops":
                register(library, op_name, fn, dispatch_key, **rest)
                return
            # Its code for the GPU takes the place of any for the CPU.
            key, name = dispatch_key or library.dispatch_key, (library.ns, str(op_name))
            if key == "CUDA":
                has_gpu_code.add(name)
                torch.library._impls.discard(f"{name[0]}/{name[1].split('::')[-1]}/CPU")
                library = _for_any_key(library)
                register(library, op_name, self.resuming(fn), "CPU", **rest)
            elif key != "CPU" or name not in has_gpu_code:
                register(library, op_name, self.resuming(fn), dispatch_key, **rest)

        torch.library.Library.impl = impl


@functools.cache
def _for_any_key(library: Any) -> Any:
    """A library that was opened for CUDA takes no other key. The cache keeps the new one alive."""
    return torch.library.Library(library.ns, "IMPL") if library.dispatch_key else library


def _is_on_device(tensor: torch.Tensor) -> bool:
    return tensor.is_cpu and not getattr(tensor, "_is_on_host", False)


def _place_named(value: object) -> str | None:
    if isinstance(value, torch.Tensor):
        return "cuda" if _is_on_device(value) else value.device.type
    if isinstance(value, str | torch.device):
        return str(torch.device(value).type)
    return "cuda" if type(value) is int else None


def _move(tensor: torch.Tensor, place: str) -> torch.Tensor:
    if place != _place_named(tensor):
        tensor = tensor.clone()
        tensor._is_on_host = place == "cpu"
    return tensor


def _convert(args: Any, kwargs: dict[str, Any]) -> torch.Tensor:
    """`Tensor.to`, whose first argument may be a device, a type or another tensor."""
    tensor, *rest = args
    source = _place_named(tensor)
    place = _place_named(kwargs.get("device", rest[0] if rest else None))
    if place == "cuda" and "device" in kwargs:
        kwargs["device"] = "cpu"
    elif place == "cuda" and not isinstance(rest[0], torch.Tensor):
        rest[0] = "cpu"
    result = tensor.to(*rest, **kwargs)
    if result is tensor:
        return _move(tensor, place) if place else tensor
    result._is_on_host = (place or source) == "cpu"
    return result


def _compute(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if func in _PRODUCTS and (wide := kwargs.pop("out_dtype", None)):
        args = [value.to(wide) if torch.is_tensor(value) else value for value in args]
    place = _place_named(kwargs.get("device"))
    if place is None and args and isinstance(args[0], torch.Tensor) and _is_on_device(args[0]):
        return func(*args, **kwargs)
    tensors = [value for value in tree_leaves((args, kwargs)) if isinstance(value, torch.Tensor)]
    if place is None and func in _device._device_constructors() and not tensors:
        place = _place_named(_device.CURRENT_DEVICE)  # As torch.set_default_device leaves it.
    if place == "cuda":
        kwargs["device"] = "cpu"
    if "pin_memory" in kwargs:
        kwargs["pin_memory"] = False
    result = func(*args, **kwargs)
    is_on_host = place == "cpu" if place else not any(map(_is_on_device, tensors))
    if any(result is tensor for tensor in tensors):
        return _move(result, place) if place else result
    for value in tree_leaves(result) if is_on_host else ():
        if isinstance(value, torch.Tensor):
            value._is_on_host = True
    return result
