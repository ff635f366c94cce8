"""Targets whose kernels are launched by PyTorch, cuBLAS or rocBLAS, Triton and an extension.

Each is wrong once n is 3 or more.
"""

import functools

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.utils.cpp_extension import load_inline

import wavefuzz as wf

BINDING = """
#include <torch/library.h>
void launch_zeros(int64_t address, int64_t n);
TORCH_LIBRARY(launches, library) { library.def("zeros", launch_zeros); }
"""
KERNEL = """
#include <cstdint>
#include <cuda_runtime.h>
__global__ void extension_zeros(float* out) { out[threadIdx.x] = threadIdx.x >= 2; }
void launch_zeros(int64_t address, int64_t n) { extension_zeros<<<1, n>>>((float*)address); }
"""


@wf.operator(n=wf.size(1, 64))
def zeros(p: wf.Params) -> dict[str, wf.Tensor]:
    return {"out": wf.output((p.n,), "fp32")}


@zeros.reference
def expected(n: int) -> Tensor:
    return torch.zeros(n)


def wrong(n: int) -> Tensor:
    return (torch.arange(n) >= 2).float().cuda()


@zeros.target
def layer_norm(n: int) -> Tensor:
    return torch.nn.functional.layer_norm(wrong(n), [n])


@functools.cache
def load_extension() -> None:
    with wf.compiling():
        load_inline("launches", BINDING, KERNEL, is_python_module=False, no_implicit_headers=True)


@zeros.target
def extension(out: Tensor, n: int) -> None:
    load_extension()
    torch.ops.launches.zeros(out.data_ptr(), n)


@zeros.target
def blas(n: int) -> Tensor:
    return torch.eye(n).cuda() @ wrong(n)


@triton.jit
def triton_zeros(out):
    tl.store(out + tl.program_id(0), (tl.program_id(0) >= 2).to(tl.float32))


@zeros.target
def in_triton(out: Tensor, n: int) -> None:
    triton_zeros[(n,)](out)
