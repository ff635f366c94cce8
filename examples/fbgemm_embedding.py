"""FBGEMM's own n-bit embedding operator, as a target for the bundled one.

wavefuzz run examples/fbgemm_embedding.py --device emulator     with fbgemm-gpu-cpu
"""

import fbgemm_gpu  # noqa: F401  It registers the operator.
import torch
from torch import Tensor

import wavefuzz as wf

# With no GPU, these operators run their CPU code.
ON_HOST = wf.emulated()

#: FBGEMM's number for each type, and the bits of an element.
TYPES = {
    "fp32": (0, 32),
    "fp16": (1, 16),
    "int8": (2, 8),
    "int4": (3, 4),
    "int2": (4, 2),
    "bf16": (5, 16),
    "fp8": (6, 8),
}
HOST, DEVICE = 3, 0  # Where a table is placed.


def supported(r: wf.Rules) -> None:
    r.one_of("pooling", ["sum", "mean"])
    r.one_of("output_type", ["fp32"], "narrower sums are not exact")
    r.one_of("pruned_percent", [0])
    r.one_of("fp8_exponent_bits", [4], "sums of a wider range are not exact")
    r.one_of("fp8_bias", [7, 8, 15])
    r.at_most("lengths", 8 if "fp8" in r.weight_types else 256, "longer sums are not exact")
    r.multiple_of("dims", 4)
    r.at_most("dims", 1024)


@wf.bundled("nbit_embedding_bag").target(rules=supported, exact=True, on_host=ON_HOST)
def fbgemm(
    weights: Tensor,
    indices: Tensor,
    offsets: Tensor,
    weight_types: list[str],
    dims: list[int],
    rows: int,
    pooling: str,
    row_alignment: int,
    fp8_exponent_bits: int,
    fp8_bias: int,
    sample_weights: Tensor | None = None,
) -> Tensor:
    starts, widest = [0], dict.fromkeys(TYPES, 0)
    for kind, dim in zip(weight_types, dims, strict=True):
        used = dim * TYPES[kind][1] // 8 + (4 if kind.startswith("int") else 0)
        stride = -(-used // row_alignment) * row_alignment
        table = weights[starts[-1] : starts[-1] + rows * stride].view(rows, stride)
        if kind == "int8" and (table[:, :2].view(torch.float16).abs() > 7).any():
            wf.decline("code * scale + bias may not be exact in fp16")
        starts.append(starts[-1] + rows * stride)
        widest[kind] = max(widest[kind], dim)

    def listed(values: list[int], dtype: torch.dtype) -> Tensor:
        return torch.tensor(values, dtype=dtype, device=weights.device)

    out: Tensor = torch.ops.fbgemm.int_nbit_split_embedding_codegen_lookup_function(
        dev_weights=weights,
        uvm_weights=weights.new_empty(0),
        weights_placements=listed([DEVICE if weights.is_cuda else HOST] * len(dims), torch.int32),
        weights_offsets=listed(starts[:-1], torch.int64),
        weights_tys=listed([TYPES[kind][0] for kind in weight_types], torch.uint8),
        D_offsets=listed([sum(dims[:i]) for i in range(len(dims) + 1)], torch.int32),
        total_D=sum(dims),
        max_int2_D=widest["int2"],
        max_int4_D=widest["int4"],
        max_int8_D=widest["int8"],
        max_float16_D=widest["fp16"],
        max_float32_D=widest["fp32"],
        max_float8_D=widest["fp8"],
        indices=indices,
        offsets=offsets,
        pooling_mode={"sum": 0, "mean": 1}[pooling],
        indice_weights=sample_weights,
        output_dtype=TYPES["fp32"][0],
        row_alignment=row_alignment,
        fp8_exponent_bits=fp8_exponent_bits,
        fp8_exponent_bias=fp8_bias,
    )
    return out
