"""Telling a launcher that refuses a call from one that breaks on it."""

import re
import traceback

import torch

#: A device or a runtime has objected, so the launcher had let the call through.
_DEVICE_ERROR = re.compile(r"(CUDA|HIP|Triton) [Ee]rror|illegal memory|device-side|CUBLAS|HIPBLAS")
#: PyTorch has caught an operator, or its backward pass, doing something wrong.
CAUGHT = re.compile(
    r"INTERNAL ASSERT FAILED|returned an (invalid gradient|incorrect number of gradients)"
    r"|modified by an inplace operation"
)
_COMPILER_REFUSALS = {"CompilationError", "OutOfResources"}


def reason_in(error: BaseException) -> str | None:
    """Why the call was refused, in one line. None if the error is no clear refusal."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    is_type_missing = isinstance(error, KeyError) and any(
        isinstance(key, torch.dtype) for key in error.args
    )
    is_stated = isinstance(error, AssertionError | ValueError | TypeError) or type(error) in (
        Exception,
        RuntimeError,
        NotImplementedError,
    )
    if not (is_stated or is_type_missing or kinds & _COMPILER_REFUSALS):
        return None
    if _DEVICE_ERROR.search(str(error)) or CAUGHT.search(str(error)):
        return None
    while kinds & _COMPILER_REFUSALS and error.__cause__ is not None:
        error = error.__cause__
    lines = str(error).strip().splitlines() or [""]
    # Triton quotes the kernel first, and gives its reason last.
    words = lines[-1 if kinds & _COMPILER_REFUSALS else 0].strip()[:200]
    words = words or traceback.extract_tb(error.__traceback__)[-1].line or "no reason given"
    return f"{type(error).__name__}: {words}"
