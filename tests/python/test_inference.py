"""What wf.compare infers, on plain CPU tensors. Each draft is imported and asked about itself."""

import enum
import functools
import math
import random
import sys
import types
from pathlib import Path

import pytest
import torch
from running import BUILD
from torch import randn
from torch.nn import functional

sys.path.insert(0, str(BUILD / "share/wavefuzz/python"))

import wavefuzz as wf
from wavefuzz import _operators
from wavefuzz._compare.calls import CannotCompare
from wavefuzz._compare.draft import drafts_of
from wavefuzz._compare.trial import Device


class Drafted:
    def __init__(self, draft):
        self.text, self.notes = draft.text, draft.notes
        self.names = {}
        exec(draft.text, self.names)
        target = _operators.targets.pop()
        self.target, self.operator = target.function, target.operator
        self.parameters = self.operator._parameters
        self.example = self.operator._examples[0]

    def tensors(self, **changes):
        declared = self.operator._declare(wf.Params(self.example | changes))
        return {name: tensor.spec for name, tensor in declared.items()}

    def shapes(self, **changes):
        return {k: [n for n, _, _ in spec["shape"]] for k, spec in self.tensors(**changes).items()}

    def sizes(self):
        return [name for name, p in self.parameters.items() if p.kind == "size"]

    def independent(self):
        return [name for name, p in self.parameters.items() if p.independent]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(sys, "path", list(sys.path))


def drafts(comparison):
    return [Drafted(draft) for draft in drafts_of(comparison, Path(__file__), Device())]


def drafted(reference, *args, kernel=None):
    (draft,) = drafts(wf.compare(kernel or reference, reference, args, name="tried"))
    return draft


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


def test_indices_know_their_axis_sentinel_and_uniqueness():
    ids = torch.tensor([3, -1, 3, 40, 7])
    gathered = drafted(lambda x, ids: x[ids] * (ids >= 0)[:, None], randn(50, 8), ids)
    assert 'wf.indices((p.ids_length,), below=p.rows, dtype="int64", sentinel=-1)' in gathered.text

    def store(cache, x, slots):
        cache[slots] = x

    stored = drafted(store, randn(100, 8), randn(5, 8), torch.tensor([3, 9, 1, 77, 5]))
    assert "unique=True" in stored.text
    assert stored.tensors()["cache"]["role"] == "inout"
    assert "approximate" not in stored.tensors()["cache"]
    assert "wf.permutation" in drafted(lambda x, at: x[at], randn(9, 2), torch.randperm(9)).text


def test_offsets_become_a_ragged_list():
    def sums(x, offsets, max_length):
        return torch.stack([part.sum(0) for part in x.split(offsets.diff().tolist())])

    draft = drafted(sums, randn(30, 16), torch.tensor([0, 4, 19, 30]), 15)
    assert draft.example["lengths"] == [4, 15, 11]
    assert draft.shapes(lengths=[0, 2]) == {"x": [2, 16], "offsets": [3], "out": [2, 16]}
    assert "max(lengths)" in draft.text
    assert len(draft.independent()) == 1  # The width.


def test_a_permutation_of_a_product_stays_within_its_type():
    def gathered(x, order, rows, k):
        return x[order.long()].view(rows, k, x.shape[1]).sum(1)

    draft = drafted(gathered, randn(24, 16), torch.randperm(24).int(), 8, 3)
    assert "r.require(r.rows * r.k <= 2**31" in draft.text


def test_ranges_follow_the_reference():
    assert drafted(lambda x: x.log(), torch.rand(40) + 2).tensors()["x"]["range"][0] > 0
    assert "range" not in drafted(lambda x: x.sin(), torch.rand(40)).tensors()["x"]
    assert drafted(lambda g: g.cumsum(0).exp(), -torch.rand(40)).tensors()["g"]["range"][1] == 0
    assert "finite" not in drafted(lambda x: x.softmax(1), randn(4, 9)).tensors()["x"]
    assert drafted(lambda x: x.sum(1), randn(4, 9)).tensors()["x"]["finite"]


def test_the_check_of_a_top_k_accepts_any_tie_and_nothing_else():
    check = drafted(lambda x, k: x.topk(k), randn(8, 50), 5).operator._check
    x = torch.tensor([[1.0, 7, 7, 0]])
    for indices in ([1, 2], [2, 1]):
        check(x, 2, torch.tensor([indices]))
    for indices, why in ([1, 1], "repeats"), ([1, 0], "wrong element"), ([1, 4], "out of range"):
        with pytest.raises(AssertionError, match=why):
            check(x, 2, torch.tensor([indices]))


def test_results_are_paired_though_the_kernel_gives_them_in_another_way():
    x = randn(4, 6)
    extra = drafted(lambda x: x * 2, x, kernel=lambda x: (x.sum(1), x.mul_(2).clone()))
    assert extra.target(x.clone()).equal(x * 2)
    assert extra.tensors()["x"]["may_change"]

    written = drafted(
        lambda x, y: x * 2, x, x * 0, kernel=lambda x, y: None if y.copy_(x * 2).ndim else 0
    )
    y = torch.zeros(4, 6)
    written.operator._reference(x, y)
    assert y.equal(x * 2)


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


def test_further_examples_are_starting_cases_or_targets():
    comparison = wf.compare(torch.sin, torch.sin, (randn(3, 5),))
    comparison.examples += [((randn(7, 2).half(),), {}), ((randn(9),), {})]
    first, second = drafts(comparison)
    assert first.operator._examples[1] == {"rows": 7, "cols": 2, "dtype": "fp16"}
    assert (second.target.__name__, second.example["n"]) == ("sin_2", 9)


@pytest.mark.parametrize(
    ("kernel", "reference", "message"),
    [
        (torch.sin, lambda x: x @ x, "the reference fails on the example"),
        (lambda x: x @ x, torch.sin, "the kernel fails on the example"),
        (torch.cos, torch.sin, r"disagree on the example, in \d+ of 15 elements"),
        (
            torch.t,
            torch.sin,
            r"the kernel gives float32\[5, 3\], and the reference float32\[3, 5\]",
        ),
        (torch.sin, torch.rand_like, "different results for the same inputs"),
        (torch.sin, lambda x: x[x > 0], "depends on the data"),
        (torch.sin, lambda x: None, "returns no tensor"),
    ],
)
def test_a_mistake_is_named(kernel, reference, message):
    with pytest.raises(CannotCompare, match=message):
        drafted(reference, randn(3, 5), kernel=kernel)


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2


class Factor(enum.Enum):
    TWO = 2


extension = types.ModuleType("built_on_the_spot")
extension.double = lambda x: x + x


def test_every_kind_of_function_is_spelled():
    two, x = 2, randn(3, 5)

    def local(x, by=two):
        return x * by * math.cos(0)

    partial = functools.partial(torch.mul, other=2)
    comparisons = [
        wf.compare(Doubling.apply, local, (x,)),
        wf.compare(extension.double, partial, (x,)),
        wf.compare(lambda x: x * two, lambda x: x / 0.5, (x,), name="two"),
        wf.compare(torch.ops.aten.mul.Scalar, torch.Tensor.mul, (x, 2)),
        wf.compare(
            lambda x, by: x * by.value,
            lambda x, by: functional.relu(x * 0) + 2 * x,
            (x, Factor.TWO),
        ),
    ]
    for comparison in comparisons:
        (draft,) = drafts(comparison)
        assert draft.target(x).equal(x * 2), draft.text
        assert draft.operator._reference(x).equal(x * 2), draft.text


def test_a_draft_imports_the_module_inside_a_package():
    (draft,) = drafts(wf.compare(torch.nn.functional.silu, functional.silu, (randn(3, 5),)))
    assert "import torch.nn.functional\n" in draft.text


def test_a_tensor_that_a_local_function_holds_is_refused():
    weight = randn(5)
    with pytest.raises(CannotCompare, match="weight is a Tensor that no module has by name"):
        drafted(lambda x: x * weight, randn(3, 5))


def test_an_input_of_fp8_keeps_its_type():
    x = randn(4, 9).to(torch.float8_e4m3fnuz)
    draft = drafted(lambda x, scale: x.float() * scale, x, torch.rand(4, 1) + 1)
    assert draft.tensors()["x"]["dtype"] == "fp8_e4m3fnuz"


def test_a_length_may_be_a_sum_of_many_sizes():
    draft = drafted(lambda x, left, right: functional.pad(x, (left, right)), randn(4, 20), 3, 7)
    assert draft.shapes(cols=9, left=2, right=6)["out"] == [4, 17]


def test_a_batch_of_two_is_told_from_a_pair_of_coordinates():
    def sampled(x, grid):
        return functional.grid_sample(x, grid, align_corners=False)

    draft = drafted(sampled, randn(2, 3, 9, 8), randn(2, 5, 7, 2))
    assert draft.shapes(x_dim0=11)["grid"] == [11, 5, 7, 2]


def test_two_ragged_lists_keep_one_count():
    def sums(x, y, x_offsets, y_offsets):
        parts = (
            x[x_offsets[i] : x_offsets[i + 1]].sum(0) + y[y_offsets[i] : y_offsets[i + 1]].sum(0)
            for i in range(len(x_offsets) - 1)
        )
        return torch.stack(list(parts))

    offsets = torch.tensor([0, 4, 19, 30]), torch.tensor([0, 2, 3, 21])
    draft = drafted(sums, randn(30, 16), randn(21, 16), *offsets)
    assert 'r.length("lengths2", len(r.lengths))' in draft.text
    empty = drafted(sums, randn(30, 16), randn(0, 16), offsets[0], offsets[1] * 0)
    assert empty.shapes(lengths=[1, 2])["y_offsets"] == [3]


def test_lengths_beside_their_starts_need_no_telling_name():
    def sums(x, begin, ranks):
        return torch.stack([x[a : a + n].sum(0) for a, n in zip(begin, ranks, strict=True)])

    draft = drafted(sums, randn(30, 16), torch.tensor([0, 4, 19]), torch.tensor([4, 15, 11]))
    assert "formula=lambda i: p.lengths[i]" in draft.text


def test_indices_may_be_padded_with_their_bound():
    def picked(x, indices):
        return x * x.new_zeros(len(x), x.shape[1] + 1).scatter(1, indices, 1)[:, :-1]

    indices = torch.tensor([[3, 20, 20], [5, 1, 20], [0, 7, 9], [2, 20, 20]])
    assert "unique=True, sentinel=p.cols" in drafted(picked, randn(4, 20), indices).text


def test_pytorchs_attention_keeps_keys_and_values_equally_long():
    qkv = (randn(2, 3, 10, 16) for _ in range(3))
    shapes = drafted(functional.scaled_dot_product_attention, *qkv).shapes(y_dim2=7)
    assert [shapes[name][2] for name in "xyz"] == [10, 7, 7]


def test_a_head_stays_narrow_enough_to_compile():
    def attention(q, k, v):
        return (q @ k.mT).softmax(-1) @ v

    draft = drafted(attention, *(randn(2, 3, 10, 16) for _ in range(3)))
    assert "q_dim3=wf.size(1, 512)" in draft.text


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


class Doubles(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.x = x
        return 2 * x

    @staticmethod
    def backward(context, gradient):
        return context.x.data.copy_(2 * gradient)


def test_an_input_that_the_backward_pass_overwrites_may_change():
    (draft,) = drafts(wf.compare(Doubles.apply, lambda x: 2 * x, (randn(5, 12),), gradients=True))
    assert draft.tensors()["x"]["may_change"]


def test_heads_that_are_equal_in_the_example_may_share_keys():
    def scores(q, k):
        return torch.einsum("bthd,bshd->bhts", q, k.repeat_interleave(q.shape[2] // k.shape[2], 2))

    draft = drafted(scores, randn(3, 11, 2, 16), randn(3, 11, 2, 16))
    shapes = draft.shapes(factor=3, k_dim2=5)
    assert (shapes["q"][2], shapes["k"][2], shapes["out"][1]) == (15, 5, 15)


def test_a_dilation_of_one_varies():
    draft = drafted(lambda x, dilation: x + x.roll(dilation, 1), randn(5, 12), 1)
    assert draft.parameters["dilation"].options == (1, 2, 3)
