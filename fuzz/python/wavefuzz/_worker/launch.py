"""One call of a target."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

import torch

from wavefuzz._calls import Declined
from wavefuzz._tensors import Tensor
from wavefuzz._worker import gradients, refusals
from wavefuzz._worker.binding import Binding, dtype_of, layout_of, viewed
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import Rejected, Skip, explain, stop_if_ours, users_frames
from wavefuzz._worker.host import Host

#: How PyTorch says that the host is full, and that it would like to grow the engine's memory.
_HOST_IS_FULL = re.compile(r"DefaultCPUAllocator: .*tried to allocate (\d+) bytes")
_CANNOT_GROW = "storage that is not resizable"
_IMPOSSIBLE_BYTES = 2**40


class Call:
    """What both runs of a call share."""

    def __init__(
        self, target: Binding, described: Json, declared: Mapping[str, Tensor], may_refuse: bool
    ) -> None:
        self.may_refuse = may_refuse
        specs = described["tensors"]
        self.params: Json = described["params"]
        self.declared = declared
        self.notes = target.slips([spec["name"] for spec in specs])
        self.largest_bytes: int = max(spec["bytes"] for spec in specs)
        self.wanted = {spec["name"]: spec for spec in specs if spec["returned"]}
        self.passed = [
            (place, spec["name"], layout_of(spec))
            for place, spec in enumerate(specs)
            if not spec["returned"]
        ]


def run(
    engine: Engine, target: Binding, call: Call, addresses: list[int], extra: Mapping[str, object]
) -> Json:
    host = Host(engine, call.largest_bytes) if engine.emulated else None
    tensors = {}
    for place, name, layout in call.passed:
        tensor = engine.tensor_at(addresses[place], layout, engine.device)
        if host is not None:
            host.admit(tensor)
        tensors[name] = viewed(tensor, name, call.declared.get(name))
    arguments = target.arguments({**call.params, **tensors, **extra})
    for name, value in arguments.items():
        if value is call.params.get(name) and isinstance(value, list):
            arguments[name] = value.copy()  # The target may change it.
    wanted = call.wanted

    engine.launches = 0
    try:
        with host or contextlib.nullcontext():
            with engine.as_on_a_gpu():
                result = gradients.call(
                    target.function, arguments, tensors, call.declared, list(wanted)
                )
            given = [_hand_over(engine, spec, result.get(name)) for name, spec in wanted.items()]
        reply: Json = {"given": given}
    except Declined as declined:
        return {"declined": str(declined)}
    except Rejected as rejected:
        reply = {"failure": rejected.failure}
    except (Exception, SystemExit) as error:
        reply = {"failure": _exception_failure(error)}
        if call.may_refuse and (reason := refusals.reason_in(error)):
            return {"declined": reason}
    if host is not None:
        host.finish(engine.launches)
    return reply


def _exception_failure(error: BaseException) -> Json:
    """Raises Skip where the machine is to blame."""
    wanted = _HOST_IS_FULL.search(str(error))
    if wanted and int(wanted[1]) >= _IMPOSSIBLE_BYTES:
        message = f"the target needs {wanted[1]} bytes at once, and no device has 1 TiB"
        return {"kind": "allocation", "message": message}
    if wanted or isinstance(error, MemoryError) or _CANNOT_GROW in str(error):
        raise Skip("target-memory", str(error) or "the host is out of memory") from None
    stop_if_ours(error)
    places = [f"{frame.filename}:{frame.lineno}" for frame in users_frames(error)]
    message = f"the target raised {type(error).__name__}\n{explain(error)}"
    return {"kind": "exception", "message": message, "location": places[-1] if places else ""}


def _hand_over(engine: Engine, spec: Json, tensor: Any) -> tuple[object, ...]:
    """Checks a returned tensor, and puts it at the start of one of the engine's allocations.

    Returns its name, address, shape and strides. The engine keeps freed memory as it is until it
    has compared it.
    """
    name = spec["name"]
    if not isinstance(tensor, torch.Tensor):
        found = "nothing" if tensor is None else f"a {type(tensor).__name__}"
        raise Rejected("shape", name, f"the target returns {found} for {name}, not a tensor")
    if (tensor.dtype, tensor.device.type) != (dtype_of(spec), engine.device):
        found, wanted = f"{tensor.dtype} on {tensor.device}", f"{dtype_of(spec)} on {engine.device}"
        raise Rejected("shape", name, f"{name} is {found}, and must be {wanted}")
    tensor = tensor.detach()
    if spec["any_strides"]:
        _check_storage(name, tensor)
        tensor = tensor.resolve_neg().contiguous()
    address = tensor.data_ptr()
    if spec["bytes"] > 0 and not engine.c.wavefuzz_owns(address):
        stored = torch.empty(0, dtype=torch.uint8, device=tensor.device)
        stored.set_(tensor.untyped_storage())
        stored = stored[tensor.storage_offset() * tensor.itemsize :][: spec["bytes"]]
        address = torch.empty_like(stored).copy_(stored).data_ptr()
    return name, address, tensor.shape, tensor.stride()


def _check_storage(name: str, tensor: torch.Tensor) -> None:
    reach = sum((n - 1) * stride for n, stride in zip(tensor.shape, tensor.stride(), strict=True))
    needed = (tensor.storage_offset() + reach + 1) * tensor.itemsize
    if tensor.numel() > 0 and (stored := tensor.untyped_storage().nbytes()) < needed:
        raise Rejected("allocation", name, f"{name} has {stored} bytes, and needs {needed}")
