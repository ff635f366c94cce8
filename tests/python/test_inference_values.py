"""The values, types, options and comparisons that wf.compare infers."""

from typing import Literal

import pytest
import torch
from test_inference_support import drafted, drafts
from test_inference_support import seeded as seeded
from torch import randn

import wavefuzz as wf


def test_ranges_follow_the_reference():
    assert drafted(lambda x: x.log(), torch.rand(40) + 2).tensors()["x"]["range"][0] > 0
    assert "range" not in drafted(lambda x: x.sin(), torch.rand(40)).tensors()["x"]
    assert drafted(lambda g: g.cumsum(0).exp(), -torch.rand(40)).tensors()["g"]["range"][1] == 0
    assert "finite" not in drafted(lambda x: x.softmax(1), randn(4, 9)).tensors()["x"]
    assert drafted(lambda x: x.sum(1), randn(4, 9)).tensors()["x"]["finite"]


def test_zero_is_in_range_where_the_reference_takes_it():
    assert drafted(lambda t: t.xlogy(t), torch.rand(40)).tensors()["t"]["range"][0] == 0
    assert drafted(lambda prob: prob * 3, torch.rand(40)).tensors()["prob"]["range"][0] == 0
    assert drafted(lambda prob: prob.log(), torch.rand(40)).tensors()["prob"]["range"][0] > 0


def test_rows_that_sum_to_one_hold_probabilities():
    draft = drafted(lambda a, b: (a - b).abs(), randn(4, 9).softmax(1), torch.rand(4, 9))
    assert list(draft.tensors()["a"]["range"]) == [0, 1]
    assert "range" not in draft.tensors()["b"]


def test_a_word_varies_if_its_choices_are_known_and_is_named_if_not():
    def loss(x, reduction):
        return {"batchmean": x.sum() / len(x), "mean": x.mean(), "sum": x.sum()}[reduction]

    def pool(x, how: Literal["max", "mean", "none"]):
        return {"max": x.amax(1), "mean": x.mean(1), "none": x}[how]

    words = drafted(loss, randn(3, 5), "batchmean").parameters["reduction"].options
    assert words == ("batchmean", "mean", "sum")
    pooled = drafted(pool, randn(3, 5), "max")
    assert pooled.parameters["how"].options == ("max", "mean")
    assert pooled.tensors()["out"]["approximate"]
    assert "mode='a \"b\"'" in drafted(lambda x, mode: x * 2, randn(3, 5), 'a "b"').notes[0]


def test_a_flag_that_makes_the_reference_compute_brings_the_budget():
    computed = drafted(lambda x, soft: x.tanh() if soft else x.clone(), randn(3, 5), False)
    assert computed.tensors()["out"]["approximate"]
    moved = drafted(lambda x, back: x.flip(1) if back else x.clone(), randn(3, 5), False)
    assert not moved.tensors()["out"].get("approximate")


def test_the_check_of_a_top_k_accepts_any_tie_and_nothing_else():
    check = drafted(lambda x, k: x.topk(k), randn(8, 50), 5).operator._check
    x = torch.tensor([[1.0, 7, 7, 0]])
    for indices in ([1, 2], [2, 1]):
        check(x, 2, torch.tensor([indices]))
    for indices, why in ([1, 1], "repeats"), ([1, 0], "wrong element"), ([1, 4], "out of range"):
        with pytest.raises(AssertionError, match=why):
            check(x, 2, torch.tensor([indices]))


def test_types_and_options_that_both_functions_accept():
    def kernel(x, negate, bias=None):
        assert x.dtype != torch.bfloat16
        return ((-x if negate else x) + (0 if bias is None else bias)).float()

    draft = drafted(
        lambda x, negate, bias: kernel(x.float(), negate, bias),
        randn(3, 5),
        True,
        randn(5),
        kernel=kernel,
    )
    assert draft.parameters["dtype"].options == ("fp32", "fp16")
    assert draft.parameters["negate"].kind == "flag"
    tensors = draft.tensors(dtype="fp16", has_bias=False)
    assert {name: spec["dtype"] for name, spec in tensors.items()} == {"x": "fp16", "out": "fp32"}


def test_an_input_of_fp8_keeps_its_type():
    x = randn(4, 9).to(torch.float8_e4m3fnuz)
    draft = drafted(lambda x, scale: x.float() * scale, x, torch.rand(4, 1) + 1)
    assert draft.tensors()["x"]["dtype"] == "fp8_e4m3fnuz"


def test_a_number_that_the_reference_ignores_is_named():
    assert "seems to ignore eps" in drafted(lambda x, eps: x * 2, randn(3, 5), 1e-5).notes[-1]
    assert not drafted(lambda x, eps: x + eps, randn(3, 5), 1e-5).notes


def test_a_precision_reaches_the_outputs():
    (draft,) = drafts(wf.compare(torch.sin, torch.sin, (randn(3, 5),), precision="tf32"))
    assert draft.tensors()["out"]["approximate"] == "tf32"


def test_tf32_is_allowed_only_where_fp32_is_a_guess():
    narrow = drafted(torch.mm, randn(3, 5).half(), randn(5, 7).half())
    assert [narrow.tensors(dtype=t)["out"]["approximate"] for t in ("fp16", "fp32")] == [
        "own",
        "tf32",
    ]
    assert drafted(torch.mm, randn(3, 5), randn(5, 7)).tensors()["out"]["approximate"] == "own"


def test_a_dilation_of_one_varies():
    draft = drafted(lambda x, dilation: x + x.roll(dilation, 1), randn(5, 12), 1)
    assert draft.parameters["dilation"].options == (1, 2, 3)


def test_quantized_values_stay_on_a_grid_that_survives_quantizing():
    x = torch.tensor([-6, -1.5, 0, 0.5, 3, 4])[torch.randint(6, (8, 64))] / 8
    assert drafted(lambda x: x.sum(1), x).tensors()["x"]["integers"] == (-4, 4)
    for other in randn(8, 64).bfloat16(), torch.randint(-3, 4, (8, 64)).float():
        assert "integers" not in drafted(lambda x: x.sum(1), other).tensors()["x"]


def test_neither_a_divisor_nor_a_decay_is_masked():
    divided = drafted(lambda x, y: x.addcdiv_(x, y), randn(4, 9).half(), randn(4, 9).half())
    assert divided.tensors()["y"]["finite"]
    decayed = drafted(lambda g: g.exp().cumprod(1).softmax(1), -torch.rand(4, 9))
    assert decayed.tensors()["g"]["finite"]


def test_a_limit_that_the_data_does_not_reach_is_not_said_to_be_ignored():
    assert "ignore" not in drafted(lambda x, most: x.clamp(max=most), randn(3, 5), 20.0).text


def test_a_result_is_not_taken_for_moved_if_the_example_computes_it():
    draft = drafted(
        lambda x: x * 1.1 if x.numel() > 5000 and len(x) > 99 else x * 1, randn(100, 64)
    )
    assert draft.tensors()["out"]["approximate"]
