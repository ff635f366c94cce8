"""aiter at e4048607a5. Its Triton operators need no build with AITER_TRITON_ONLY=1."""

import torch
from aiter.ops.triton.fusions.fused_mul_add import fused_mul_add
from aiter.ops.triton.gemm.basic.gemm_a8w8_per_token_scale import gemm_a8w8_per_token_scale
from aiter.ops.triton.normalization.norm import layer_norm
from aiter.ops.triton.normalization.rmsnorm import rms_norm
from aiter.ops.triton.rope.rope import rope_cached_fwd
from aiter.ops.triton.softmax import softmax
from aiter.ops.triton.topk import topk
from torch.nn import functional
from torch.testing import assert_close


def _data(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).cuda()


def topk_of_masked_row() -> None:
    indices = topk(torch.tensor([[1, -torch.inf, -torch.inf]]).cuda(), 3)[1]
    assert sorted(indices[0].tolist()) == [0, 1, 2], indices


def softmax_of_masked_start() -> None:
    x = _data(1, 16385)
    x[0, :16384] = -torch.inf
    assert_close(softmax(x), x.softmax(1))


def softmax_offset() -> None:
    out = softmax(torch.ones(53689, 40000, dtype=torch.float16, device="cuda"))
    assert_close(out[-1].cpu(), out[0].cpu())


def rms_norm_offset() -> None:
    x = torch.empty(2**31 + 128, dtype=torch.float16, device="cuda").as_strided(
        (3, 128), (2**30, 1)
    )
    assert_close(rms_norm(x.fill_(1), x[0], 0.0), x.contiguous())


def mul_add_offset() -> None:
    x = torch.ones(2**31 + 2**16, dtype=torch.float16, device="cuda")
    assert fused_mul_add(x, 2.0, 1.0)[-1] == 3


def gemm_offset() -> None:
    fp8 = torch.float8_e4m3fnuz
    w = torch.empty(2**31 + 128, dtype=fp8, device="cuda").as_strided((3, 128), (2**30, 1))
    x, scales = torch.ones(3, 128).cuda().to(fp8), torch.ones(3, 1).cuda()
    assert gemm_a8w8_per_token_scale(x, w.copy_(x), scales, scales).eq(128).all()


def gemm_short_k() -> None:
    x, w = (_data(n, 96).to(torch.float8_e4m3fnuz) for n in (7, 3))
    scales = torch.ones(7, 1).cuda(), torch.ones(3, 1).cuda()
    got = gemm_a8w8_per_token_scale(x, w, *scales, torch.float32)
    assert_close(got, x.float() @ w.float().T, rtol=0.01, atol=0.01)


def strided_softmax() -> None:
    x = _data(16, 4).T
    assert_close(softmax(x), x.softmax(1))


def strided_layer_norm() -> None:
    x, weight = _data(4, 32)[:, ::2], _data(16)
    assert_close(layer_norm(x, weight, weight), functional.layer_norm(x, [16], weight, weight))


def strided_rope() -> None:
    x, cos, sin = _data(4, 2, 2, 8), _data(4, 1, 1, 8), _data(4, 1, 1, 16)[..., :8]
    got, wanted = (rope_cached_fwd(x, cos, s, 0, False, False) for s in (sin, sin.contiguous()))
    assert_close(got, wanted)
