"""A Triton driver for the emulator. AMD's back end compiles for the chip as far as LLVM IR."""

import ctypes
import re
import struct
from collections.abc import Iterator
from ctypes import byref, c_void_p
from pathlib import Path
from typing import Any, NoReturn

import torch
from triton import knobs, testing
from triton.backends import backends
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

from wavefuzz._worker import kernel_images
from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import MACHINE_CANNOT, LaunchFailed, Stop

_SCALARS = {"fp16": "e", "fp32": "f", "f32": "f", "fp64": "d", "i1": "b", "u1": "B"}
_SCALARS |= {f"i{8 * struct.calcsize(code)}": code for code in "bhiq"}
_SCALARS |= {f"u{8 * struct.calcsize(code)}": code for code in "BHIQ"}


def activate(engine: Engine, file: Path) -> None:
    backend = backends["amd"].compiler
    add_stages = backend.add_stages

    def stop_at_llvm(self: object, stages: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        add_stages(self, stages, *args, **kwargs)
        del stages["amdgcn"]
        stages["hsaco"] = lambda ir, metadata: _translate(engine, ir, metadata)

    backend.add_stages = stop_at_llvm
    backend.hash = lambda _: "emulator"  # Its own may ask ROCm's tools for their versions.
    knobs.cache.dir = str(Path(knobs.cache.dir, kernel_images.cache_name(engine, file)))
    driver.set_active(_Driver(engine))
    testing.do_bench = driver.active.get_benchmarker()


def _translate(engine: Engine, ir: str, metadata: dict[str, Any]) -> bytes:
    (metadata["name"],) = re.findall(r"define amdgpu_kernel void @(\w+)", ir)
    return kernel_images.translate(engine, ir, metadata["name"])


class _Driver:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._hip = engine.c
        self._chip = engine.chip
        self.utils = self

    def __getattr__(self, name: str) -> NoReturn:
        # Raised here, the error is known for ours and not taken for the target's.
        raise AttributeError(f"the emulator's Triton driver has no {name}")

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", self._chip["gcnArchName"], self._chip["warp_size"])

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cuda:0" if self._engine.device_tensors else "cpu")

    def get_device_interface(self) -> object:
        return torch.cuda

    def get_benchmarker(self) -> object:
        """A library's tuner may ask for it on import. Time means nothing on the emulator."""
        return lambda _call, quantiles=(), **_: [1.0] * len(quantiles) if quantiles else 1.0

    def get_device_properties(self, _device: int) -> dict[str, object]:
        return {
            "arch": self._chip["gcnArchName"],
            "warpSize": self._chip["warp_size"],
            "max_shared_mem": self._chip["shared_memory_per_block"],
            "max_num_regs": self._chip["regs_per_multiprocessor"],
            "multiprocessor_count": self._chip["multi_processor_count"],
            "max_threads_per_sm": self._chip["max_threads_per_multi_processor"],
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
        block = (metadata.num_warps * self._chip["warp_size"], 1, 1)
        with kernel_images.lending(self._engine, _storages(value for _, value in arguments)):
            status = self._hip.hipModuleLaunchKernel(
                function, *grid, *block, metadata.shared, None, pointers, None
            )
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


def _storages(values: Iterator[Any]) -> Iterator[torch.UntypedStorage]:
    for value in values:
        # A pointer may be an object that holds a tensor, as from triton.reinterpret.
        held = [value] if torch.is_tensor(value) else getattr(value, "__dict__", {}).values()
        yield from (tensor.untyped_storage() for tensor in held if torch.is_tensor(tensor))
