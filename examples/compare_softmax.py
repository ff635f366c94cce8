"""A Triton softmax, fuzzed from one example. Run: wavefuzz run compare_softmax.py

It has a bug that the example cannot show: columns past the end of a row are loaded as 0 and not as
-inf, so they take a share of the sum unless the row fills its block.
"""

import torch
import triton
import triton.language as tl

import wavefuzz as wf


@triton.jit
def softmax_kernel(x, out, cols, BLOCK: tl.constexpr):
    row, col = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    values = tl.load(x + row * cols + col, mask=col < cols, other=0).to(tl.float32)
    weights = tl.exp(values - tl.max(values))
    tl.store(out + row * cols + col, weights / tl.sum(weights), mask=col < cols)


def softmax(x):
    rows, cols = x.shape
    assert cols <= 1024, "a row must fit in one block"
    x = x.contiguous()
    out = torch.empty_like(x)
    softmax_kernel[(rows,)](x, out, cols, BLOCK=max(256, triton.next_power_of_2(cols)))
    return out


wf.compare(softmax, lambda x: x.softmax(dim=1), (torch.randn(8, 256),))
