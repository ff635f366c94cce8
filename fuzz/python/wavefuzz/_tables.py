"""Inputs that hold indices and offsets."""

import math
from collections.abc import Sequence
from operator import index

from wavefuzz._parameters import Extent
from wavefuzz._tensors import Layout, Shape, Tensor, axis, check_index_type, tensor


def indices(
    shape: Shape,
    *,
    below: int,
    dtype: object = "int64",
    unique: bool = False,
    sentinel: int | None = None,
    layout: Layout = "contiguous",
) -> Tensor:
    """Indices into an axis of `below` items, with duplicates, that reach both of its ends.

    If `unique`, none comes twice along the last axis. Some are the `sentinel` instead, if any.
    """
    check_index_type(dtype, below - 1)
    if below < 1 and math.prod(shape) > 0:
        raise ValueError("there is no index below 0; let the axis start at 1")
    if any(isinstance(length, Extent) for length in shape[1:]):
        raise ValueError("only the first axis of indices may be independent")
    if sentinel is not None and sentinel < 0 and "uint" in str(dtype):
        raise ValueError(f"{dtype} cannot hold the sentinel {sentinel}")
    count = axis(math.prod(shape[1:], start=shape[0]) if shape else 1)
    fields = {"table": "unique" if unique else "picks", "count": count, "below": axis(below)}
    return tensor("input", shape, dtype, fields | {"sentinel": sentinel}, layout)


def permutation(n: int, dtype: object = "int64") -> Tensor:
    """Each of 0 to n - 1 once. `n` may be independent."""
    check_index_type(dtype, n - 1)
    return tensor("input", [n], dtype, {"table": "permutation"})


def offsets(lengths: Sequence[int], dtype: object = "int64", *, repeats: int = 1) -> Tensor:
    """Where each segment starts, and the last one ends, for `lengths` taken `repeats` times."""
    check_index_type(dtype, sum(lengths) * repeats)
    count = len(lengths) * int(repeats) + 1
    return tensor("input", [count], dtype, {"table": "offsets", "lengths": list(lengths)})


def page_table(
    lengths: Sequence[int], *, page_size: int, pages: int, dtype: object = "int32", unused: int = 0
) -> Tensor:
    """A row for each sequence, with the pages that hold it and then `unused`. None comes twice."""
    check_index_type(dtype, pages - 1)
    width = max([1, *(-(-length // page_size) for length in lengths)])
    fields = {"table": "pages", "lengths": list(lengths), "page_size": index(page_size)}
    fields |= {"pages": index(pages), "unused": index(unused)}
    return tensor("input", [len(lengths), width], dtype, fields)
