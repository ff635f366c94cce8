"""Today's practice: a parametrized test for each operator, over round shapes.

The lists are model-written. They cross every type and mode with a few round sizes, and leave the
tile at its default, as a test that calls a library does.
"""

import itertools
from typing import Any

Call = dict[str, Any]


def each(name: str, *values: object) -> list[Call]:
    return [{name: value} for value in values]


def rows(names: str, *values: tuple[object, ...]) -> list[Call]:
    return [dict(zip(names.split(), row, strict=True)) for row in values]


def crossed(*axes: list[Call]) -> list[Call]:
    return [{k: v for part in parts for k, v in part.items()} for parts in itertools.product(*axes)]


ROUTED = crossed(
    rows("tokens hidden top_k", (16, 128, 1), (128, 512, 2), (64, 4096, 8)),
    each("dtype", "bf16", "fp16", "fp32"),
    each("dropped_percent", 0, 50),
)
FORMATS = crossed(
    rows(
        "dtype weight_type scaling out_type",
        ("bf16", "same", "none", "bf16"),
        ("fp16", "same", "none", "fp16"),
        ("fp8_e4m3fnuz", "same", "row", "bf16"),
        ("fp8_e4m3fn", "same", "block", "fp32"),
        ("int8", "same", "row", "fp16"),
        ("int8", "int4", "row", "bf16"),
        ("bf16", "int4", "row", "bf16"),
        ("fp4", "fp4", "mx", "bf16"),
    ),
    each("path", "matrix", "fma"),
)
ROW_TYPES = ["fp32", "fp16", "fp8", "int8", "int4", "int2"]
EXPERTS = rows(
    "expert_slots hidden intermediate top_k weighted with_bias",
    ([16] * 4, 128, 128, 1, False, False),
    ([64] * 4, 256, 256, 2, True, True),
)

CALLS: dict[str, list[Call]] = {
    "moe_permute": ROUTED,
    "moe_permute_bwd": ROUTED,
    "moe_unpermute": crossed(ROUTED, each("with_probs", False, True)),
    "moe_unpermute_bwd": crossed(ROUTED, each("with_probs", False, True)),
    "nbit_embedding_bag": crossed(
        rows(
            "dims lengths repeats packed index_type pruned_percent",
            ([32, 32], [4, 4], 16, True, "int32", 0),
            ([256, 256], [16, 16], 8, False, "int64", 10),
        ),
        [{"weight_types": [t, t], "rows": 1024} for t in ROW_TYPES],
        rows("pooling weighted", ("sum", True), ("mean", False), ("none", False)),
        each("output_type", "fp32", "fp16", "bf16", "int8"),
    ),
    "scale_swizzle": crossed(
        each("group_rows", [128], [256, 512], [64] * 8),
        each("cols", 4, 32, 256),
        each("dtype", "uint8", "fp16", "fp32"),
    ),
    "preshuffle_gemm": crossed(
        rows("m n k with_bias", (16, 128, 128, False), (128, 256, 512, True)), FORMATS
    ),
    "moe_gemm_stage1": crossed(
        EXPERTS, FORMATS, rows("activation interleaved", ("silu", False), ("swiglu", True))
    ),
    "moe_gemm_stage2": crossed(EXPERTS, FORMATS, each("mode", "atomic", "reduce")),
    "splitk_gemm": crossed(
        rows(
            "m n k with_bias preshuffled",
            (16, 128, 256, False, False),
            (128, 128, 1024, True, True),
        ),
        rows("split_k deterministic", (1, False), (4, False), (4, True)),
        each("out_type", "fp32", "bf16"),
        each("path", "matrix", "fma"),
    ),
}

# What a test that only compares outputs cannot see. A stray access far from every buffer, a hang
# and a wrong shape still fail it.
UNSEEN = {"nondeterministic", "input-modified", "stride", "allocation", "withheld"}
ENVIRONMENT = {"WAVEFUZZ_WITHOUT": "oracles", "HIPEMU_SLACK": str(2 << 20)}
