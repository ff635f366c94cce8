"""DLBlas 0.0.7. Those past 2^31 elements need 9 GB."""

import torch
from dlblas.kernels import activation, add_rms_norm, apply_rotary_pos_emb, grpo_loss, l2norm
from dlblas.kernels.grpo_compute_loss_logits import GRPO_Loss_Optimized
from dlblas.kernels.layer_norm import layernorm_normal_loop
from dlblas.kernels.lighting_indexer import mqa_attn_return_logits_interface
from dlblas.kernels.permute import moe_triton_kernels as moe
from dlblas.kernels.sparse_mla import sparse_mla_fwd_interface
from torch.nn import functional
from torch.testing import assert_close

_ROWS, _COLS = 2**15 + 1, 2**16


def _data(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).cuda()


def _huge() -> torch.Tensor:
    return torch.ones(_ROWS, _COLS, dtype=torch.float16, device="cuda")


def indexer() -> None:
    q, k, weights = _data(4, 32, 64).bfloat16(), _data(256, 64).bfloat16(), _data(4, 32)
    starts, ends = (torch.full((4,), at, dtype=torch.int32).cuda() for at in (0, 256))
    wanted = ((q.float() @ k.float().T).relu() * weights[..., None]).sum(1)
    got = mqa_attn_return_logits_interface(q, k, None, weights, starts, ends)
    assert_close(got, wanted, rtol=0.1, atol=1)


def silu_and_mul() -> None:
    out = activation.silu_and_mul(_huge())
    assert_close(out[-1].cpu(), out[0].cpu())


def recover() -> None:
    rows = torch.tensor([_ROWS - 1], dtype=torch.int32).cuda()
    assert moe.moe_recover_topk_op_triton(_huge(), rows, None, 1, 1).eq(1).all()


def permute() -> None:
    x, out = torch.ones(1, _COLS, dtype=torch.float16).cuda(), _huge()
    experts, places = (torch.zeros(1, _ROWS, dtype=torch.int32).cuda() for _ in range(2))
    moe.moe_permute_topk_op_triton(2 * x, experts, _ROWS, [], _ROWS, 0, out, places)
    assert out[-1].eq(2).all()


def permute_backward() -> None:
    out = moe.moe_permute_topk_bwd_op(_huge(), torch.arange(_ROWS).cuda(), (_ROWS, _COLS), 1)
    assert out[-1].eq(1).all()


def strided_add_rms_norm() -> None:
    x, residual = _data(4, 16)[:, :8], _data(8, 8)[:4]
    assert_close(add_rms_norm.call(x, x[0], 1e-6, residual)[1], x + residual)


def strided_rotary() -> None:
    q, cos, sin = _data(4, 2, 8), _data(4, 1, 16)[..., :8], torch.zeros(4, 1, 8).cuda()
    assert_close(apply_rotary_pos_emb.apply_rotary_pos_emb(q, q, cos, sin)[0], q * cos)


def strided_l2norm() -> None:
    x = _data(4, 16)[:, :8]
    assert_close(l2norm.l2norm(x), functional.normalize(x), rtol=0.01, atol=0.01)


def strided_layer_norm() -> None:
    x, weight = _data(16, 4).T, _data(16)
    wanted = functional.layer_norm(x, [16], weight, weight)
    assert_close(layernorm_normal_loop.call(x, weight, weight, 1e-5), wanted, rtol=0.01, atol=0.01)


def strided_recover() -> None:
    x, rows = _data(8, 4).T, torch.arange(4, dtype=torch.int32).cuda()
    assert_close(moe.moe_recover_topk_op_triton(x, rows, None, 4, 1), x)


def grpo_tail() -> None:
    """Every row has the same inputs, so every row has the same loss."""
    logp, old, ref = (_data(1, 1024).expand(5, -1).contiguous() + i for i in range(3))
    loss = grpo_loss.GRPOLoss.apply(logp, old, ref, torch.ones(5).cuda(), "kl", 1.0, 1.0, 0.2, 4)
    assert_close(loss[4], loss[0])


def sparse_mla_of_few_heads() -> None:
    """Each query sees only the first key, so it must give that key's value."""
    q, kv = _data(1, 2, 16, 576).bfloat16(), _data(1, 2, 1, 576).bfloat16()
    indices = torch.full((1, 2, 1, 64), 2, dtype=torch.int32).cuda()
    indices[..., 0] = 0
    out, _ = sparse_mla_fwd_interface(q, kv, indices)
    assert_close(out, kv[:, :1, :, :512].expand_as(out))


def strided_grpo_loss() -> None:
    new, old, ids = _data(4, 8), _data(8, 4).T, torch.arange(4).cuda()
    rest = ids, _data(4), torch.ones_like(ids), 0.1, "grpo", 0.2, 0.2, 8192, None, 1.0
    wanted = GRPO_Loss_Optimized.apply(new, new, old.contiguous(), *rest)
    assert_close(GRPO_Loss_Optimized.apply(new, new, old, *rest), wanted)
