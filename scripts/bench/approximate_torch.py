"""PyTorch's own approximate kernels. They are device code only on a GPU."""

import approximate_operators as ops
import torch
import torch.nn.functional as F
from torch import Tensor

import wavefuzz as wf

ON_HOST = wf.emulated()


@ops.SOFTMAX.target(on_host=ON_HOST)
def torch_softmax(x: Tensor) -> Tensor:
    return x.softmax(1)


@ops.LOG_SOFTMAX.target(on_host=ON_HOST)
def torch_log_softmax(x: Tensor) -> Tensor:
    return x.log_softmax(1)


@ops.LOGSUMEXP.target(on_host=ON_HOST)
def torch_logsumexp(x: Tensor) -> Tensor:
    return x.logsumexp(1)


@ops.LAYER_NORM.target(on_host=ON_HOST)
def torch_layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(x, weight.shape, weight, bias, 1e-5)


@ops.RMS_NORM.target(on_host=ON_HOST)
def torch_rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return F.rms_norm(x, weight.shape, weight, 1e-5)


@ops.GELU.target(on_host=ON_HOST)
def torch_gelu(x: Tensor) -> Tensor:
    return F.gelu(x)


@ops.RUNNING_SUM.target(on_host=ON_HOST)
def torch_cumsum(x: Tensor) -> Tensor:
    return x.cumsum(1)


@ops.VARIANCE.target(on_host=ON_HOST)
def torch_var(x: Tensor) -> Tensor:
    return x.var(1, correction=0)


@ops.GRAM.target(on_host=ON_HOST)
def torch_matmul(a: Tensor, b: Tensor) -> Tensor:
    return torch.matmul(a, b.T)


@ops.CROSS_ENTROPY.target(on_host=ON_HOST)
def torch_cross_entropy(x: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(x, labels, reduction="none")


@ops.ATTENTION.target(on_host=ON_HOST)
def torch_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q[None, None], k[None, None], v[None, None])[0, 0]
