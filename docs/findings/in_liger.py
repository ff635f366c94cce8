"""Liger Kernel 0.8.7, against PyTorch."""

from collections.abc import Callable

import torch
from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction
from liger_kernel.ops.group_norm import LigerGroupNormFunction
from torch.nn import functional
from torch.testing import assert_close


def _data(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).cuda()


def group_norm_large_mean() -> None:
    x, weight, bias = 512 + _data(64, 4, 3) / 8, torch.ones(4).cuda(), torch.zeros(4).cuda()
    assert functional.group_norm(x, 2, weight, bias).isfinite().all()
    out = LigerGroupNormFunction.apply(x, weight, bias, 4, 2, 1e-6)
    assert out.isfinite().all(), f"{int(out.isnan().sum())} of {out.numel()} are NaN"


def strided_cross_entropy() -> None:
    def gradient(loss: Callable[..., torch.Tensor]) -> torch.Tensor:
        x = _data(4, 3).T.requires_grad_()
        return torch.autograd.grad(loss(x, torch.tensor([1, 0, 3]).cuda()).sum(), x)[0]

    assert_close(
        gradient(lambda x, y: LigerCrossEntropyFunction.apply(x, y, None, -100, 0, 0, "none")[0]),
        gradient(lambda x, y: functional.cross_entropy(x, y, reduction="none")),
    )
