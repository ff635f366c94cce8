"""Running the kernel on the example, to learn which of its results are the reference's."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from wavefuzz._calls import Declined
from wavefuzz._compare.calls import CannotCompare
from wavefuzz._compare.example import Example, Path, Values, is_real, tensors_in
from wavefuzz._compare.probe import Results, changed_in
from wavefuzz._worker.errors import explain

#: So many elements tell a gross difference as well as all of them would.
_SAMPLE = 1 << 16


@dataclass(frozen=True)
class Device:
    name: str = "cpu"
    #: In force while a kernel runs.
    context: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    is_emulated: bool = False


@dataclass
class Trial:
    results: Results
    changed: list[str]
    returned_type: type
    #: For each of the reference's results that the kernel has too, where it has it.
    places: dict[Path | str, Path | str] = field(default_factory=dict)


def placed(example: Example, values: Values, device: Device) -> Values:
    """Copies on the device, transposed as the example's are."""
    given = dict(values)
    for name, original in example.tensors.items():
        order = example.axis_order(name) or list(range(original.ndim))
        stored = values[name].permute(order).clone(memory_format=torch.contiguous_format)
        given[name] = stored.to(device.name).permute(
            sorted(range(len(order)), key=order.__getitem__)
        )
    return given


def as_passed(example: Example, given: Values) -> Values:
    return given | {name: given[name].cpu() for name in example.on_host}


def run_kernel(
    kernel: Any, example: Example, values: Values, device: Device, leaves: Sequence[str] = ()
) -> Trial:
    """It also takes the gradients of `leaves`, since a kernel may keep those in its inputs."""
    # If the process dies, this is among the last words that the user is shown.
    print("wf.compare is running the kernel on the example", file=sys.stderr, flush=True)
    given = placed(example, values, device)
    try:
        with device.context():
            passed = as_passed(example, given)
            passed |= {name: given[name].detach().requires_grad_() for name in leaves}
            with torch.set_grad_enabled(bool(leaves)):
                returned = example.call(kernel, passed)
            # The emulator objects here if it has run only a sample of a launch.
            results: Results = {path: t.detach().clone() for path, t in tensors_in(returned)}
            if outputs := [t for _, t in tensors_in(returned) if leaves and t.requires_grad]:
                wanted, ones = [passed[name] for name in leaves], map(torch.ones_like, outputs)
                torch.autograd.grad(outputs, wanted, list(ones), allow_unused=True)
        results = {path: tensor.cpu() for path, tensor in results.items()}
    except CannotCompare:
        raise
    except (Exception, Declined) as error:
        raise CannotCompare(f"the kernel fails on the example:\n{explain(error)}") from None
    written = {name for name in example.tensors if given[name]._version > 0}
    changed = sorted(written.union(changed_in(values, given)))
    results |= {name: given[name].cpu() for name in example.tensors}
    return Trial(results, changed, type(returned))


def pair_results(trial: Trial, expected: Results) -> None:
    """Either function may return more than the other, or write an argument instead."""
    free: list[Path | str] = [key for key in trial.results if not isinstance(key, str)]
    returned = [key for key in expected if not isinstance(key, str)]
    for name in trial.changed:
        if name in expected:
            trial.places[name] = name
        else:
            free.append(name)
    for key in [*returned, *(key for key in expected if key not in [*returned, *trial.places])]:
        alike = [place for place in free if trial.results[place].shape == expected[key].shape]
        alike = [p for p in alike if _kind(trial.results[p]) == _kind(expected[key])]
        if not alike or (isinstance(key, str) and trial.places):
            continue
        errors = {place: _share_wrong(trial.results[place], expected[key]) for place in alike}
        trial.places[key] = min(alike, key=lambda place: (errors[place] > 0.25, place != key))
        free.remove(trial.places[key])
    missing = [key for key in returned if key not in trial.places]
    is_alias = len(missing) == 1 and any(isinstance(key, str) for key in trial.places)
    unpaired = [place for place in free if not isinstance(place, str)]
    if not trial.places or (missing and unpaired and not is_alias):
        given = [trial.results[key] for key in trial.results if not isinstance(key, str)]
        raise CannotCompare(
            "the kernel and the reference disagree on the example: the kernel gives "
            f"{_described(given or [trial.results[k] for k in trial.changed])}, and the reference "
            f"{_described(list(expected.values()))}"
        )


def check_agreement(name: str, actual: torch.Tensor, expected: torch.Tensor) -> None:
    """Only a gross difference ends the run, since it may mean that the two do different jobs."""
    if _share_wrong(actual, expected) <= 0.25:
        return
    wrong = _wrong(actual, expected)
    place = tuple(wrong.nonzero()[0].tolist())
    raise CannotCompare(
        f"the kernel and the reference disagree on the example, in {int(wrong.sum()):,} of "
        f"{wrong.numel():,} elements of {name}. At {list(place)} the kernel gives "
        f"{actual.double()[place].item():.6g}, and the reference "
        f"{expected.double()[place].item():.6g}. Give an example on which they agree."
    )


def _kind(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_floating_point())


def _wrong(actual: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
    a, e = actual.double(), expected.double()
    if not expected.is_floating_point():
        return (a - e).abs() > (expected.dtype == torch.int8)
    scale = float(e.nan_to_num(0, 0, 0).abs().mean()) if e.numel() else 0
    return ~torch.isclose(a, e, 0.1 if is_real(actual) else 0.3, 0.1 * scale, equal_nan=True)


def _share_wrong(actual: torch.Tensor, expected: torch.Tensor) -> float:
    if expected.numel() > _SAMPLE:
        places = torch.randint(expected.numel(), (_SAMPLE,))
        actual, expected = (t.reshape(-1)[places] for t in (actual, expected))
    return float(_wrong(actual, expected).sum()) / max(int(expected.numel()), 1)


def _described(tensors: list[torch.Tensor]) -> str:
    texts = [f"{str(t.dtype).removeprefix('torch.')}{list(t.shape)}" for t in tensors]
    return " and ".join(texts) or "no tensor"
