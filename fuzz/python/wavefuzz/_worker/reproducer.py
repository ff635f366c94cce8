"""Writes a case as a pytest file that needs PyTorch and the user's own libraries, and no more."""

import base64
import ctypes
import gc
import inspect
import math
import re
import textwrap
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch

from wavefuzz._operators import Target
from wavefuzz._worker import harness
from wavefuzz._worker.binding import Binding, dtype_of, shape_of
from wavefuzz._worker.engine import Engine, Json
from wavefuzz._worker.errors import Stop
from wavefuzz._worker.quoting import Quotation

_MOST_LISTED, _MOST_PACKED = 48, 16 << 20
_HELPERS = (
    "unpack",
    "repeat",
    "guarded",
    "check_margins",
    "by_name",
    "check",
    "pin_autotuners",
    "run_config",
)
_INTERPRETED = """\
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"
"""


@dataclass
class Reproducer:
    engine: Engine
    file: Path
    target: Target
    variant: str
    autotuned: bool
    changed_input: str  #: The one input that is worth checking afterwards, if any.

    def text(self, calls: list[Json]) -> str:
        name = self.target.function.__name__
        quotation = Quotation(self.file, name)
        reset, configs = quotation.option("reset"), quotation.option("configs")
        lines = [f"({reset})()"] if reset else []
        for call in calls:
            lines += self._call_lines(call, configs)
        test = f"def test_{name}():\n" + textwrap.indent("\n".join(lines), "    ")
        quoted = quotation.text(option for option in (reset, configs) if option)
        quoted = re.sub(r"(?m)^import (os|torch)\n", "", quoted)
        rest = f"{quoted}\n\n{test}\n\n\n{_helpers_for(test)}"
        rest += f'if __name__ == "__main__":\n    test_{name}()\n'
        return re.sub(r"\n{4,}(?=[@dc])", "\n\n\n", self._preamble(rest) + rest)

    def _preamble(self, rest: str) -> str:
        """Variables are set before the libraries that read them are imported."""
        text = "from __future__ import annotations\n\n"
        text += "import base64\nimport os\nimport zlib\n" if "_unpack(" in rest else "import os\n"
        text += "from typing import Any\n\n"
        for variable, value in self.target.variants.get(self.variant, {}).items():
            text += f"os.environ[{variable!r}] = {value!r}\n"
        either = self.engine.emulated and _has_triton_kernels()
        device = _INTERPRETED if either else f'DEVICE = "{self.engine.device}"\n'
        return f"{text}import torch\n\n{device}\n"

    def _call_lines(self, call: Json, configs: str | None) -> list[str]:
        choice = call["params"].get("config", 0)
        lines = [f"_pin_autotuners({choice})"] if self.autotuned else []
        values = {name: repr(value) for name, value in call["params"].items()}
        if configs:
            values["config"] = f"list({configs})[{choice % len(self.target.configs)}]"
        binding = Binding(self.target.function)
        taken = [spec for spec in call["tensors"] if spec["name"] in binding.takes]
        lines.append("_t = {}")
        for spec in taken:
            place = f"_t[{spec['name']!r}]"
            skew = f", skew={spec['align']}" if spec["align"] < 256 else ""
            lines.append(f"{place} = _guarded({_tensor(spec, spec['before'])}{skew})")
            values[spec["name"]] = place + _view(spec, call)
        arguments = ", ".join(f"{k}={text}" for k, text in binding.arguments(values).items())
        lines += [f"_result = {binding.function.__name__}({arguments})", "_check_margins(_t)"]

        if names := [spec["name"] for spec in call["tensors"] if spec["returned"]]:
            lines.append(f"_t.update(_by_name(_result, {names}))")
        for spec in call["tensors"]:
            if spec["after"] or spec["name"] == self.changed_input:
                lines += _check_lines(spec)
        return lines


def _helpers_for(test: str) -> str:
    """An underscore keeps their names apart from the user's."""
    text = ""
    for helper in _HELPERS:
        if f"_{helper}(" in test + text:
            source = inspect.getsource(getattr(harness, helper))
            text += re.sub(rf"(?<![.\w])({'|'.join(_HELPERS)})\(", r"_\1(", source) + "\n\n"
    return text


def _has_triton_kernels() -> bool:
    """Triton's own were made before the fork, and are frozen out of this list."""
    return any(type(thing).__name__ == "JITFunction" for thing in gc.get_objects())


def _check_lines(spec: Json) -> list[str]:
    name, after = spec["name"], spec["after"] or spec["before"]
    actual, lines = f"_t.get({name!r})", []
    if spec["returned"] and shape_of(spec) != spec["shape"]:
        lines += [
            f"assert list({actual}.shape) == {spec['shape']}, 'BUG: the shape is wrong'",
            f"assert {actual}.is_contiguous(), 'BUG: the strides are wrong'",
            f"assert {actual}.untyped_storage().nbytes() >= {spec['bytes']}, 'BUG: too few bytes'",
        ]
        actual += f".as_strided({shape_of(spec)}, [1])"
    contract = ", any_zero=True" if spec["any_zero"] else ""
    if any(spec["within"]):
        contract += f", within={tuple(spec['within'])}"
    if after["specified"]:
        contract += f", only={_bytes(after, after['specified'])}"
    return [*lines, f"_check({name!r}, {actual}, {_tensor(spec, after)}{contract})"]


def _view(spec: Json, call: Json) -> str:
    declared = call["declared"].get(spec["name"])
    if declared is None or declared.view is None:
        return ""
    view = declared.view(torch.empty(shape_of(spec), dtype=dtype_of(spec), device="meta"))
    return f".flatten()[{view.storage_offset()}:].as_strided({list(view.shape)}, {view.stride()})"


def _tensor(spec: Json, image: Json | None) -> str:
    dtype, shape = dtype_of(spec), shape_of(spec)
    if image is None or spec["bytes"] == 0:
        poison = (
            f"torch.full([{spec['bytes']}], {spec['poison']}, dtype=torch.uint8, device=DEVICE)"
        )
        empty = f"torch.empty({shape}, dtype={dtype}, device=DEVICE)"
        return f"{poison}.view({dtype}).view({shape})" if spec["bytes"] else empty
    if math.prod(shape) <= _MOST_LISTED and image["bytes"] == spec["bytes"]:
        data = bytearray(ctypes.string_at(image["address"], image["bytes"]))
        values = repr(torch.frombuffer(data, dtype=dtype).view(shape).tolist())
        if "nan" not in values:  # Only bytes keep its payload.
            values = values.replace("inf", "torch.inf")
            return f"torch.tensor({values}, dtype={dtype}, device=DEVICE)"
    return f"{_bytes(image, image['address'])}.view({dtype}).view({shape})"


def _bytes(image: Json, address: int) -> str:
    if all(times == 1 for axes in image["blocks"] for _, times, _ in axes):
        return _packed(address, image["bytes"])
    parts = []
    for axes in image["blocks"]:
        count = math.prod(period + tail for period, _, tail in axes)
        parts.append(
            f"_repeat({_packed(address, count)}, {', '.join(str(tuple(a)) for a in axes)})"
        )
        address += count
    return parts[0] if len(parts) == 1 else f"torch.cat([{', '.join(parts)}])"


def _packed(address: int, count: int) -> str:
    text = base64.b64encode(zlib.compress(ctypes.string_at(address, count))).decode()
    if len(text) > _MOST_PACKED:
        raise Stop("the case has too much data to embed; minimize it first")
    lines = "".join(f'\n    "{text[at : at + 88]}"' for at in range(0, len(text), 88))
    return f"_unpack({lines}\n)"
