"""On the emulator, `torch.cuda` and `torch.version` answer as PyTorch for ROCm would.

PyTorch's own modules still get the truth, since they would go on to use a GPU.
"""

import contextlib
import os
import sys
import time
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import torch

from wavefuzz._worker.errors import MACHINE_CANNOT, Stop

DEVICE = torch.device("cuda", 0)
_HIP_VERSION = "7.0.0"


class Event:
    def __init__(self, *_args: object, **_kwargs: object) -> None:
        self._time = time.perf_counter()

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        return 1000 * (end._time - self._time)

    def query(self) -> bool:
        return True

    def wait(self, stream: object = None) -> None:
        """The emulator finishes all work before it returns."""

    synchronize = wait


class Stream(contextlib.nullcontext[None]):
    """Each one stands for the default stream."""

    cuda_stream = stream_id = device_index = priority = 0
    device = DEVICE

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        super().__init__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream)

    def __hash__(self) -> int:
        return 0

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def synchronize(self, other: object = None) -> None:
        """The emulator finishes all work before it returns."""

    wait_event = wait_stream = synchronize


class Guard(contextlib.nullcontext[None]):
    """There is one device and one stream, so choosing either changes nothing."""

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        super().__init__()


def imitate(chip: Mapping[str, Any], functions: Mapping[str, object]) -> None:
    """`chip` has the device's properties, and `functions` some of torch.cuda's, by their names."""
    memory = chip["total_memory"]
    shared = {"is_available": True, "device_count": 1, "current_stream": Stream()}
    shared |= dict.fromkeys(("synchronize", "set_stream", "empty_cache"))
    constants = shared | {
        "current_device": 0,
        "default_stream": Stream(),
        "get_arch_list": [chip["gcnArchName"]],
        "get_device_capability": (chip["major"], chip["minor"]),
        "get_device_name": chip["name"],
        "get_device_properties": types.SimpleNamespace(**chip),
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "is_initialized": True,
        "mem_get_info": (memory, memory),
    }
    constants |= dict.fromkeys(("memory_allocated", "memory_reserved", "max_memory_allocated"), 0)
    constants |= dict.fromkeys(("init", "set_device", "reset_peak_memory_stats"))
    classes = {"Event": Event, "Stream": Stream, "ExternalStream": Stream}
    guards = dict.fromkeys(("device", "device_of", "stream", "StreamContext"), Guard)
    _disguise(torch.cuda, _functions(constants) | classes | guards | dict(functions))
    _disguise(torch.version, {"hip": _HIP_VERSION, "cuda": None})
    if hasattr(torch, "accelerator"):
        own = {"current_accelerator": torch.device("cuda"), "current_device_index": 0}
        _disguise(torch.accelerator, _functions(shared | own) | {"device_index": Guard})
    torch._C._cuda_getCurrentRawStream = lambda _device: 0
    for module in (torch.cuda, torch.cuda.memory, torch.cuda.random):
        module._lazy_init = _refuse_gpu
    _offer_commands(chip)


def _offer_commands(chip: Mapping[str, Any]) -> None:
    """Some libraries ask ROCm's commands, and not PyTorch."""
    os.environ.update(
        PATH=os.pathsep.join([str(Path(__file__).with_name("rocm_commands")), *os.get_exec_path()]),
        WAVEFUZZ_ROCM_CHIP=chip["gcnArchName"],
        WAVEFUZZ_ROCM_UNITS=str(chip["multi_processor_count"]),
        WAVEFUZZ_ROCM_WAVE=str(chip["warp_size"]),
        WAVEFUZZ_ROCM_VERSION=_HIP_VERSION,
    )


def _functions(constants: Mapping[str, object]) -> dict[str, object]:
    def returning(value: object) -> object:
        return lambda *_args, **_kwargs: value

    return {name: returning(value) for name, value in constants.items()}


def _disguise(module: types.ModuleType, answers: Mapping[str, object]) -> None:
    class Disguised(types.ModuleType):
        def __getattribute__(self, name: str) -> object:
            if name in answers:
                asker = sys._getframe(1).f_globals.get("__name__", "")
                if asker.partition(".")[0] != "torch":
                    return answers[name]
            return super().__getattribute__(name)

    module.__class__ = Disguised


def _refuse_gpu() -> NoReturn:
    """All else in PyTorch that needs a GPU comes here first."""
    caller = sys._getframe(1).f_code
    raise Stop(
        f"the emulator cannot stand in for the GPU in {caller.co_name}, of {caller.co_filename}",
        MACHINE_CANNOT,
    )
