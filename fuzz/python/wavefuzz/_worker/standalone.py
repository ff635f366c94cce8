"""The emulator in any Python process: `device="cuda"` code runs with no GPU and no supervisor."""

import contextlib
import ctypes
import json
import os
import runpy
import sys
import weakref
from collections.abc import Iterator, Sequence
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from wavefuzz._testing import executable
from wavefuzz._worker import flydsl_hooks, triton_hooks
from wavefuzz._worker.engine import Engine, Layout, shaped
from wavefuzz._worker.errors import (
    MACHINE_CANNOT,
    KernelFault,
    Stop,
    TooLargeToEmulate,
    users_line,
)
from wavefuzz._worker.host import EMPTY, FILLED, MOST_HOST_BYTES, tensors_in

_SECOND = 10**8  # In the emulator's steps.
#: For a whole launch, a random sample, a launch that cannot be sampled, and one workgroup.
_BUDGET = [20 * _SECOND, _SECOND // 5, 60 * _SECOND, 20 * _SECOND]
_HUGE_BUDGET = [3 * _SECOND // 2, *_BUDGET[1:]]
_LIBRARY = "lib/wavefuzz/emulator/python.so"
_aten = torch.ops.aten
_emulation: "Emulation | None" = None


def emulate_here(
    *, all_checkers: bool = False, library: Path | None = None, file: Path | None = None
) -> Engine:
    """From now on this thread has an emulated AMD GPU. Call it before kernels are imported.

    A kernel's fault raises KernelFault. `file` is the script, whose kernels are cached together.
    """
    global _emulation
    if _emulation is None:
        engine = Engine(library or Path(executable()).parents[1] / _LIBRARY)
        _emulation = engine.emulation = Emulation(engine)
        engine.imitate_rocm(synchronize=_emulation.raise_deferred)
        file = file or Path(sys.argv[0]).absolute()
        flydsl_hooks.install(engine, file)
        triton_hooks.install(engine, file)
        torch.autograd.set_multithreading_enabled(False)
        # pytest prints the arguments of a frame that raised, and a storage would list every byte.
        torch.UntypedStorage.__repr__ = object.__repr__
        assert engine.device_tensors is not None
        engine.device_tensors.before_reading = _emulation.reach
        engine.device_tensors.__enter__()
        _emulation.__enter__()
    _emulation.all_checkers |= all_checkers
    return _emulation.engine


def main() -> None:
    """`wavefuzz emulate`. The arguments are the checkers, the script, and the script's own."""
    checkers, *sys.argv = sys.argv[1:]
    script = Path(sys.argv[0]).absolute()
    sys.path.insert(0, str(script.parent))
    try:
        emulate_here(all_checkers=checkers == "all", file=script)
        runpy.run_path(sys.argv[0], run_name="__main__")
        torch.empty(0)  # It raises what the last launch could not.
    except (Stop, TooLargeToEmulate) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(MACHINE_CANNOT)


class Emulation(TorchDispatchMode):
    """Watches PyTorch's operations and the launches between them.

    New memory holds zeros, as a GPU's mostly does. A huge tensor of one value takes none until it
    is touched. After a sampled launch, what the sample left out cannot be read.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine
        self.all_checkers = False
        #: An error that had no way out of a launch. As on a GPU, a later operation raises it.
        self.deferred: BaseException | None = None
        self._lazy: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        self._written: weakref.WeakKeyDictionary[torch.UntypedStorage, list[list[int]]]
        self._written = weakref.WeakKeyDictionary()
        engine.c.wavefuzz_map.restype = c_void_p
        engine.c.wavefuzz_end_launch.restype = ctypes.c_char_p
        engine.c.wavefuzz_sampled_writes.restype = ctypes.c_char_p

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it takes seconds.

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def raise_deferred(self, *_device: object, **_named: object) -> None:
        error, self.deferred = self.deferred, None
        if error is not None:
            raise error

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.raise_deferred()
        kwargs, packet = kwargs or {}, func.overloadpacket
        if func.is_view or packet in (_aten.set_, _aten._unsafe_view):
            return func(*args, **kwargs)
        is_factory = packet in EMPTY + FILLED and "out" not in kwargs
        if is_factory and (huge := self._huge(func, args, kwargs)) is not None:
            return huge
        taken = [] if is_factory else list(tensors_in([*args, *kwargs.values()]))
        if packet in (_aten.fill_, _aten.zero_) and self._is_all_of_a_huge(taken[0]):
            return self._refill(taken[0], args[1] if args[1:] else 0)
        for tensor in taken:
            self.reach(tensor)
            if func._schema.is_mutable:
                self.engine.unwritten.discard(tensor.untyped_storage())
        result = func(*args, **kwargs)
        self.engine.note_origin(tensors_in(result))
        if packet in EMPTY and result.is_cpu and result.layout == torch.strided:
            if not torch.are_deterministic_algorithms_enabled():  # Then PyTorch has filled it.
                ctypes.memset(result.data_ptr(), 0, result.untyped_storage().nbytes())
            self.engine.unwritten.add(result.untyped_storage())
        return result

    @contextlib.contextmanager
    def launching(self, storages: Sequence[torch.UntypedStorage]) -> Iterator[None]:
        if any(storage in self._written for storage in storages):
            raise TooLargeToEmulate("a kernel takes what only a sample of a launch has written")
        sizes = [storage.nbytes() for storage in storages]
        is_huge = max(sizes, default=0) > MOST_HOST_BYTES
        bounds = [width << power for width in (1, 2, 4, 8) for power in (31, 32)]
        settings = {
            "budget": _HUGE_BUDGET if is_huge else _BUDGET,
            "focus": sorted({bound / size for size in sizes for bound in bounds if bound < size}),
            "all_checkers": self.all_checkers and not is_huge,
            "reversed": os.environ.get("HIPEMU_ORDER") == "reversed" and not is_huge,
        }
        self.engine.c.wavefuzz_begin_launch(json.dumps(settings).encode())
        try:
            yield
        finally:
            outcome = json.loads(self.engine.c.wavefuzz_end_launch())
        if outcome["kind"] == "unsupported":
            raise Stop(outcome["message"], MACHINE_CANNOT)
        if outcome["kind"]:
            raise KernelFault(outcome["message"])
        if outcome["abandoned"]:
            raise TooLargeToEmulate("a kernel does not end, or is too slow for the emulator")
        if outcome["sampled"]:
            print("note: the emulator ran only a sample of a huge launch", file=sys.stderr)
            for storage in storages:
                ranges = self.engine.c.wavefuzz_sampled_writes(c_void_p(storage.data_ptr()))
                if written := json.loads(ranges):
                    self._written[storage] = written

    def _huge(self, func: Any, args: Any, kwargs: dict[str, Any]) -> torch.Tensor | None:
        device = kwargs.get("device") or getattr(args[0], "device", "cpu")
        plain = func(*args, **kwargs | {"device": "meta", "pin_memory": False})
        if plain.layout != torch.strided or torch.device(device).type != "cpu":
            return None
        if (count := plain.untyped_storage().nbytes()) <= MOST_HOST_BYTES or plain.itemsize > 8:
            return None
        if not (address := self.engine.c.wavefuzz_map(c_size_t(count))):
            raise torch.OutOfMemoryError(f"the device has no room for {count} bytes")
        memory = self.engine.tensor_at(address, Layout(torch.uint8, [count]), "cpu")
        tensor = shaped(memory, plain.dtype, plain.shape, plain.stride())
        storage = tensor.untyped_storage()
        weakref.finalize(storage, self._release, address).atexit = False
        self._lazy.add(storage)
        self.engine.origins[storage] = users_line()
        name = func.overloadpacket.__name__
        return self._refill(tensor, args[-1] if "full" in name else int("ones" in name))

    def _release(self, address: int) -> None:
        self.engine.c.wavefuzz_forget(c_void_p(address))
        self.engine.c.wavefuzz_unmap(c_void_p(address))

    def _is_all_of_a_huge(self, tensor: torch.Tensor) -> bool:
        storage = tensor.untyped_storage()
        return storage in self._lazy and tensor.nbytes == storage.nbytes()

    def _refill(self, tensor: torch.Tensor, value: Any) -> torch.Tensor:
        element = torch.empty(1, dtype=tensor.dtype).fill_(value).view(torch.uint8).tolist()
        self._written.pop(tensor.untyped_storage(), None)
        self.engine.declare(tensor.untyped_storage(), bytes(element))
        return tensor

    def reach(self, tensor: torch.Tensor) -> None:
        """Gives a huge tensor its contents, as far as an operation on this view needs them."""
        storage = tensor.untyped_storage()
        if tensor.numel() == 0 or (storage not in self._lazy and storage not in self._written):
            return
        for begin, end in _spans(tensor):
            written = self._written.get(storage)
            if written and not any(low <= begin and end <= high for low, high in written):
                raise TooLargeToEmulate("this part of a tensor was not in the sample that ran")
            if end - begin > 64 * MOST_HOST_BYTES:
                raise TooLargeToEmulate("only kernels can take over 2 GiB of a tensor at once")
            at = c_void_p(storage.data_ptr() + begin)
            self.engine.c.hipMemcpy(at, at, c_size_t(end - begin), 0)


def _spans(tensor: torch.Tensor) -> list[tuple[int, int]]:
    """The bytes of its storage that a view covers, row by row if there are few rows."""
    axes = sorted((s, n) for n, s in zip(tensor.shape, tensor.stride(), strict=True) if n > 1)
    starts = [tensor.storage_offset()]
    while axes and (axes[1:] or axes[0][0] > 4096) and len(starts) * axes[-1][1] <= 4096:
        stride, length = axes.pop()
        starts = [start + i * stride for start in starts for i in range(length)]
    reach = sum((length - 1) * stride for stride, length in axes) + 1
    return [(start * tensor.itemsize, (start + reach) * tensor.itemsize) for start in starts]
