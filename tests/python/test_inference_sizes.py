"""The sizes that wf.compare infers, on plain CPU tensors."""

import random
from pathlib import Path

import pytest
import torch
from test_inference_support import drafted
from test_inference_support import seeded as seeded
from torch import randn
from torch.nn import functional

import wavefuzz as wf
from wavefuzz._compare.calls import CannotCompare
from wavefuzz._compare.draft import drafts_of
from wavefuzz._compare.trial import Device


def test_square_matrices_get_three_sizes_and_a_count_of_work():
    draft = drafted(lambda a, b: a @ b, randn(32, 32), randn(32, 32))
    shapes = draft.shapes(rows=2, cols=3, b_dim1=5)
    assert shapes == {"a": [2, 3], "b": [3, 5], "out": [2, 5]}
    assert draft.independent() == ["rows", "b_dim1"]
    assert draft.operator._work(wf.Params({"rows": 2, "cols": 3, "b_dim1": 5})) == 30
    assert draft.tensors()["out"]["approximate"]


def test_a_diagonal_may_be_negative_and_a_count_may_not():
    draft = drafted(lambda x, diagonal: x.triu(diagonal), randn(8, 12), 3)
    assert draft.parameters["diagonal"].low < 0
    draft = drafted(lambda x, first: x[:, :first] * 2, randn(8, 12), 3)
    assert draft.parameters["first"].low == 1


@pytest.mark.parametrize("seed", range(12))
def test_a_random_contraction_gets_one_size_for_each_letter(seed):
    rng = random.Random(seed)
    left, right = ("".join(rng.sample("abcd", rng.randint(2, 3))) for _ in range(2))
    letters = sorted(set(left + right))
    kept = "".join(rng.sample(letters, rng.randint(1, len(letters) - 1)))
    lengths = {letter: rng.choice([4, 6, 6, 8]) for letter in letters}
    formula = f"{left},{right}->{kept}"
    inputs = [randn([lengths[letter] for letter in side]) for side in (left, right)]
    draft = drafted(lambda x, y: torch.einsum(formula, x, y), *inputs)
    assert len(draft.sizes()) == len(letters)
    assert len(draft.independent()) == len(kept)
    shapes = draft.shapes(**dict(zip(draft.sizes(), (2, 3, 5, 7), strict=False)))
    assert (
        list(torch.einsum(formula, randn(shapes["x"]), randn(shapes["y"])).shape) == shapes["out"]
    )


def test_sums_multiples_and_blocks():
    joined = drafted(lambda a, b, w: torch.cat([a, b], 1) * w, randn(3, 10), randn(3, 7), randn(17))
    assert joined.shapes(cols=4, b_dim1=9)["w"] == [13]

    grouped = drafted(lambda x, group: x.view(len(x), -1, group).sum(2), randn(6, 512), 128)
    assert grouped.shapes(rows=1, factor=3, group=5) == {"x": [1, 15], "out": [1, 3]}

    def scaled(x, scales):
        return x * scales.repeat_interleave(128, 1)[:, : x.shape[1]]

    blocks = drafted(scaled, randn(4, 900), torch.rand(4, 8) + 1)
    assert [blocks.shapes(cols=cols)["scales"][1] for cols in (128, 129)] == [1, 2]
    assert blocks.tensors()["scales"]["range"][0] > 0


def test_tables_that_are_cut_short_stay_equal_and_bound_the_size():
    def rotated(x, cos, sin):
        return x * cos[: len(x)] + x.flip(1) * sin[: len(x)]

    draft = drafted(rotated, randn(16, 16), randn(64, 16), randn(64, 16))
    assert draft.sizes() == ["rows", "cols", "cos_dim0"]
    assert 'r.at_most("rows", r.cos_dim0)' in draft.text


def test_only_a_leading_axis_of_one_varies():
    draft = drafted(lambda x, scale: x * scale, randn(1, 5, 7), randn(1, 5, 1))
    assert draft.shapes(x_dim0=3)["scale"] == [3, 5, 1]


def test_position_and_reduction_are_not_independent():
    assert drafted(lambda x: x.cumsum(1), randn(4, 9)).independent() == ["rows"]
    assert drafted(lambda x: x + torch.arange(9), randn(4, 9)).sizes() == ["rows"]
    assert drafted(lambda x: x - x.mean(), randn(4, 9)).independent() == []


def test_an_integer_that_the_reference_ignores_follows_its_axis_or_stays():
    draft = drafted(lambda x, width, tile: x * 2, randn(3, 20), 20, 64)
    assert draft.shapes(width=7)["x"] == [3, 7]
    assert draft.notes == ["these stay as in the example: tile=64"]


def test_a_length_may_be_a_sum_of_many_sizes():
    draft = drafted(lambda x, left, right: functional.pad(x, (left, right)), randn(4, 20), 3, 7)
    assert draft.shapes(cols=9, left=2, right=6)["out"] == [4, 17]


def test_a_batch_of_two_is_told_from_a_pair_of_coordinates():
    def sampled(x, grid):
        return functional.grid_sample(x, grid, align_corners=False)

    draft = drafted(sampled, randn(2, 3, 9, 8), randn(2, 5, 7, 2))
    assert draft.shapes(x_dim0=11)["grid"] == [11, 5, 7, 2]


def test_pytorchs_attention_keeps_keys_and_values_equally_long():
    qkv = (randn(2, 3, 10, 16) for _ in range(3))
    shapes = drafted(functional.scaled_dot_product_attention, *qkv).shapes(y_dim2=7)
    assert [shapes[name][2] for name in "xyz"] == [10, 7, 7]


def test_a_head_stays_narrow_enough_to_compile():
    def attention(q, k, v):
        return (q @ k.mT).softmax(-1) @ v

    draft = drafted(attention, *(randn(2, 3, 10, 16) for _ in range(3)))
    assert "q_dim3=wf.size(1, 512)" in draft.text


def test_an_axis_that_is_cut_in_two_stays_even():
    def turned(x):
        return torch.cat([-x[:, x.shape[1] // 2 :], x[:, : x.shape[1] // 2]], 1)

    assert 'r.multiple_of("cols", 2)' in drafted(turned, randn(4, 16)).text
    assert "multiple_of" not in drafted(lambda x: x[:, :11], randn(4, 16)).text


def test_sizes_that_are_equal_by_chance_stay_so_in_some_cases():
    draft = drafted(lambda q, k: (q * 2, k * 2), randn(4, 9), randn(4, 9))
    assert (len(draft.sizes()), draft.example["untied"]) == (4, False)
    assert 'r.at_most("k_dim0", r.rows)' in draft.text
    assert "untied" not in drafted(torch.mm, randn(3, 5), randn(5, 7)).parameters


def test_a_length_is_tried_where_one_size_outgrows_the_rest():
    draft = drafted(lambda x: x[:, :40] * 2, randn(4, 12))
    assert draft.sizes() == ["rows"]


def test_a_size_is_independent_only_if_it_is_under_every_flag():
    def running(x, accumulate):
        return x.cumsum(1) if accumulate else 2 * x

    assert drafted(running, randn(5, 12), False).independent() == ["rows"]


def test_a_filter_and_its_state_move_together():
    def update(x, state, weight):
        whole = torch.cat([state, x], -1)
        return functional.conv1d(whole, weight[:, None], groups=len(weight))[..., -x.shape[-1] :]

    draft = drafted(update, randn(7, 64, 5), randn(7, 64, 2), randn(64, 3))
    shapes = draft.shapes(state_dim2=6)
    assert (shapes["state"][2], shapes["weight"][1], shapes["out"][2]) == (6, 7, 5)
    assert draft.parameters["state_dim2"].high == 256


def test_an_odd_window_stays_odd():
    def local_sums(x, kernel_size):
        places = torch.arange(x.shape[1])
        return x @ ((places[:, None] - places).abs() <= kernel_size // 2).to(x.dtype)

    assert "2 * factor - 1" in drafted(local_sums, randn(5, 12), 7).text


def test_a_function_may_take_no_tensor():
    draft = drafted(lambda rows, cols: torch.ones(rows, cols).tril(), 5, 12)
    assert draft.shapes(rows=2, cols=3) == {"out": [2, 3]}


def test_blocks_are_counted_rightly_at_a_whole_number_of_them():
    draft = drafted(lambda x: torch.stack([c.mean(1) for c in x.split(16, 1)], 1), randn(3, 50))
    assert [draft.shapes(cols=n)["out"][1] for n in (16, 17, 128)] == [1, 2, 8]


def test_heads_that_are_equal_in_the_example_may_share_keys():
    def scores(q, k):
        return torch.einsum("bthd,bshd->bhts", q, k.repeat_interleave(q.shape[2] // k.shape[2], 2))

    draft = drafted(scores, randn(3, 11, 2, 16), randn(3, 11, 2, 16))
    shapes = draft.shapes(factor=3, k_dim2=5)
    assert (shapes["q"][2], shapes["k"][2], shapes["out"][1]) == (15, 5, 15)


def test_values_that_are_read_only_as_far_as_the_queries_keep_their_length():
    def running(q, v):
        out = torch.zeros_like(v)
        for i in range(q.shape[1]):
            out[:, i] = q[:, i] * v[:, i]
        return out

    assert len(drafted(running, randn(3, 11, 5), randn(3, 11, 5)).sizes()) == 3


def test_heads_may_be_shared_beside_a_vector_with_one_number_for_each():
    def scaled(k, gain, v):
        return (k * gain[:, None]).repeat_interleave(v.shape[1] // k.shape[1], 1) * v

    draft = drafted(scaled, randn(9, 4, 7), randn(4), randn(9, 4, 7))
    assert draft.shapes(k_dim1=2, factor=3)["v"] == [9, 6, 7]


def test_a_filter_that_must_be_odd_varies():
    def residual(x, weight):
        return x + functional.conv1d(x, weight, padding=weight.shape[2] // 2)

    draft = drafted(residual, randn(2, 4, 20), randn(4, 4, 3))
    assert draft.shapes(factor=4)["weight"] == [4, 4, 7]


def test_a_result_stays_within_what_the_reference_writes():
    def first(x, count):
        out = x.new_empty(count)
        out[: x.numel()] = x.flatten()[:count]
        return out

    assert "r.x_dim0 * r.x_dim1 * r.x_dim2)" in drafted(first, randn(5, 6, 7), 210).text
    with pytest.raises(CannotCompare, match="memory that it has not written"):
        drafted(first, randn(5, 6, 7), 1 << 24)


def test_scales_count_the_blocks_of_a_packed_axis():
    def product(x, packed, scales):
        weight = packed.repeat_interleave(2, 1)
        return x @ (weight * scales.repeat_interleave(32, 1)[:, : weight.shape[1]]).T

    draft = drafted(product, randn(3, 160), randn(7, 80), torch.rand(7, 5) + 1)
    assert [draft.shapes(packed_dim1=n)["scales"][1] for n in (16, 17)] == [1, 2]


def test_a_reshape_that_fits_by_accident_hides_no_product():
    draft = drafted(lambda x, b: x + b.view(x.shape[1], -1), randn(9, 4, 128), randn(512))
    assert draft.shapes(x_dim1=3, x_dim2=5)["b"] == [15]


def test_a_block_size_is_no_axis_though_it_equals_one():
    def first_block(x, block_size):
        return x * (torch.arange(len(x)) // block_size == 0)[:, None]

    draft = drafted(first_block, randn(50, 32), 32)
    assert draft.sizes() == ["rows", "cols"]
    assert draft.parameters["block_size"].options[:3] == (1, 2, 4)


def test_a_matrix_keeps_its_diagonal_at_another_size():
    def solved(lower, b):
        return torch.linalg.solve_triangular(lower, b, upper=False)

    assert drafted(solved, randn(32, 32).tril() / 9 + torch.eye(32), randn(32, 7)).sizes()[1:]


def test_a_function_without_tensors_is_tried_on_the_emulator():
    comparison = wf.compare(torch.ones, torch.ones, (5, 12))
    assert drafts_of(comparison, Path(__file__), Device(is_emulated=True))
