"""PyTorch on the emulator, where device memory is host memory that a CPU tensor can cover.

The emulator fills a large buffer only as kernels touch it, and may run only a sample of a launch.
PyTorch's own operations know of neither, so they are watched.
"""

import ctypes
from collections.abc import Iterator
from ctypes import c_size_t, c_void_p
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from wavefuzz._worker.engine import Engine, shaped
from wavefuzz._worker.errors import Skip, users_line

#: A larger buffer stays unfilled, so only kernels may touch it.
MOST_HOST_BYTES = 32 << 20
_MOST_GUARDED_COPIES = 32
_HOST_TO_HOST, _DEVICE_TO_DEVICE = 0, 3
_aten = torch.ops.aten
EMPTY = (_aten.empty, _aten.empty_like, _aten.empty_strided, _aten.new_empty)
FILLED = tuple(
    getattr(_aten, form.format(name))
    for name in ("zeros", "ones", "full")
    for form in ("{}", "{}_like", "new_{}")
)
_TOO_LARGE = "on the emulator, only kernels can take tensors of over 32 MiB"


class Host(TorchDispatchMode):
    """In force during one call of a target."""

    def __init__(self, engine: Engine, largest_bytes: int) -> None:
        super().__init__()
        self._engine = engine
        self._copies = 0
        self._is_huge = largest_bytes > MOST_HOST_BYTES

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it takes seconds.

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # Under any other mode, torch.compile runs eager code without a word.

    def admit(self, memory: torch.Tensor) -> None:
        """Fills one of the engine's buffers, if it is small enough."""
        size = memory.untyped_storage().nbytes()
        if size > MOST_HOST_BYTES:
            self._is_huge = True
        elif size > 0:
            copy = ctypes.create_string_buffer(size)
            self._copy(ctypes.addressof(copy), memory.data_ptr(), len(copy))

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func.overloadpacket in EMPTY:
            return self._guarded(func, args, kwargs)
        if func.is_view or func.overloadpacket in (_aten.set_, _aten._unsafe_view):
            return func(*args, **kwargs)

        fills = func.overloadpacket in FILLED and "out" not in kwargs
        if (self._is_huge or fills) and not _is_small(func, args, kwargs):
            raise Skip("host-operators", _TOO_LARGE)
        # Work on the device after a sampled launch makes the emulator give up the case.
        byte = ctypes.c_char()
        self._copy(ctypes.addressof(byte), ctypes.addressof(byte), 1, _DEVICE_TO_DEVICE)
        result = func(*args, **kwargs)
        if fills:
            return self._guarded_copy(result)
        self._engine.note_origin(tensors_in(result))
        if func._schema.is_mutable:
            for tensor in tensors_in([*args, *kwargs.values()]):
                self._mark_written(tensor.untyped_storage())
        return result

    def finish(self, launches: int) -> None:
        if self._is_huge and launches == 0:
            raise Skip("host-operators", _TOO_LARGE)

    def _guarded(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The host may not have the memory that the device has, so only the layout is asked for."""
        device = kwargs.get("device") or getattr(args[0], "device", "cpu")
        plain = func(*args, **kwargs | {"device": "meta", "pin_memory": False})
        if plain.numel() == 0 or torch.device(device).type != "cpu":
            return func(*args, **kwargs)
        try:
            memory = self._engine.allocate(plain.untyped_storage().nbytes(), users_line())
        except MemoryError as error:
            raise torch.OutOfMemoryError(str(error)) from None
        self.admit(memory)
        return shaped(memory, plain.dtype, plain.shape, plain.stride())

    def _guarded_copy(self, plain: torch.Tensor) -> torch.Tensor:
        """The engine guards only so many allocations, and those for `empty` matter more."""
        self._copies += 1
        fits = 0 < plain.nbytes <= MOST_HOST_BYTES and self._copies <= _MOST_GUARDED_COPIES
        if not fits or not plain.is_cpu or plain.layout != torch.strided:
            return plain
        guarded = self._guarded(_aten.empty_like.default, (plain,), {}).copy_(plain)
        self._mark_written(guarded.untyped_storage())
        return guarded

    def _mark_written(self, storage: torch.UntypedStorage) -> None:
        """The emulator learns that bytes have values by copying them in."""
        copy = ctypes.create_string_buffer(storage.nbytes())
        ctypes.memmove(copy, storage.data_ptr(), len(copy))
        self._copy(storage.data_ptr(), ctypes.addressof(copy), len(copy))

    def _copy(self, to: int, source: int, count: int, kind: int = _HOST_TO_HOST) -> None:
        self._engine.c.hipMemcpy(c_void_p(to), c_void_p(source), c_size_t(count), kind)


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)
    elif isinstance(value, torch.Tensor) and value.layout == torch.strided:
        yield value


def _is_small(func: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether all that an operation takes and makes is, as a run without data shows."""
    tensors = list(tensors_in([*args, *kwargs.values()]))
    if func.overloadpacket is not _aten._local_scalar_dense:
        args, kwargs = tree_map_only(torch.Tensor, lambda t: t.to("meta"), (args, kwargs))
        try:
            tensors += tensors_in(
                func(*args, **kwargs | ({"device": "meta"} if "device" in kwargs else {}))
            )
        except (RuntimeError, ValueError):
            return False
    return all(tensor.untyped_storage().nbytes() <= MOST_HOST_BYTES for tensor in tensors)
