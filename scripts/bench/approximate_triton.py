"""Triton kernels from PyPI: liger-kernel==0.8.7.

Some of Liger's overwrite what they are given, by design, so those get copies.
"""

import approximate_operators as ops
from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction
from liger_kernel.ops.geglu import LigerGELUMulFunction
from liger_kernel.ops.layer_norm import LigerLayerNormFunction
from liger_kernel.ops.rms_norm import LigerRMSNormFunction
from liger_kernel.ops.softmax import LigerSoftmaxFunction
from liger_kernel.ops.swiglu import LigerSiLUMulFunction
from torch import Tensor


@ops.SOFTMAX.target
def liger_softmax(x: Tensor) -> Tensor:
    return LigerSoftmaxFunction.apply(x)


@ops.LAYER_NORM.target
def liger_layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return LigerLayerNormFunction.apply(x, weight, bias, 1e-5)


@ops.RMS_NORM.target
def liger_rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return LigerRMSNormFunction.apply(x, weight, 1e-5)


@ops.SWIGLU.target
def liger_swiglu(a: Tensor, b: Tensor) -> Tensor:
    return LigerSiLUMulFunction.apply(a.clone(), b.clone())


@ops.GEGLU.target
def liger_geglu(a: Tensor, b: Tensor) -> Tensor:
    return LigerGELUMulFunction.apply(a.clone(), b.clone())


@ops.CROSS_ENTROPY.target
def liger_cross_entropy(x: Tensor, labels: Tensor) -> Tensor:
    return LigerCrossEntropyFunction.apply(x.clone(), labels, None, -100, 0.0, 0.0, "none")[0]
