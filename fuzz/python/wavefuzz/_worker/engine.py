"""The C interface of fuzz/python/bridge, and tensors over the memory that it hands out."""

import contextlib
import ctypes
import functools
import json
import os
import re
import struct
import weakref
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_bool, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import torch

from wavefuzz import _calls
from wavefuzz._worker import rocm
from wavefuzz._worker.device_tensors import DeviceTensors
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop, users_line

if TYPE_CHECKING:
    from wavefuzz._worker.standalone import Emulation

Json = dict[str, Any]

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "wavefuzz_allocate": (c_void_p, c_size_t),
    "wavefuzz_allocating_at": (None, c_char_p),
    "wavefuzz_compiling": (None, c_bool),
    "wavefuzz_dlpack": (c_void_p, c_void_p, c_char_p, c_bool, c_bool),
    "wavefuzz_owns": (c_bool, c_void_p),
    "wavefuzz_reply": (None, c_char_p),
    "wavefuzz_warming": (None, c_bool),
    "wavefuzz_watch_runtime": (c_char_p,),
}
_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_CAPSULE_NAME = b"dltensor"  # A capsule borrows its name.
#: DLPack's codes for the types that every release of it has. The others travel as integers.
_CODES = {torch.uint8: 1, torch.float16: 2, torch.float32: 2, torch.float64: 2, torch.bfloat16: 4}


class Layout:
    """The type and shape of a tensor, and its strides unless it is contiguous."""

    def __init__(
        self, dtype: torch.dtype, shape: Sequence[int], strides: Sequence[int] = ()
    ) -> None:
        self.dtype, self.shape, self.strides = dtype, shape, strides
        if strides:  # It travels flat, from its first element to its last.
            shape = [1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))]
        fields = _CODES.get(dtype, 0), 8 * dtype.itemsize, len(shape), *shape
        self.packed = struct.pack(f"{len(fields)}q", *fields)


class Engine:
    def __init__(self, library: Path) -> None:
        self.folder = library.parent
        self.emulated = self.folder.name == "emulator"
        self.device = "cpu" if self.emulated else "cuda"
        self.launches = 0  # Of kernels on the emulator, in this call.
        self.device_tensors: DeviceTensors | None = None
        self.emulation: Emulation | None = None  # Where no supervisor runs this process.
        #: On the emulator, the line that made each of PyTorch's own allocations.
        self.origins: weakref.WeakKeyDictionary[torch.UntypedStorage, str]
        self.origins = weakref.WeakKeyDictionary()
        self.unwritten: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        # Bundled operators find the engine in the global scope. The emulator's HIP calls must not
        # go to a real runtime that PyTorch has put there.
        mode = os.RTLD_GLOBAL | (os.RTLD_DEEPBIND if self.emulated else 0)
        try:
            self.c = ctypes.CDLL(str(library), mode)
        except OSError as error:
            raise Stop(f"{error}; PyTorch has loaded {_runtimes()}", MACHINE_CANNOT) from None
        for name, (result, *arguments) in _SIGNATURES.items():
            getattr(self.c, name).restype = result
            getattr(self.c, name).argtypes = arguments
        _calls.is_emulated = self.emulated
        _calls.compiler_listeners.append(self.c.wavefuzz_compiling)
        if not self.emulated:
            self._take_over_gpu_memory(library)
        if reason := self.c.wavefuzz_watch_runtime():
            raise Stop(reason.decode(), MACHINE_CANNOT)

    @functools.cached_property
    def chip(self) -> Json:
        """The emulated chip's properties, by PyTorch's names."""
        self.c.wavefuzz_chip.restype = c_char_p
        return dict(json.loads(self.c.wavefuzz_chip()))

    def imitate_rocm(self, synchronize: Callable[..., None] | None = None) -> None:
        rocm.imitate(self.chip, {"synchronize": synchronize} if synchronize else {})
        self.device_tensors = DeviceTensors()
        self.device_tensors.reach_into_operators()

    def as_on_a_gpu(self) -> contextlib.AbstractContextManager[object]:
        return self.device_tensors or contextlib.nullcontext()

    def addressed(self) -> list[torch.UntypedStorage]:
        return list(self.device_tensors.addressed) if self.device_tensors else []

    def note_origin(self, tensors: Iterable[torch.Tensor]) -> None:
        for tensor in tensors:
            if (storage := tensor.untyped_storage()) not in self.origins:
                self.origins[storage] = users_line()

    def declare(self, storage: torch.UntypedStorage, element: bytes = b"") -> None:
        """Names it for the emulator's reports. With `element`, it is filled as it is touched."""
        line = self.origins.get(storage)
        self.c.wavefuzz_declare(
            c_void_p(storage.data_ptr()),
            c_size_t(storage.nbytes()),
            (f"made at {line}" if line else "of PyTorch's").encode(errors="replace"),
            c_bool(storage not in self.unwritten),
            c_uint64(int.from_bytes(element, "little")),
            c_size_t(len(element)),
        )
        self.unwritten.discard(storage)

    def _take_over_gpu_memory(self, library: Path) -> None:
        platform = self.folder.name
        if (torch.version.hip if platform == "amd" else torch.version.cuda) is None:
            raise Stop(
                f"PyTorch {torch.__version__} is not built for {platform.upper()} GPUs; install "
                "one that is, or pass --device emulator",
                MACHINE_CANNOT,
            )
        self.check_runtime()
        # The supervisor has seen the GPU. Asking again would open it, and rule out a standby.
        torch.cuda.is_available = lambda: True
        # The caching allocator would hide overruns, and old results in unwritten outputs.
        torch.cuda.memory.change_current_allocator(
            torch.cuda.memory.CUDAPluggableAllocator(
                str(library), "wavefuzz_torch_allocate", "wavefuzz_torch_free"
            )
        )

    def check_runtime(self) -> None:
        if not self.emulated and len(runtimes := _runtimes()) > 1:
            raise Stop(
                f"PyTorch and wavefuzz use different GPU runtimes, {' and '.join(runtimes)}; "
                "build wavefuzz with the same major version as PyTorch's",
                MACHINE_CANNOT,
            )

    def work(self, answer: Callable[[Json], Json]) -> NoReturn:
        decode = json.JSONDecoder().raw_decode
        encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

        def on_question(question: bytes) -> None:
            reply = encode(answer(decode(question.decode())[0]))
            self.c.wavefuzz_reply(reply.encode(errors="replace"))

        self.c.wavefuzz_work(ctypes.CFUNCTYPE(None, c_char_p)(on_question))
        raise AssertionError("the engine ends the process itself")

    def tensor_at(
        self, address: int, layout: Layout, device: str, owned: bool = False
    ) -> torch.Tensor:
        """Without a copy. If `owned`, the memory is freed along with the last view of it."""
        if 0 in layout.shape:
            return torch.empty(layout.shape, dtype=layout.dtype, device=device)
        managed = self.c.wavefuzz_dlpack(address, layout.packed, device != "cpu", owned)
        tensor = torch.from_dlpack(_capsule(managed, _CAPSULE_NAME, None))
        if tensor.dtype is layout.dtype and not layout.strides:
            return tensor
        return shaped(tensor, layout.dtype, layout.shape, layout.strides)

    def allocate(self, count: int, line: str) -> torch.Tensor:
        """Guarded, poisoned bytes. Reports name them by the line that asked."""
        self.c.wavefuzz_allocating_at(line.encode(errors="replace"))
        address = self.c.wavefuzz_allocate(count)
        if count > 0 and not address:
            raise MemoryError(f"the device has no room for {count} bytes")
        return self.tensor_at(address, Layout(torch.uint8, [count]), self.device, owned=True)


def shaped(
    memory: torch.Tensor, dtype: torch.dtype, shape: Sequence[int], strides: Sequence[int] = ()
) -> torch.Tensor:
    """A tensor over `memory` that autograd does not know as a view."""
    tensor = torch.empty(0, dtype=dtype, device=memory.device)
    return tensor.set_(memory.untyped_storage(), 0, shape, strides)


def _runtimes() -> list[str]:
    maps = Path("/proc/self/maps").read_text(errors="replace")
    return sorted(set(re.findall(r"/.*/lib(?:amdhip64|cudart)(?:-\w+)?\.so[.\d]*", maps)))
