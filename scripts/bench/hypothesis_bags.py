"""The usual property test of embedding_bag: a device against the CPU. Prints cases a second.

usage: hypothesis_bags.py DEVICE SIZES, where each line of SIZES is a width and some bag lengths.
"""

import itertools
import sys
import time
from pathlib import Path

import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ROWS, EXAMPLES = 100, 2000
device = sys.argv[1]
logged = [
    [int(word) for word in line.split()] for line in Path(sys.argv[2]).read_text().splitlines()
]
widths = st.sampled_from([sizes[0] for sizes in logged])
counts = st.sampled_from([len(sizes) - 1 for sizes in logged])
lengths = st.sampled_from([length for sizes in logged for length in sizes[1:]])
bags = counts.flatmap(lambda count: st.lists(lengths, min_size=count, max_size=count))
ended: list[float] = []


def agrees(width: int, lengths: list[int], seed: int) -> None:
    torch.manual_seed(seed)
    offsets = torch.tensor([0, *itertools.accumulate(lengths)])
    inputs = torch.randint(ROWS, (sum(lengths),)), torch.randn(ROWS, width), offsets
    actual, expected = (
        torch.nn.functional.embedding_bag(
            *(tensor.to(where) for tensor in inputs), mode="sum", include_last_offset=True
        )
        for where in (device, "cpu")
    )
    torch.testing.assert_close(actual.cpu(), expected, rtol=1e-2, atol=1e-2)
    ended.append(time.perf_counter())


torch.set_num_threads(1)
limits = settings(
    max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
limits(given(widths, bags, st.integers(0, 2**31))(agrees))()
# The first case pays for starting the device.
print((len(ended) - 1) / (ended[-1] - ended[0]))
