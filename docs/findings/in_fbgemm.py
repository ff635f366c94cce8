"""FBGEMM at 71d6f8b22."""

import torch
from fbgemm_gpu.experimental.gemm.triton_gemm.fp8_gemm import scale_fp8_row
from fbgemm_gpu.triton.jagged.triton_jagged_tensor_ops import jagged_to_dense
from torch.testing import assert_close


def scale_row() -> None:
    """The stray values are not used, so only the emulator or a memory checker objects."""
    scale_fp8_row(torch.ones(8, 300).cuda(), torch.ones(8).cuda(), torch.ones(300).cuda())


def strided_jagged_to_dense() -> None:
    x = torch.arange(16.0).view(2, 8).cuda()[:, :4]
    assert_close(jagged_to_dense(x, [torch.tensor([0, 2]).cuda()], [2])[0], x)
