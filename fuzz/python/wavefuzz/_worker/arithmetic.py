"""Makes a reference compute in one floating-point type, whatever types its author named."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_aten = torch.ops.aten
_WIDE = (torch.float32, torch.float64)
_REAL = (*_WIDE, torch.float16, torch.bfloat16)
#: Operations whose result is rounded. The others move or choose values.
_ROUNDS = re.compile(
    r"(r?sub|add|mul|div|b?mm|addmm|baddbmm|mv|dot|convolution|sum|cumsum|prod|cumprod|mean|var|"
    r"var_mean|"
    r"exp2?|expm1|log(2|10|1p)?|tanh|sigmoid|erfc?|r?sqrt|pow|reciprocal|sin|cos|addc(mul|div))_?"
)
#: Operations that hide several of those.
_COMPOSITE = re.compile(
    r"softmax|_norm|gelu|silu|mish|softplus|logsumexp|_backward|upsample_(bi|tri|li)|grid_sampler"
)


@contextlib.contextmanager
def computing_in(real: torch.dtype, own: torch.dtype, noise: float, seed: int) -> Iterator[None]:
    """With `noise`, each rounded result is also off by up to that share of itself."""
    with contextlib.ExitStack() as stack:
        if noise:
            attention = torch.nn.attention
            stack.enter_context(attention.sdpa_kernel(attention.SDPBackend.MATH))
        stack.enter_context(_Widened(real, own, noise, seed))
        yield


def blur_as_stored(values: torch.Tensor, dtype: torch.dtype, seed: int) -> None:
    """Moves each value by up to two last places of that type, which stop shrinking near zero."""
    info, random = torch.finfo(dtype), torch.Generator().manual_seed(seed)
    shares = torch.empty_like(values).uniform_(-info.eps, info.eps, generator=random)
    shares += info.eps if seed % 2 else -info.eps  # Equal values are all rounded the same way.
    values.add_(shares * values.abs().clamp(min=info.smallest_normal) * (values != 0))


class _Widened(TorchDispatchMode):
    """A cast to 16 bits still rounds, since the author may mean it as part of the function."""

    def __init__(self, real: torch.dtype, own: torch.dtype, noise: float, seed: int) -> None:
        super().__init__()
        self._real, self._narrow, self._noise = real, own, noise
        self._read_as: torch.dtype | None = None
        self._random = torch.Generator().manual_seed(seed) if noise else None

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it takes seconds.

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is _aten.view.dtype:
            return self._reinterpret(*args)
        if func.is_view:
            return func(*args, **kwargs)
        name = func.overloadpacket.__name__
        if self._noise and _COMPOSITE.search(name):
            from torch._decomp import decomposition_table

            if func in decomposition_table:
                with self:
                    return decomposition_table[func](*args, **kwargs)
        if (asked := kwargs.get("dtype")) in _WIDE:
            kwargs["dtype"] = self._real
        elif asked in _REAL:
            self._narrow = asked
        if func._schema.is_mutable:
            result = func(*args, **kwargs)
        else:
            result = self._widen(func(*map(self._widen, args), **kwargs))
        if self._noise and _ROUNDS.fullmatch(name):
            for each in result if isinstance(result, tuple) else [result]:
                self._blur(each)
        return result

    def _blur(self, value: Any) -> None:
        if getattr(value, "dtype", None) is self._real:
            factors = torch.empty(value.shape, dtype=self._real)
            value.mul_(factors.uniform_(1 - self._noise, 1 + self._noise, generator=self._random))

    def _widen(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            is_other = value.dtype is not self._real and value.dtype in _REAL
            return value.to(self._real) if is_other else value
        return type(value)(map(self._widen, value)) if type(value) in (list, tuple) else value

    def _reinterpret(self, tensor: torch.Tensor, dtype: torch.dtype) -> Any:
        """Code that reads a float's bits means those of the type that it thinks the float has."""
        if tensor.dtype is self._real and dtype.itemsize <= 4:
            self._read_as = torch.float32 if dtype.itemsize == 4 else self._narrow
            tensor = tensor.to(self._read_as)
        elif dtype is self._real and self._read_as and tensor.itemsize < dtype.itemsize:
            dtype = self._read_as  # The bits go back, as in `bits.view(x.dtype)`.
        return self._widen(tensor.view(dtype))
