"""PyTorch 2.11 on a GPU. The largest needs 26 GB."""

import torch
from torch.nn import functional
from torch.testing import assert_close


def _zeros(*shape: int) -> torch.Tensor:
    return torch.zeros(shape, dtype=torch.float16, device="cuda")


def scatter_add() -> None:
    memory = -_zeros(4)
    sums = memory[:3].view(3, 1)
    sums.scatter_add_(1, _zeros(3, 1).long(), torch.ones_like(sums))
    assert memory[3].signbit(), "the element after the tensor held -0, and has been written"


def index_add() -> None:
    x = _zeros(1, 2**31 - 1)
    x.index_add_(0, _zeros(0).long(), _zeros(0, 2**31 - 1)).sum().item()


def avg_pool2d_backward() -> None:
    gradients = []
    for device in "cuda", "cpu":
        x = torch.zeros(1, 2, 4, 4, device=device).to(memory_format=torch.channels_last)
        functional.avg_pool2d(x.requires_grad_(), 3, 2, 1).sum().backward()
        gradients.append(x.grad)
    assert_close(*gradients, check_device=False)


def multi_margin_loss() -> None:
    x = _zeros(2**19 + 1, 4096)
    losses = functional.multi_margin_loss(x, x[:, 0].long(), reduction="none")
    assert_close(losses[-1], losses[0])


def layer_norm() -> None:
    x = _zeros(2**20 + 1, 4096)
    x[-1, 0] = 1
    assert_close(functional.layer_norm(x, [4096])[-1], functional.layer_norm(x[-1], [4096]))


def rms_norm() -> None:
    x = _zeros(2**20 + 1, 4096)
    x[-1, 0] = 1
    assert_close(functional.rms_norm(x, [4096])[-1], functional.rms_norm(x[-1], [4096]))


def layer_norm_backward() -> None:
    x, weight, bias = (torch.randn(*s, 64, 2, device="cuda") for s in ((65537,), (), ()))
    y = functional.layer_norm(x, [64, 2], weight.requires_grad_(), bias.requires_grad_())
    y.sum().backward()
    assert_close(bias.grad, torch.full_like(bias, 65537))


def cummax() -> None:
    x = _zeros(2**14 + 1, 2**17)
    x[-1, 0] = 1
    assert x.cummax(1).values[-1].eq(1).all(), "the last row is wrong"


def embedding_bag_backward() -> None:
    weight = _zeros(2**15 + 1, 2**16).requires_grad_()
    indices = torch.tensor([[2**15]], dtype=torch.int32).cuda()
    functional.embedding_bag(indices, weight, mode="max").sum().backward()
    assert weight.grad is not None
    assert weight.grad[-1].eq(1).all(), "the last row is wrong"


def log_softmax() -> None:
    _zeros(1, 2**31 - 1).bfloat16().log_softmax(1)[0, 0].item()
