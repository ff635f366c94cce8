"""A Triton driver for the emulator. AMD's back end compiles for gfx942 as far as LLVM IR."""

import ctypes
import hashlib
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

import torch
from triton import knobs
from triton.backends import backends
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import MACHINE_CANNOT, LaunchFailed, Stop
from wavefuzz._worker.newer_ir import for_llvm_22

_WAVE = 64
_SCALARS = {"fp16": "e", "fp32": "f", "f32": "f", "fp64": "d", "i1": "b", "u1": "B"}
_SCALARS |= {f"i{8 * struct.calcsize(code)}": code for code in "bhiq"}
_SCALARS |= {f"u{8 * struct.calcsize(code)}": code for code in "BHIQ"}


def activate(engine: Engine, file: Path) -> None:
    compiler = engine.folder / "hipemu-cc"
    backend = backends["amd"].compiler
    add_stages = backend.add_stages

    def stop_at_llvm(self: object, stages: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        add_stages(self, stages, *args, **kwargs)
        del stages["amdgcn"]
        stages["hsaco"] = lambda ir, metadata: _translate(compiler, ir, metadata)

    backend.add_stages = stop_at_llvm
    backend.hash = lambda _: "emulator"  # Its own may ask ROCm's tools for their versions.
    # These are not code objects, so a real GPU must never find them. They also name their source.
    key = f"{file} {compiler.stat().st_size} {compiler.stat().st_mtime_ns}"
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
    knobs.cache.dir = str(Path(knobs.cache.dir, f"wavefuzz-{digest[:16]}"))
    driver.set_active(_Driver(engine))


def _translate(compiler: Path, ir: str, metadata: dict[str, Any]) -> bytes:
    (metadata["name"],) = re.findall(r"define amdgpu_kernel void @(\w+)", ir)
    with tempfile.TemporaryDirectory() as folder:
        source, image = Path(folder, "kernel.ll"), Path(folder, "kernel.co")
        source.write_text(for_llvm_22(ir), encoding="utf-8")
        command = [str(compiler), "--genco", "--coverage", str(source), "-o", str(image)]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            raise Stop(f"the emulator cannot run {metadata['name']}: {ran.stderr}", MACHINE_CANNOT)
        return image.read_bytes()


class _Driver:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._hip = engine.c
        self.utils = self

    def __getattr__(self, name: str) -> NoReturn:
        # Raised here, the error is known for ours and not taken for the target's.
        raise AttributeError(f"the emulator's Triton driver has no {name}")

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", "gfx942", _WAVE)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cpu")

    def get_device_properties(self, _device: int) -> dict[str, object]:
        return {
            "arch": "gfx942",
            "warpSize": _WAVE,
            "max_shared_mem": 64 << 10,
            "max_num_regs": 64 << 10,
            "multiprocessor_count": 304,
        }

    def load_binary(self, name: str, image: bytes, *_: object) -> tuple[object, ...]:
        """The module, the function, registers, spills, and the most threads."""
        module, function = c_void_p(), c_void_p()
        if self._hip.hipModuleLoadData(byref(module), image) or self._hip.hipModuleGetFunction(
            byref(function), module, name.encode()
        ):
            raise Stop(f"the emulator cannot load {name}; empty {knobs.cache.dir}", MACHINE_CANNOT)
        return module, function, 0, 0, 1024

    def unload_module(self, _module: c_void_p) -> None:
        """A module stays, because the fuzzer goes on reading its counters."""

    def launcher_cls(self, source: Any, metadata: Any) -> Any:
        if getattr(metadata, "global_scratch_size", 0) > 0:
            raise Stop(f"the emulator has no scratch memory for {metadata.name}", MACHINE_CANNOT)
        types = tuple(source.signature.values())

        def launch(x: int, y: int, z: int, _stream: int, function: c_void_p, *rest: Any) -> None:
            arguments = list(_flatten(types, rest[4:]))  # After the metadata and the hooks.
            self._engine.launches += 1
            if x * y * z != 0:  # Triton's own launchers drop an empty launch too.
                self._launch(function, (int(x), int(y), int(z)), metadata, arguments)

        return launch

    def _launch(
        self, function: c_void_p, grid: tuple[int, ...], metadata: Any, arguments: list[Any]
    ) -> None:
        if max(grid) >= 2**31:
            raise LaunchFailed(f"{metadata.name}: Triton cannot launch the grid {grid}")
        # Triton appends up to two scratch pointers.
        packed = [_pack(*argument) for argument in arguments] + [bytes(8), bytes(8)]
        pointers = (ctypes.c_char_p * len(packed))(*packed)
        # PyTorch's own memory is lent for the launch. The emulator refuses what it has already.
        lent = [
            address
            for address, size in _storages(value for _, value in arguments)
            if self._hip.hipHostRegister(address, size, 0) == 0
        ]
        self._hip.hipGetLastError()
        block = (metadata.num_warps * _WAVE, 1, 1)
        status = self._hip.hipModuleLaunchKernel(
            function, *grid, *block, metadata.shared, None, pointers, None
        )
        for address in lent:
            self._hip.hipHostUnregister(address)
        if status != 0:
            raise LaunchFailed(f"launching {metadata.name} gave HIP error {status}")


def _flatten(kind: Any, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(kind, tuple):
        for pair in zip(kind, value, strict=True):
            yield from _flatten(*pair)
    elif kind != "constexpr":
        yield kind, value


def _pack(kind: str, value: Any) -> bytes:
    if kind.startswith("*"):
        return struct.pack("Q", value.data_ptr() if hasattr(value, "data_ptr") else value or 0)
    if kind not in _SCALARS:
        raise Stop(f"the emulator cannot pass a kernel argument of type {kind}", MACHINE_CANNOT)
    if _SCALARS[kind] == "f":
        return bytes(ctypes.c_float(value))  # Unlike struct, it overflows to infinity.
    return struct.pack(_SCALARS[kind], value)


def _storages(values: Iterator[Any]) -> Iterator[tuple[c_void_p, c_size_t]]:
    for value in values:
        tensor = getattr(value, "base", value)  # As triton.reinterpret wraps one.
        if isinstance(tensor, torch.Tensor):
            storage = tensor.untyped_storage()
            yield c_void_p(storage.data_ptr()), c_size_t(storage.nbytes())
