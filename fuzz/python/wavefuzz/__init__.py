"""Operators and targets for wavefuzz, written in Python. docs/own-kernel.md is the guide."""

from wavefuzz._calls import compiling, decline, emulate, emulated
from wavefuzz._compare.calls import Comparison, compare
from wavefuzz._operators import Operator, bundled, operator
from wavefuzz._parameters import Params, Rules, flag, one_of, real, size
from wavefuzz._tables import indices, offsets, page_table, permutation
from wavefuzz._tensors import Tensor, inout, input, output, scratch
from wavefuzz._testing import fuzz

__all__ = [
    "Comparison",
    "Operator",
    "Params",
    "Rules",
    "Tensor",
    "bundled",
    "compare",
    "compiling",
    "decline",
    "emulate",
    "emulated",
    "flag",
    "fuzz",
    "indices",
    "inout",
    "input",
    "offsets",
    "one_of",
    "operator",
    "output",
    "page_table",
    "permutation",
    "real",
    "scratch",
    "size",
]
