"""aiter at e4048607a5, on gfx950, which its MXFP4 kernels need."""

import torch
import triton.language as tl
from aiter.ops.triton.conv.causal_conv1d import causal_conv1d_update
from aiter.ops.triton.gemm.basic.gemm_a16wfp4 import gemm_a16wfp4
from aiter.ops.triton.moe.moe_op_gemm_a4w4 import moe_gemm_a4w4
from aiter.ops.triton.moe.moe_op_gemm_a8w4 import moe_gemm_a8w4
from aiter.ops.triton.moe.moe_op_mxfp4 import fused_moe_mxfp4
from aiter.ops.triton.moe.moe_routing.routing import RoutingData, compute_expt_data_torch
from aiter.ops.triton.utils.moe_config_utils import get_optimal_moe_config_func
from torch.testing import assert_close


def _bytes(value: int, *shape: int) -> torch.Tensor:
    return torch.full(shape, value, dtype=torch.uint8, device="cuda")


def _one_expert() -> RoutingData:
    hist = torch.ones(1, dtype=torch.int32).cuda()
    return RoutingData(16, None, hist, 1, 1, compute_expt_data_torch(hist, 1, 1, 16))


def conv_of_width_5() -> None:
    x, state, weight = torch.zeros(1, 8, 1), torch.ones(1, 8, 4), torch.ones(8, 5)
    slots = torch.zeros(1, dtype=torch.int32).cuda()
    out = causal_conv1d_update(x.cuda(), state.cuda(), weight.cuda(), conv_state_indices=slots)
    assert_close(out.cpu(), torch.full((1, 8, 1), 4.0))


def conv_of_long_state() -> None:
    x, state, weight = torch.zeros(1, 8, 1), torch.ones(1, 8, 2).cuda(), torch.ones(8, 2)
    slots = torch.zeros(1, dtype=torch.int32).cuda()
    state[..., 1] = 2
    out = causal_conv1d_update(x.cuda(), state, weight.cuda(), conv_state_indices=slots)
    assert_close(out.cpu(), torch.full((1, 8, 1), 2.0))


def moe_fp4_padding() -> None:
    """The padding of a block reads the scales of a row past the last, and does not use them."""
    config = get_optimal_moe_config_func(torch.bfloat16, use_mxfp4=True)(1)
    block, one = config["BLOCK_SIZE_M"], torch.ones(1, device="cuda")
    tokens = torch.arange(block, dtype=torch.int32).clamp(max=1).cuda()
    experts, padded = (torch.tensor([n], dtype=torch.int32).cuda() for n in (0, block))
    out = torch.zeros(1, 1, 64, dtype=torch.bfloat16, device="cuda")
    data = _bytes(0, 1, 64), _bytes(0, 1, 64, 64), out, one, one
    scales = _bytes(127, 1, 4), _bytes(127, 1, 64, 4)
    routing = one[None], experts[None], tokens, experts, padded
    fused_moe_mxfp4(*data, *scales, *routing, False, 1, False, False, config, tl.bfloat16)
    out.cpu()


def gemm_fp4_scales() -> None:
    """The byte after the scales is 255, which stands for NaN."""
    scales = _bytes(255, 1, 4)[:, :3].fill_(127)
    x = torch.ones(1, 96, dtype=torch.bfloat16).cuda()
    assert_close(gemm_a16wfp4(x, _bytes(0x22, 1, 48), scales).item(), 96.0)


def strided_moe_a8w4() -> None:
    x, bias = torch.zeros(1, 32).to(torch.float8_e4m3fn).cuda(), torch.arange(4.0).cuda()[None, ::2]
    w, scales, one = _bytes(0, 1, 2, 16).mT, _bytes(127, 1, 2, 1).mT, torch.ones(()).cuda()
    assert_close(moe_gemm_a8w4(x, w, None, scales, one, None, bias, _one_expert()).float(), bias)


def strided_moe_a4w4() -> None:
    x, x_scales, bias = _bytes(0, 1, 16), _bytes(127, 1, 1), torch.arange(4.0).cuda()[None, ::2]
    w, scales = _bytes(0, 1, 2, 16).mT, _bytes(127, 1, 2, 1).mT
    assert_close(moe_gemm_a4w4(x, w, x_scales, scales, bias, _one_expert()).float(), bias)
