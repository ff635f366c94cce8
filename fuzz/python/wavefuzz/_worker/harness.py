"""Functions that a reproducer quotes, if it needs them. They use only the modules imported here."""

import base64
import zlib
from typing import Any

import torch

DEVICE = "cpu"


def unpack(text: str) -> torch.Tensor:
    data = bytearray(zlib.decompress(base64.b64decode(text)))
    return torch.frombuffer(data, dtype=torch.uint8).to(DEVICE)


def repeat(data: torch.Tensor, *axes: tuple[int, int, int]) -> torch.Tensor:
    """Along each axis, the first `period` items come `times` times, and then the `tail`."""
    data = data.view([period + tail for period, _, tail in axes])
    for axis, (period, times, tail) in enumerate(axes):
        head, rest = data.split([period, tail], axis)
        data = torch.cat(
            [head.repeat([1] * axis + [times] + [1] * (len(axes) - axis - 1)), rest], axis
        )
    return data.flatten()


def guarded(data: torch.Tensor, skew: int = 0) -> torch.Tensor:
    """A copy between two margins, which make a stray read huge and show a stray write."""
    memory = torch.full([data.nbytes + skew + 2**17], 0x7F, dtype=torch.uint8, device=DEVICE)
    inside = memory[2**16 + skew : -(2**16)].view(data.dtype).view(data.shape)
    return inside.copy_(data)


def check_margins(tensors: dict[str, torch.Tensor]) -> None:
    for name, tensor in tensors.items():
        memory = torch.empty(0, dtype=torch.uint8, device=DEVICE).set_(tensor.untyped_storage())
        start = tensor.storage_offset() * tensor.itemsize
        margins = torch.cat([memory[:start], memory[start + tensor.nbytes :]])
        assert (margins == 0x7F).all(), f"BUG: memory next to {name} was written"


def by_name(result: Any, names: list[str]) -> dict[str, Any]:
    """What a function returned: one output, a tuple of them in order, or a dict."""
    if isinstance(result, dict):
        return result
    return dict(zip(names, result if isinstance(result, tuple | list) else [result], strict=False))


def check(name: str, actual: Any, expected: torch.Tensor, **contract: Any) -> None:
    """Bit for bit, but for NaN's payload and what the contract allows."""
    assert isinstance(actual, torch.Tensor), f"BUG: {name} is {actual!r}"
    found, wanted = (actual.shape, actual.dtype), (expected.shape, expected.dtype)
    assert found == wanted, f"BUG: {name} is {found}, and must be {wanted}"
    reach = sum((n - 1) * step for n, step in zip(actual.shape, actual.stride(), strict=True))
    stored = actual.untyped_storage().nbytes() // actual.itemsize - actual.storage_offset()
    assert stored > reach or actual.numel() == 0, f"BUG: {name} has too little storage"
    actual, expected = actual.detach().flatten(), expected.flatten()
    for start in range(0, len(expected), 2**26):
        a, e = actual[start : start + 2**26], expected[start : start + 2**26]
        good = a == e
        absolute, relative = contract.get("within", (0, 0))
        if not e.is_floating_point() and "within" in contract:
            rough, size = (a.double() - e.double()).abs(), e.double().abs()
            error = torch.where(rough < 2**52, (a.long() - e.long()).abs().double(), rough)
            good = error <= absolute + relative * size
        if e.is_floating_point():
            a, e = a.double(), e.double()
            good = (a == e) | (e.isfinite() & ((a - e).abs() <= absolute + relative * e.abs()))
            good &= contract.get("any_zero", False) or a.signbit() == e.signbit()
            good |= a.isnan() & e.isnan()
        if "only" in contract:
            good |= contract["only"][:: actual.itemsize][start : start + 2**26] == 0
        i = int(good.byte().argmin())
        assert good[i], f"BUG: element {start + i} of {name} is {a[i].item()}, not {e[i].item()}"


def run_config(run: Any, tuner: Any, choice: int, args: Any, kwargs: Any) -> Any:
    """Runs one of the configurations that a Triton autotuner would time."""
    configs, tuner.nargs = tuner.configs, dict(zip(tuner.arg_names, args, strict=False))
    offered = tuner.prune_configs(kwargs) if len(configs) > 1 else configs
    tuner.configs = [offered[choice % len(offered)]]
    try:
        return run(tuner, *args, **kwargs)
    finally:
        tuner.configs = configs


def pin_autotuners(choice: int) -> None:
    from triton.runtime.autotuner import Autotuner

    run = Autotuner.timed_run = getattr(Autotuner, "timed_run", Autotuner.run)
    Autotuner.run = lambda tuner, *args, **kwargs: run_config(run, tuner, choice, args, kwargs)
