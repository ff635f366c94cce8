"""Bugs that plain data at an example's sizes cannot show, each beside a correct twin."""

import torch

import wavefuzz as wf


def standardized(x):
    return torch.nn.functional.layer_norm(x, x.shape[1:])


def standardize(x, variance):
    wide = x.float().contiguous()
    centred = wide - wide.mean(1, keepdim=True)
    return (centred * (variance(wide, centred).clamp(min=0) + 1e-5).rsqrt()).to(x.dtype)


def mean(x):
    return x.mean(1, keepdim=True)


def two_passes(x):
    return standardize(x, lambda _, centred: mean(centred**2))


def one_pass(x):
    return standardize(x, lambda wide, _: mean(wide**2) - mean(wide) ** 2)


def counts_padding(x):
    """One lane of padding, loaded as 0, takes part in the variance."""
    return standardize(x, lambda wide, centred: mean(centred**2) + mean(wide) ** 2 / x.shape[1])


def column_sums(x):
    return x.sum(0)


def wide_accumulator(x):
    return x.float().sum(0).to(x.dtype)


def narrow_accumulator(x):
    total = torch.zeros_like(x[0])
    for rows in x.split(8):
        total += rows.float().sum(0)
    return total


for kernel in two_passes, one_pass, counts_padding:
    wf.compare(kernel, standardized, (torch.randn(8, 200).bfloat16(),), on_host=True)
for kernel in wide_accumulator, narrow_accumulator:
    wf.compare(kernel, column_sums, (torch.randn(8, 200),), on_host=True)
