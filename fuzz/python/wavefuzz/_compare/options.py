"""What else may vary: floating-point types, flags, optional tensors, numbers, words and layouts."""

import inspect
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin

import torch

from wavefuzz._compare.cost import watched
from wavefuzz._compare.documented import Documented
from wavefuzz._compare.example import Example, Values, is_real, parameters_of
from wavefuzz._compare.probe import Prober, Results, are_same, is_finite

FLOAT_TYPES = (torch.float32, torch.float16, torch.bfloat16)


@dataclass
class Options:
    #: The tensors and type arguments that follow the parameter `dtype`, whose first value is the
    #: example's.
    typed: list[str] = field(default_factory=list)
    dtypes: list[torch.dtype] = field(default_factory=list)
    #: Whether matrices are multiplied, and fp32 is only a guess of ours.
    allows_tf32: bool = False
    flags: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    numbers: dict[str, list[float]] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    #: Numbers that make no difference to the reference, and may to the kernel.
    ignored: list[str] = field(default_factory=list)
    #: Tensors that the reference needs contiguous.
    dense: list[str] = field(default_factory=list)

    def converted(self, values: Values, dtype: torch.dtype) -> Values:
        return values | {
            name: values[name].to(dtype) if torch.is_tensor(values[name]) else dtype
            for name in self.typed
        }


def find_options(
    prober: Prober, kernel: Any, values: Values, others: list[Example], documented: Documented
) -> Options:
    example, options = prober.example, Options()
    base = prober.run(values)
    if base is None:
        return options

    def varies(name: str, value: object) -> bool:
        """What the reference ignores may mean anything to the kernel."""
        results = prober.run(values | {name: value})
        if results is None or _form(results) != _form(base) or are_same(results, base):
            return False
        return is_finite(results) or not is_finite(base)

    if reals := [tensor for tensor in example.tensors.values() if is_real(tensor)]:
        narrow = [tensor for tensor in reals if tensor.itemsize == 2]
        main = (narrow or reals)[0].dtype
        options.typed = [k for k, v in values.items() if getattr(v, "dtype", v) is main]
        # Beside quantized data, fp32 is the type of its scales.
        is_for_scales = not narrow and any(
            tensor.itemsize == 1 and tensor.dtype != torch.bool
            for tensor in example.tensors.values()
        )
        wanted = [] if is_for_scales else [dtype for dtype in FLOAT_TYPES if dtype != main]
        for name in options.typed:
            wanted = [dtype for dtype in wanted if dtype in documented.types.get(name, wanted)]
        options.dtypes = [main, *(d for d in wanted if prober.run(options.converted(values, d)))]
        options.allows_tf32 = bool(narrow) and watched(prober, values).multiplies
    for name, value in values.items():
        seen = [value, *(other.values[name] for other in others)]
        if type(value) is bool and varies(name, not value):
            options.flags.append(name)
        elif type(value) is int and value == 1 and name == "dilation" and varies(name, 2):
            options.numbers[name] = list(dict.fromkeys([*seen, 2, 3]))
        elif type(value) is float:
            # An epsilon may be too small to show in the results.
            is_heeded = varies(name, value / 2) or (0 < value < 1e-3 and varies(name, 0.5))
            more = [value / 2] if is_heeded else []
            # A limit that the data does not reach shows only when it is lowered.
            far = (prober.run(values | {name: other}) for other in (1 + 2 * value, value / 64))
            if value and all(are_same(results, base) for results in far):
                options.ignored.append(name)
            options.numbers[name] = list(dict.fromkeys([*seen, *more]))
        elif type(value) is str and value.isidentifier():
            heeded = [word for word in _words_for(example, kernel, name) if varies(name, word)]
            options.words[name] = list(dict.fromkeys([value, *heeded]))
        elif torch.is_tensor(value):
            if _may_be_none(example, kernel, name) and varies(name, None):
                options.optional.append(name)
            if value.ndim > 1 and not prober.run(values | {name: value.mT.contiguous().mT}):
                options.dense.append(name)
    return options


def _form(results: Results) -> list[object]:
    return [(key, tensor.shape, tensor.dtype) for key, tensor in results.items()]


def _parameter_for(example: Example, kernel: Any, name: str) -> inspect.Parameter | None:
    parameters = parameters_of(kernel)
    keys = (key for key, leaf in example.leaves_for(kernel).items() if leaf == name)
    return next((parameters[key] for key in keys if key in parameters), None)


def _words_for(example: Example, kernel: Any, name: str) -> list[str]:
    """Those that the kernel's annotation lists, or else the two reductions that every loss has."""
    parameter = _parameter_for(example, kernel, name)
    if parameter is not None and get_origin(parameter.annotation) is Literal:
        words = get_args(parameter.annotation)
        return [word for word in words if type(word) is str and word.isidentifier()]
    return ["mean", "sum"] if name == "reduction" else []


def _may_be_none(example: Example, kernel: Any, name: str) -> bool:
    parameter = _parameter_for(example, kernel, name)
    if parameter is None:
        return False
    annotation = str(parameter.annotation)
    return parameter.default is None or "None" in annotation or "Optional" in annotation
