"""`wf.compare`, which only notes its arguments. A worker infers the operator later."""

import inspect
import keyword
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from wavefuzz._tensors import Precision

Call = tuple[tuple[Any, ...], dict[str, Any]]


class CannotCompare(Exception):
    """A mistake in what `wf.compare` was given. The message is for the user."""


@dataclass(frozen=True)
class Site:
    """Where `wf.compare` was called, and what each name meant there at the time."""

    file: str
    line: int
    module: str
    names: Mapping[str, Any]


@dataclass(eq=False)
class Comparison:
    """What `wf.compare` returns, for `wf.fuzz`."""

    name: str
    kernel: Callable[..., Any]
    reference: Callable[..., Any]
    gradients: bool | Sequence[str]
    precision: Precision | None
    on_host: bool
    site: Site = field(repr=False)
    examples: list[Call] = field(default_factory=list, repr=False)


#: Those that were made while a module was being imported, each with that module's file.
comparisons: list[tuple[str, Comparison]] = []


def compare(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
    *,
    name: str | None = None,
    gradients: bool | Sequence[str] = False,
    precision: Precision | None = None,
    on_host: bool = False,
) -> Comparison:
    """Defines a target from one example call, which both functions must accept.

    The reference gets CPU tensors, and the kernel the device's. Another call with the same
    functions and name adds an example. `gradients` also compares the backward pass, for all inputs
    or for those that it names. `precision` is that of the kernel's intermediates, where it is less
    than its tensors'. `on_host` says that the kernel is meant to launch no device code.
    """
    for role, function in ("kernel", kernel), ("reference", reference):
        if not callable(function):
            raise TypeError(f"the {role} must be a function, not a {type(function).__name__}")
    if hasattr(kernel, "arg_names") and hasattr(kernel, "__getitem__"):
        raise TypeError("give the function that launches the Triton kernel, not the kernel itself")
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple, such as (x,), not a {type(args).__name__}")
    if name is not None and (not name.isidentifier() or keyword.iskeyword(name)):
        raise ValueError(f"name={name!r}: give a name that a Python function could have")
    if isinstance(gradients, str):
        raise TypeError(f"gradients is True or a list, such as [{gradients!r}]")
    if precision is not None and precision not in get_args(Precision):
        raise ValueError(f"precision={precision!r}: give one of {', '.join(get_args(Precision))}")

    frame = sys._getframe(1)
    names = {**frame.f_globals, **frame.f_locals}
    site = Site(frame.f_code.co_filename, frame.f_lineno, names.get("__name__", ""), names)
    name = name or _name_for(kernel, reference)
    new = Comparison(name, kernel, reference, gradients, precision, on_host, site)
    importing = _file_being_imported()
    same = (old for file, old in comparisons if file == importing and _is_same(old, new))
    comparison = next(same, new)
    comparison.examples.append((tuple(args), dict(kwargs or {})))
    if comparison is new and importing:
        comparisons.append((importing, new))
    return comparison


def _file_being_imported() -> str:
    """Empty inside a test, so that its examples are neither kept nor mixed with another's."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        if frame.f_globals.get("__name__", "").startswith("_pytest."):
            return ""
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


def _is_same(a: Comparison, b: Comparison) -> bool:
    return (
        (a.name, a.gradients, a.precision, a.on_host)
        == (b.name, b.gradients, b.precision, b.on_host)
        and _is_same_function(a.kernel, b.kernel)
        and _is_same_function(a.reference, b.reference)
    )


def _is_same_function(a: Any, b: Any) -> bool:
    """A lambda in a loop is a new object each time."""
    if inspect.isfunction(a) and inspect.isfunction(b) and a.__code__ is b.__code__:
        states = [(f.__closure__, f.__defaults__, f.__kwdefaults__) for f in (a, b)]
        return a is b or not any(part for state in states for part in state)
    return bool(a == b)


def _name_for(*functions: Any) -> str:
    for function in functions:
        function = getattr(function, "func", function)
        name = getattr(function, "__name__", type(function).__name__)
        if name == "apply" and inspect.isclass(owner := getattr(function, "__self__", None)):
            name = owner.__name__
        if name != "<lambda>":
            return re.sub(r"\W|^(?=\d)", "_", name)
    return "kernel"
