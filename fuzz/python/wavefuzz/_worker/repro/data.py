"""A tensor's data as Python source: exactly, by a draw that keeps its contract, or encoded."""

import base64
import ctypes
import functools
import math
import zlib
from dataclasses import dataclass, field

import torch

from wavefuzz._tensors import Tensor
from wavefuzz._worker.binding import dtype_of, shape_of
from wavefuzz._worker.engine import Json

_MOST_LISTED, _MOST_MARKS, _MOST_SEARCHED = 24, 4, 1 << 22
#: Characters of one encoded tensor. Nobody would paste more, and parsing it takes minutes.
_MOST_PACKED = 2 << 20
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_CODES = ("fp4", "fp8_e8m0")  # PyTorch has no numbers of these types, so they are written as bytes.


class TooMuchData(Exception):
    """A form cannot hold this case."""


@dataclass
class Source:
    expression: str
    marks: list[tuple[str, str]] = field(default_factory=list)  #: Each an index and its value.
    is_laid_out: bool = False


def literal(value: torch.Tensor) -> str:
    """The shortest text that gives this one element."""
    if not value.is_floating_point():
        return repr(value.item())
    number = value.double().item()
    if not math.isfinite(number):
        return repr(number).replace("inf", "torch.inf").replace("nan", "torch.nan")
    for digits in range(1, 17):
        near = float(f"{number:.{digits}g}")
        # PyTorch refuses to store a number past the type's largest, even one that rounds to it.
        if abs(near) > torch.finfo(value.dtype).max:
            continue
        if torch.tensor(near, dtype=torch.float64).to(value.dtype).double().item() == number:
            return repr(near)
    return repr(number)


def element(bits: int, spec: Json) -> torch.Tensor:
    data = bytearray(bits.to_bytes(dtype_of(spec).itemsize, "little"))
    return torch.frombuffer(data, dtype=plain_dtype(spec))[0]


def plain_dtype(spec: Json) -> torch.dtype:
    return torch.uint8 if spec["dtype"] in _CODES else dtype_of(spec)


def is_narrow(spec: Json) -> bool:
    """PyTorch can do little more with fp8 than convert it."""
    return bool(plain_dtype(spec).is_floating_point and plain_dtype(spec).itemsize == 1)


class Data:
    """What one tensor holds before a call."""

    def __init__(self, spec: Json, declared: Tensor | None, device: str) -> None:
        self.spec = spec
        self._declared = declared.spec if declared else {}
        self._device = device
        self._dtype = plain_dtype(spec)
        self._image: Json | None = spec["before"]
        self._strides: list[int] = spec.get("storage", {}).get("strides", [])
        self._shape = list(spec["shape"]) if self._strides else shape_of(spec)
        self._axes = [tuple(axis) for axis in spec["extents"]]
        if self._strides and self._strides[0] == 0:  # It is made with one row, and expanded.
            self._shape[0], self._axes[0] = 1, (1, 1, 0)
        self._folded = self._read_folded()
        self.exact = self._exactly()

    def empty(self) -> Source:
        return self._made("empty", self._size())

    def poisoned(self) -> Source:
        value = "torch.nan" if self._dtype.is_floating_point else "99"
        return self._made("full", self._size(), value)

    def drawn(self) -> Source | None:
        """Nothing where the contract is unknown, or takes more than an expression."""
        spec, size = self.spec, self._size()
        if spec["draw"] == "formula":
            return self._drawn_table()
        if spec["draw"] not in ("recipe", "integers") or spec["nonzeros"]:
            return None
        if spec["draw"] == "integers":
            return self._random("randint", str(spec["low"]), str(spec["high"] + 1), size)
        if spec["dtype"] in _CODES:
            return None
        least, most = spec["range"]
        if not self._dtype.is_floating_point:
            low = max(0, math.ceil(least)) if least is not None else 0
            high = min(
                low + (1 if spec["dtype"] == "bool" else 100),
                127,
                math.inf if most is None else most,
            )
            return (
                self._random("randint", str(low), str(int(high) + 1), size) if low <= high else None
            )
        if least is None and most is None:
            return self._random("randn", size)
        low = least if least is not None else min(most, 2) - 4
        low = max(low, min(-2, most - 4)) if most is not None else max(low, -2)
        high = min(low + 4, math.inf if most is None else most)
        return self._random("empty", size, then=f".uniform_({low}, {high})")

    def encoded(self) -> Source:
        """All of its memory, bit for bit."""
        image = self._image
        assert image is not None
        address, parts = image["address"], []
        if all(times == 1 for axes in image["blocks"] for _, times, _ in axes):
            parts = [self._packed(address, image["bytes"])]
        for axes in image["blocks"] if not parts else []:
            shape = [period + tail for period, _, tail in axes]
            packed = self._packed(address, math.prod(shape))
            parts.append(f"unfold({packed}.view({shape}), *{list(map(tuple, axes))}).flatten()")
            address += math.prod(shape)
        memory = parts[0] if len(parts) == 1 else f"torch.cat([{', '.join(parts)}])"
        memory += f".view({dtype_of(self.spec)})"
        if not self._strides:
            return Source(f"{memory}.view({self._shape})")
        return Source(memory + self._striding(), is_laid_out=True)

    def lines(self, name: str, source: Source, *, skewed: bool, guarded: bool) -> list[str]:
        """They leave the tensor in `name`, with the case's strides."""
        text = source.expression
        if guarded and text.startswith("torch.tensor("):
            text += ".clone()"  # No mode sees a literal being made.
        later = []
        if self._dtype != dtype_of(self.spec) and "unpack(" not in text:
            later.append(f".view({dtype_of(self.spec)})")
        dtype, size = dtype_of(self.spec), self.spec["bytes"]
        skew = -size % 256 // self.spec["align"] * self.spec["align"] // dtype.itemsize
        value = name if source.marks else text
        value += "".join(later)
        if self._strides and not source.is_laid_out:
            value = self._with_strides(
                value, is_empty=text.startswith("torch.empty(") and "uniform" not in text
            )
        elif skewed and skew and not self._strides:
            room = self._call("empty", str(size // dtype.itemsize + skew), dtype=dtype)
            value = f"{room}[{skew}:].view({self._size()}).copy_({value})"
        if not source.marks:
            return [f"{name} = {value}"]
        lines = [f"{name} = {text}", *(f"{name}[{at}] = {mark}" for at, mark in source.marks)]
        return lines if value == name else [*lines, f"{name} = {value}"]

    def _with_strides(self, value: str, is_empty: bool) -> str:
        shape, strides = tuple(self.spec["shape"]), tuple(self._strides)
        if strides[0] == 0:
            return f"{value}.expand({shape})"
        dtype = dtype_of(self.spec)
        if self.spec["storage"]["offset"]:
            count = self.spec["bytes"] // dtype.itemsize
            room = self._call("empty", str(count), dtype=dtype) + self._striding()
        else:
            room = self._call("empty_strided", str(shape), str(strides), dtype=dtype)
        return room if is_empty else f"{room}.copy_({value})"

    def _striding(self) -> str:
        offset = self.spec["storage"]["offset"]
        start = f"[{offset}:]" if offset else ""
        return f"{start}.as_strided({tuple(self.spec['shape'])}, {tuple(self._strides)})"

    def _read_folded(self) -> torch.Tensor | None:
        """One period of each axis and its tail, as integers. Flat if it has no such form."""
        image = self._image
        if image is None or image["bytes"] == 0:
            return None
        memory = (ctypes.c_char * image["bytes"]).from_address(image["address"])
        flat = torch.frombuffer(memory, dtype=_BITS[self._dtype.itemsize])
        if not self._strides and image["bytes"] == self.spec["bytes"]:
            self._axes = [(length, 1, 0) for length in self._shape]
        shape = [period + tail for period, _, tail in self._axes]
        if self._strides:
            return flat.as_strided(
                shape, self.spec["folded_strides"], self.spec["storage"]["offset"]
            )
        if len(shape) == len(self._shape) and math.prod(shape) == len(flat):
            return flat.view(shape)
        self._axes = []
        return flat

    def _exactly(self) -> Source | None:
        """Nothing unless it is short. The payload of a NaN is lost."""
        bits = self._folded
        if bits is None:
            return self.empty() if self._image else None
        if bool((bits == bits.flatten()[0]).all()):
            return self._constant(bits.flatten()[0])
        if not self._axes:
            return None
        values = bits.view(self._dtype)
        repeats = any(times > 1 for _, times, _ in self._axes)
        if not repeats and (counting := self._counting(values)):
            return counting
        marked = self._marked(bits) if bits.numel() <= _MOST_SEARCHED else None
        if bits.numel() > _MOST_LISTED or (marked and bits.numel() > 8):
            return marked
        listed = self._made("tensor", _nested(values))
        if repeats:
            listed.expression = f"unfold({listed.expression}, *{self._axes})"
        return listed

    def _constant(self, bits: torch.Tensor) -> Source:
        text = literal(bits.view(self._dtype))
        if name := {"0": "zeros", "False": "zeros", "1": "ones", "True": "ones"}.get(
            text.removesuffix(".0")
        ):
            return self._made(name, self._size())
        return self._made("full", self._size(), text)

    def _counting(self, values: torch.Tensor) -> Source | None:
        """Whole numbers in equal steps, or the same over and over."""
        if values.numel() < 4 or self._dtype == torch.bool:
            return None
        flat = values.flatten().double()
        first, step, count = flat[0].item(), (flat[1] - flat[0]).item(), len(flat)
        if not (math.isfinite(step) and step and abs(first) < 2**52 and first % 1 == step % 1 == 0):
            return None
        first, step, places = int(first), int(step), torch.arange(count)
        period = int((flat != first + step * places).byte().argmax())
        if period and (
            (first, step) != (0, 1) or not torch.equal(flat, (places % period).double())
        ):
            return None
        ends = [count] if (first, step) == (0, 1) else [first, first + step * count, step]
        text = self._call("arange", *map(str, ends), dtype=None)
        text += f".remainder({period})" if period else ""
        text += f".to({self._dtype})" if self._dtype != torch.int64 else ""
        return Source(text + (f".view({self._size()})" if len(self._shape) != 1 else ""))

    def _marked(self, bits: torch.Tensor) -> Source | None:
        """A constant, but for a few boxes that each hold one value."""
        kinds, counts = bits.unique(return_counts=True)
        if len(kinds) > _MOST_MARKS + 1:
            return None
        base = kinds[counts.argmax()]
        source, left = self._constant(base), (bits != base).contiguous()
        while left.any():
            if len(source.marks) == _MOST_MARKS:
                return None
            start = [
                int(i) for i in torch.unravel_index(left.flatten().byte().argmax(), left.shape)
            ]
            value, box = bits[tuple(start)], [slice(i, i + 1) for i in start]
            for axis in reversed(range(bits.dim())):
                further = bits[(*box[:axis], slice(start[axis], None), *box[axis + 1 :])]
                fits = (further == value).movedim(axis, 0).reshape(further.shape[axis], -1).all(1)
                box[axis] = slice(start[axis], start[axis] + int(fits.cumprod(0).sum()))
            left[tuple(box)] = False
            parts = [_index(part, *axis) for part, axis in zip(box, self._axes, strict=True)]
            if "" in parts:
                return None
            while parts[1:] and parts[-1] == ":":
                parts.pop()
            source.marks.append((", ".join(parts), literal(value.view(self._dtype))))
        return source

    def _drawn_table(self) -> Source | None:
        declared, count = self._declared, math.prod(self._shape)
        table = declared.get("table")
        below = declared.get("below", (0, 0, 0))
        below = below[0] * below[1] + below[2]
        if table == "picks":
            return self._random("randint", str(below), self._size())
        if table == "offsets":
            lengths = declared["lengths"]
            if len(lengths) > _MOST_LISTED:
                return None
            times = (count - 1) // max(len(lengths), 1)
            listed = f"[0] + {lengths}" + (f" * {times}" if times != 1 else "")
            return Source(
                f"{self._call('tensor', listed, dtype=None)}.cumsum(0, dtype={self._dtype})"
            )
        if self._folded is None or table == "pages":
            return None
        # Any other table is replaced only if it names no item twice.
        values = self._folded.view(self._dtype).flatten().long()
        named = values[values >= 0]
        top, lacking = int(values.max()) + 1, count - len(named)
        if table == "unique" and len(self._shape) > 1 and count // self._shape[-1] * below < 2**26:
            draw = self._call("rand", str((*self._shape[:-1], below)), dtype=None)
            text = f"{draw}.topk({self._shape[-1]}).indices"
        elif len(named.unique()) != len(named) or int(values.min()) < -1 or top > 2**28:
            return None
        elif lacking and top == len(named):
            text = f"({self._call('randperm', str(count), dtype=None)} - {lacking}).clamp(min=-1)"
        elif not lacking and not bool((values[1:] > values[:-1]).all()):
            text = self._call("randperm", str(top), dtype=None) + (f"[:{count}]" * (top > count))
        else:
            return None
        text += f".to({self._dtype})" if self._dtype != torch.int64 else ""
        return Source(text + (f".view({self._size()})" if len(self._shape) != 1 else ""))

    def _random(self, function: str, *arguments: str, then: str = "") -> Source:
        if not is_narrow(self.spec):
            return Source(self._made(function, *arguments).expression + then)
        wide = self._call(function, *arguments, dtype=torch.float16)
        return Source(f"{wide}{then}.to({self._dtype})")

    def _made(self, function: str, *arguments: str) -> Source:
        usual = torch.int64 if function == "randint" else torch.float32
        if function == "tensor" and self._dtype == torch.int64:
            usual = torch.int64
        return Source(
            self._call(function, *arguments, dtype=None if self._dtype == usual else self._dtype)
        )

    def _call(self, function: str, *arguments: str, dtype: torch.dtype | None) -> str:
        named = [f"dtype={dtype}"] if dtype else []
        named += [f'device="{self._device}"'] if self._device != "cpu" else []
        return f"torch.{function}({', '.join([*arguments, *named])})"

    def _size(self) -> str:
        return str(tuple(self._shape))

    def _packed(self, address: int, count: int) -> str:
        text = _encoded(address, count)
        if len(text) > _MOST_PACKED:
            raise TooMuchData
        return f'unpack("{text}")' + (".cuda()" if self._device != "cpu" else ".clone()")


@functools.cache
def _encoded(address: int, count: int) -> str:
    """The engine keeps that memory as it is while the scripts are written."""
    return base64.b64encode(zlib.compress(ctypes.string_at(address, count))).decode()


def _nested(values: torch.Tensor) -> str:
    return literal(values) if values.dim() == 0 else f"[{', '.join(map(_nested, values))}]"


def _index(part: slice, period: int, times: int, tail: int) -> str:
    """A run of a folded axis, on the whole one. Empty if no one slice is that."""
    start, stop, shift = part.start, part.stop, period * (times - 1)
    if times > 1 and start < period:
        if start == 0 and stop >= period:
            stop += shift
        else:
            return f"{start}:{period * times}:{period}" if stop == start + 1 else ""
    else:
        start, stop = start + shift, stop + shift
    length = period * times + tail
    if stop - start == length:
        return ":"
    if stop == start + 1:
        return "-1" if stop == length else str(start)
    return f"{start or ''}:{stop if stop < length else ''}"
