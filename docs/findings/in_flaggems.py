"""FlagGems 5.3.4, against the PyTorch operators that it replaces."""

import flag_gems
import torch
from torch.nn import functional
from torch.testing import assert_close


def _data(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).cuda()


def argmin() -> None:
    x = torch.arange(24, 0, -1.0).view(8, 3).cuda()
    assert_close(flag_gems.argmin(x, 1), x.argmin(1))


def rot90() -> None:
    x = _data(2, 3, 4)
    assert_close(flag_gems.rot90(x, 1, [0, 1]), x.rot90(1, [0, 1]))


def nearest_exact() -> None:
    x = torch.arange(4.0).view(1, 1, 1, 4).cuda()
    wanted = functional.interpolate(x, (1, 2), mode="nearest-exact")
    assert_close(flag_gems._upsample_nearest_exact2d(x, [1, 2], None, None), wanted)


def logcumsumexp() -> None:
    x = torch.tensor([[0.0, 200.0]]).cuda()
    assert_close(flag_gems.logcumsumexp(x, 1), x.logcumsumexp(1))


def instance_norm() -> None:
    x, bias = _data(2, 3, 20), torch.ones(3).cuda()
    assert_close(flag_gems.instance_norm(x, None, bias), functional.instance_norm(x, bias=bias))


def cross_entropy_ignored() -> None:
    """The stray value is not used, so only an address that is far away faults."""
    target = torch.tensor([-(2**40)]).cuda()
    flag_gems.cross_entropy_loss(_data(1, 4), target, ignore_index=-(2**40)).item()


def cross_entropy_low() -> None:
    x, target = torch.full((1, 4), -200.0).cuda(), torch.tensor([0]).cuda()
    assert_close(flag_gems.cross_entropy_loss(x, target), functional.cross_entropy(x, target))


def softmax() -> None:
    x = _data(4, 2, 9).transpose(0, 1)
    assert_close(flag_gems.softmax(x, 1), x.softmax(1))


def index_copy() -> None:
    x, index, source = _data(5, 3).T, torch.tensor([4, 1]).cuda(), _data(3, 2) + 9
    got = flag_gems.index_copy(x, 1, index, source)
    assert_close(got.cpu(), x.index_copy(1, index, source).cpu())


def select_scatter() -> None:
    x, source = _data(2, 4, 3).mT, _data(2, 4) + 9
    assert_close(flag_gems.select_scatter(x, source, 1, 0), x.select_scatter(source, 1, 0))


def scatter_add() -> None:
    x, source = _data(3, 2), _data(3, 8)[:, :4]
    index = torch.zeros(3, 4, dtype=torch.int64).cuda()
    assert_close(flag_gems.scatter_add(x, 1, index, source), x.scatter_add(1, index, source))


def upsample_nearest2d() -> None:
    x = _data(1, 2, 3, 8)[..., ::2]
    assert_close(flag_gems.upsample_nearest2d(x, [6, 8]), functional.interpolate(x, (6, 8)))


def index_add() -> None:
    x, index, source = _data(2, 3, 8)[..., :4], torch.tensor([2, 1]).cuda(), _data(2, 2, 4) + 9
    got = flag_gems.index_add(x, 1, index, source)
    assert_close(got.cpu(), x.index_add(1, index, source).cpu())


def avg_pool2d() -> None:
    x, options = _data(1, 1, 4, 4), ([3, 3], [2, 2], [1, 1], True, True)
    assert_close(flag_gems.avg_pool2d(x, *options), functional.avg_pool2d(x, *options))


def argmax() -> None:
    x = _data(4, 30, 20)
    assert_close(flag_gems.argmax(x, 1), x.argmax(1))


def channel_shuffle() -> None:
    x = torch.ones(2**11 + 1, 4, 512, 512, dtype=torch.float16, device="cuda")
    assert flag_gems.channel_shuffle(x, 2)[-1].eq(1).all()


def addr() -> None:
    x = torch.ones(2**15 + 32, 2**16, dtype=torch.float16, device="cuda")
    assert flag_gems.addr(x, x[0, : len(x)], x[0])[-1].eq(2).all()


def dot() -> None:
    x, y = _data(8), _data(16)[::2]
    assert_close(flag_gems.dot(x, y), x.dot(y))


def topk() -> None:
    x = _data(4, 32)[:, :20]
    assert_close(flag_gems.topk(x, 3)[0], x.topk(3)[0])


def attention() -> None:
    q, k, v = (_data(1, 2, 32, 32).half() for _ in "qkv")
    padded = functional.pad(k, (0, 32))[..., :32]
    wanted = functional.scaled_dot_product_attention(q, k, v)
    assert_close(flag_gems.scaled_dot_product_attention(q, k, v), wanted, rtol=0.02, atol=0.02)
    assert_close(flag_gems.scaled_dot_product_attention(q, padded, v), wanted, rtol=0.02, atol=0.02)


def resize() -> None:
    x = torch.arange(8.0).cuda()[::2]
    assert_close(flag_gems.resize(x, [2, 2]), torch.ops.aten.resize(x, [2, 2]))
